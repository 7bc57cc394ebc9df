#include "library/bridge/bridge.h"

#include "reference_ops/core/text.h"

namespace opdiff {

Tensor tensor_of(const Array& array) {
  return Tensor::from_bytes(
      type_numbered(static_cast<int>(array.type)), array.shape,
      std::string(reinterpret_cast<const char*>(array.bytes.data()), array.bytes.size()));
}

Array array_of(const Tensor& tensor, const Graph& graph, const std::string& name) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span<const char>(tensor.bytes()));
  const auto declared = graph.declared.find(name);
  const Quantization q =
      declared == graph.declared.end() ? Quantization{} : declared->second.quantization;
  return {static_cast<DataType>(tensor.type()),
          tensor.shape(),
          {bytes.begin(), bytes.end()},
          q.scales,
          q.zero_points};
}

std::optional<Profile> chosen_profile(const std::string& name) {
  OPDIFF_REQUIRE(name.empty() || profile_named(name), "the profile must be one of {}, but is '{}'",
                 join(kProfileNames, ", "), name);
  return profile_named(name);
}

}  // namespace opdiff
