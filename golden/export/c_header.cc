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
constexpr size_t kLongestCString = 4095;  // a C99 compiler need not take more

std::string c_string(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char c : text.substr(0, kLongestCString)) {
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

std::string CHeader::add_tensor(const std::string& identifier, std::string_view name,
                                const Tensor& tensor, const Bound* bound) {
  const bool has_limits = bound && !bound->exact();
  body_ += c_bytes(identifier, tensor.bytes()) +
           c_array("static const int32_t", identifier + "_shape", tensor.shape());
  if (has_limits)
    body_ += c_array("static const float", identifier + "_limits", limit_literals(*bound));
  return fmt::format("{{{}, {}, {}, {}_shape, {}, {}, {}, {}}}", c_string(name),
                     static_cast<int>(tensor.type()), tensor.rank(), identifier, tensor.size(),
                     tensor.bytes().size(), identifier,
                     has_limits ? identifier + "_limits" : "NULL");
}

void CHeader::add_layers(const std::string& prefix, const ExportedCase& exported) {
  const Expectation& expected = exported.of_layers;
  Ints kept = iota(std::ssize(exported.layers));
  std::erase_if(kept, [&](int64_t k) {
    return !std::ranges::all_of(expected.bounds,
                                [&](const Bounds& call) { return has_c_limits(call[k]); });
  });
  Strings all;
  for (size_t call = 0; call < expected.values.size(); ++call) {
    for (const int64_t k : kept) {
      const Layer& layer = exported.layers[k];
      const std::string tensor = add_tensor(fmt::format("{}_L{}", prefix, all.size()), layer.name,
                                            expected.values[call][k], &expected.bounds[call][k]);
      all.push_back(
          fmt::format("{{{}, {}, {}, {}}}", layer.node, c_string(layer.op), layer.tensor, tensor));
    }
  }
  if (!all.empty())
    body_ += fmt::format("static const opdiff_layer {}_AllLayers[] = {{\n{}}};\n", prefix,
                         join(all, ",\n"));
  body_ += fmt::format("static const opdiff_layers {}_Layers = {{{}, {}}};\n\n", prefix,
                       kept.size(), all.empty() ? "NULL" : prefix + "_AllLayers");
  layers_.push_back(fmt::format("&{}_Layers", prefix));
}

bool CHeader::add(const ExportedCase& exported) {
  const Expectation& expected = exported.outputs;
  for (const Bounds& call : expected.bounds) {
    if (!std::ranges::all_of(call, has_c_limits)) return false;
  }
  // The suffixes begin with a capital, which no name has, so they cannot collide.
  const std::string prefix = "opdiff_case_" + exported.identifier();
  const Graph& graph = exported.test.graph;
  const std::vector<Port> inputs = fed_inputs(exported.test);
  Strings tensors;
  const auto add_port = [&](const Port& port, const Tensor& tensor, const Bound* bound) {
    tensors.push_back(
        add_tensor(fmt::format("{}_T{}", prefix, tensors.size()), port.name, tensor, bound));
  };
  for (size_t call = 0; call < expected.values.size(); ++call) {
    for (const Port& port : inputs)
      add_port(port, exported.test.calls[call].at(port.name), nullptr);
    for (size_t k = 0; k < graph.outputs.size(); ++k)
      add_port(graph.outputs[k], expected.values[call][k], &expected.bounds[call][k]);
  }
  const std::string model = model_of(exported.test);
  body_ += c_bytes(prefix + "_Model", model);
  body_ += fmt::format("static const opdiff_tensor {}_Tensors[] = {{\n{}}};\n", prefix,
                       join(tensors, ",\n"));
  body_ += fmt::format(
      "static const opdiff_case {0} = {{{1}, {2}, {3}, {0}_Model, {4}, {5}, {6}, {7}, "
      "{0}_Tensors}};\n\n",
      prefix, c_string(exported.name), c_string(exported.source), c_string(name_of(graph.format)),
      model.size(), expected.values.size(), inputs.size(), graph.outputs.size());
  cases_.push_back("&" + prefix);
  if (has_layers_) add_layers(prefix, exported);
  return true;
}

std::string CHeader::text() const {
  std::string preamble(golden_file("export/preamble.h.in"));
  std::string lists = c_array("static const opdiff_case* const", "opdiff_cases", cases_);
  if (has_layers_) {
    preamble += fmt::format("\n{}", golden_file("export/layers.h.in"));
    lists += c_array("static const opdiff_layers* const", "opdiff_layers_of_cases", layers_);
  }
  return fmt::format("{}\n{}#define OPDIFF_CASE_COUNT {}\n{}\n#endif\n", preamble, body_,
                     cases_.size(), lists);
}

}  // namespace opdiff
