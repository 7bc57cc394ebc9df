#include "reference_ops/core/graph.h"

#include <algorithm>
#include <array>

#include "reference_ops/core/text.h"

namespace opdiff {

std::string_view kind_of(const Attribute& attribute) {
  constexpr std::array<std::string_view, std::variant_size_v<Attribute>> kKinds{
      "an int",         "a float",          "a string",
      "a list of ints", "a list of floats", "a list of strings",
      "a tensor",       "a subgraph",       "of an unsupported kind"};
  return kKinds.at(attribute.index());
}

std::string attribute_text(const Attribute& attribute) {
  return std::visit(
      [&]<class T>(const T& value) -> std::string {
        if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
          return fmt::format("{}", value);
        } else if constexpr (requires { value.begin(); }) {
          return join(value, ",");
        } else {
          return std::string(kind_of(attribute));
        }
      },
      attribute);
}

Port Port::like(std::string name, const Tensor& tensor) {
  std::vector<Dimension> dimensions;
  for (const int64_t length : tensor.shape()) dimensions.push_back({length});
  return {std::move(name), tensor.type(), std::move(dimensions)};
}

bool Port::accepts(const Tensor& tensor) const {
  const auto fits = [](const Dimension& declared, int64_t length) {
    return declared.length.value_or(length) == length;
  };
  return tensor.type() == type &&
         (!dimensions || std::ranges::equal(*dimensions, tensor.shape(), fits));
}

Port Declaration::as_port(std::string name) const {
  std::vector<Dimension> dimensions;
  for (const int64_t length : signature.empty() ? shape : signature) {
    dimensions.push_back(length < 0 ? Dimension{} : Dimension{length});
  }
  return {std::move(name), type, std::move(dimensions)};
}

const Declaration& Graph::declaration(std::string_view name) const {
  const auto found = declared.find(name);
  OPDIFF_REQUIRE(found != declared.end(), "'{}' is not a tensor of a TFLite model", name);
  return found->second;
}

std::string Port::describe() const {
  if (!dimensions) return std::string(name_of(type));
  Strings parts;
  for (const Dimension& dimension : *dimensions) {
    const std::string unknown = dimension.symbol.empty() ? "?" : dimension.symbol;
    parts.push_back(dimension.length ? std::to_string(*dimension.length) : unknown);
  }
  return fmt::format("{}[{}]", name_of(type), join(parts, ","));
}

}  // namespace opdiff
