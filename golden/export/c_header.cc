#include <cmath>

#include "golden/embedded.h"
#include "golden/export/export.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/formats/model_file.h"
#include "targets/formats/onnx/test_layout.h"

namespace opdiff {
namespace {

constexpr size_t kNumbersInARow = 24;

std::string c_string(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    const bool is_plain = std::isalnum(c) != 0 || contains(std::string_view(" _-=,.:"), c);
    quoted += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return quoted + '"';
}

// Each array gets one more entry, since C has no empty arrays.
template <class Range>
std::string c_array(std::string_view type, const std::string& name, const Range& values) {
  std::string text = fmt::format("{} {}[] = {{", type, name);
  size_t count = 0;
  for (const auto& value : values)
    text += fmt::format("{}{},", ++count % kNumbersInARow == 0 ? "\n" : "", value);
  return text + "0};\n";
}

std::string c_bytes(const std::string& name, std::string_view bytes) {
  return c_array("OPDIFF_ALIGNED static const unsigned char", name,
                 std::vector<uint8_t>(bytes.begin(), bytes.end()));
}

// The limits are rounded inwards to float, which still admits exactly the same floats.
Strings limit_literals(const Bound& bound) {
  Strings literals;
  for (const Interval& range : bound.ranges()) {
    if (!range.bounded() || range.magnitude() > FLT_MAX) {
      append(literals, {"1", "0"});
      continue;
    }
    const auto low = static_cast<float>(range.low);
    const auto high = static_cast<float>(range.high);
    literals.push_back(fmt::format("{:a}f", low < range.low ? std::nextafter(low, FLT_MAX) : low));
    literals.push_back(
        fmt::format("{:a}f", high > range.high ? std::nextafter(high, -FLT_MAX) : high));
  }
  return literals;
}

bool has_c_limits(const Bound& bound) {
  using enum ElementType;
  return bound.exact() ||
         contains(std::array{kFloat32, kInt8, kUint8, kInt16}, bound.nominal().type());
}

}  // namespace

bool CHeader::add(const ExportedCase& exported) {
  if (!std::ranges::all_of(exported.bounds.front(), has_c_limits)) return false;
  // The suffixes begin with a capital, which no name has, so they cannot collide.
  const std::string prefix = "opdiff_case_" + exported.identifier();
  const Graph& graph = exported.test.graph;
  const std::vector<Port> inputs = fed_inputs(exported.test);
  Strings tensors;
  const auto add_tensor = [&](const Port& port, const Tensor& tensor, const Bound* bound) {
    const std::string name = fmt::format("{}_T{}", prefix, tensors.size());
    const bool has_limits = bound && !bound->exact();
    body_ += c_bytes(name, tensor.bytes()) +
             c_array("static const int32_t", name + "_shape", tensor.shape());
    if (has_limits)
      body_ += c_array("static const float", name + "_limits", limit_literals(*bound));
    tensors.push_back(fmt::format("{{{}, {}, {}, {}_shape, {}, {}, {}, {}}}", c_string(port.name),
                                  static_cast<int>(tensor.type()), tensor.rank(), name,
                                  tensor.size(), tensor.bytes().size(), name,
                                  has_limits ? name + "_limits" : "NULL"));
  };
  for (size_t call = 0; call < exported.expected.size(); ++call) {
    for (const Port& port : inputs)
      add_tensor(port, exported.test.calls[call].at(port.name), nullptr);
    for (size_t k = 0; k < graph.outputs.size(); ++k)
      add_tensor(graph.outputs[k], exported.expected[call][k], &exported.bounds[call][k]);
  }
  const std::string model = model_of(exported.test);
  body_ += c_bytes(prefix + "_Model", model);
  body_ += fmt::format("static const opdiff_tensor {}_Tensors[] = {{\n{}}};\n", prefix,
                       join(tensors, ",\n"));
  body_ += fmt::format(
      "static const opdiff_case {0} = {{{1}, {2}, {3}, {0}_Model, {4}, {5}, {6}, {7}, "
      "{0}_Tensors}};\n\n",
      prefix, c_string(exported.name), c_string(exported.source), c_string(name_of(graph.format)),
      model.size(), exported.expected.size(), inputs.size(), graph.outputs.size());
  cases_.push_back("&" + prefix);
  return true;
}

std::string CHeader::text() const {
  return fmt::format("{}\n{}#define OPDIFF_CASE_COUNT {}\n{}\n#endif\n",
                     golden_file("export/preamble.h.in"), body_, cases_.size(),
                     c_array("static const opdiff_case* const", "opdiff_cases", cases_));
}

}  // namespace opdiff
