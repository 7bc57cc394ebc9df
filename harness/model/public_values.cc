#include "harness/model/public_values.h"

#include <cmath>
#include <numbers>

#include "reference_ops/schema/operand_roles.h"

namespace opdiff {
namespace {

std::vector<double> public_magnitudes() {
  using std::numbers::pi;
  // Zero, and the constants of Relu6, HardSwish, pixel scaling and the forms of GELU.
  std::vector<double> all{
      0,     3,  6,      1.0 / 6,           0.2,     255, 1.0 / 255, 127.5, 0.044715,
      1.702, pi, 2 * pi, std::sqrt(2 / pi), HUGE_VAL};
  // Attention divides by the root of a head's width, which is mostly a power of two.
  for (int exponent = -16; exponent <= 16; ++exponent) all.push_back(std::exp2(exponent / 2.0));
  for (int exponent = -12; exponent <= 12; ++exponent) all.push_back(std::pow(10.0, exponent));
  return all;
}

bool is_public_operator(const Node& node) {
  constexpr std::array<std::string_view, 8> kPublicPrefixes{
      "ai.onnx.",     "com.microsoft.", "com.ms.internal.",   "org.openvinotoolkit.",
      "org.pytorch.", "com.qti.aisw.",  "tfl.CUSTOM.TFLite_", "tfl.CUSTOM.Flex"};
  return is_standard_operator(node) ||
         (!node.calls_function &&
          std::ranges::any_of(kPublicPrefixes, [&](std::string_view prefix) {
            return node.op_type.starts_with(prefix);
          }));
}

}  // namespace

bool is_public_constant(const Tensor& value) {
  const TypeInfo& type = value.type_info();
  if (value.size() == 0 || type.kind == TypeKind::kComplex) return false;
  for (int64_t i = 1; i < value.size(); ++i) {
    if (value.bits_at(i) != value.bits_at(0)) return false;
  }
  const double magnitude = std::abs(value.real_at(0));
  if (!type.is_float()) return magnitude <= 2;
  static const std::vector<double> known = public_magnitudes();
  // Exporters round these in their own ways, and some write only seven digits.
  const double slack = std::max(4 * type.format.unit_roundoff(), 2e-7);
  return magnitude == type.format.largest || std::ranges::any_of(known, [&](double each) {
           return magnitude == type.round(each) || (type.bits >= 32 && std::isfinite(each) &&
                                                    std::abs(magnitude - each) <= slack * each);
         });
}

bool has_only_public_operators(const Graph& graph) {
  return std::ranges::all_of(graph.nodes, [](const Node& node) {
    return is_public_operator(node) &&
           std::ranges::all_of(node.attributes, [](const auto& attribute) {
             const auto* subgraph = std::get_if<Subgraph>(&attribute.second);
             return !subgraph || has_only_public_operators(**subgraph);
           });
  });
}

}  // namespace opdiff
