#include "harness/model/exporter_check.h"

#include <cmath>

#include "harness/model/output_difference.h"
#include "harness/model/whole_run.h"

namespace opdiff {
namespace {

// The framework rounds in its own way, as each backend does. So it may be about as far from the
// reference as they are, and only a difference this many times larger accuses the exporter.
constexpr double kMarginOverBackends = 16;
// Rounding can flip a near tie in an ArgMax or a comparison, but only in a few of many elements.
constexpr double kLargestShareOfTies = 1e-3;

// The file's output in the terms of the framework's, and that one. A quantised output becomes real
// values, floats take the coarser of the two types, and integers the widest.
std::pair<Tensor, Tensor> in_common_type(const ExpectedOutput& output, const Tensor& of_file) {
  const Tensor& expected = output.expected;
  const TypeInfo& own = of_file.type_info();
  const TypeInfo& other = expected.type_info();
  if (own.type == other.type) return {of_file, expected};
  const auto declared = output.graph.declared.find(output.port.name);
  if (own.is_integer() && other.is_float() && declared != output.graph.declared.end() &&
      declared->second.quantization.scales.size() == 1) {
    const Quantization& quantization = declared->second.quantization;
    std::vector<double> values = of_file.reals();
    for (double& value : values)
      value =
          (value - static_cast<double>(quantization.zero_points.at(0))) * quantization.scales[0];
    return {Tensor::from_reals(other.type, of_file.shape(), values), expected};
  }
  const auto converted = [&](const Tensor& tensor) {
    if (own.is_float() && other.is_float())
      return Tensor::from_reals(own.bits < other.bits ? own.type : other.type, tensor.shape(),
                                tensor.reals());
    return own.is_integer() && other.is_integer()
               ? Tensor::from_ints(ElementType::kInt64, tensor.shape(), tensor.ints())
               : tensor;
  };
  return {converted(of_file), converted(expected)};
}

bool may_be_flipped_ties(const Graph& graph, const Tensor& of_file, const Tensor& expected) {
  const bool has_floats =
      std::ranges::any_of(graph.inputs,
                          [](const Port& port) { return info(port.type).is_float(); }) ||
      std::ranges::any_of(graph.constants,
                          [](const auto& each) { return each.second.type_info().is_float(); });
  return has_floats && !expected.type_info().is_float() &&
         static_cast<double>(wrong_positions(Bound(of_file), expected).size()) <=
             kLargestShareOfTies * static_cast<double>(expected.size());
}

// Why a difference beyond rounding does not show that the exporter is wrong. Empty if it does.
std::string excuse_for(const ExpectedOutput& output, const Tensor& of_file,
                       const Tensor& expected) {
  if (output.is_random) return "that output is random";
  if (output.is_by_host)
    return "the reference cannot compute the model, and the host that ran it may be wrong itself";
  if (!have_one_form(of_file, expected) || output.tolerance) return "";
  if (is_quantized_model(output.graph))
    return "the model is quantised, which may explain that; --atol and --rtol set a limit";
  if (may_be_flipped_ties(output.graph, of_file, expected))
    return "so few elements differ that rounding may have decided near ties";
  // A wrong backend says nothing about rounding, so the nearest one counts.
  std::optional<double> spread;
  for (const Tensor& of_backend : output.of_backends()) {
    const double own = OutputDifference(of_backend, *output.reference).relative_rms();
    spread = std::min(spread.value_or(own), own);
  }
  const double difference = OutputDifference(expected, of_file).relative_rms();
  return spread.value_or(0) > 0 && difference <= kMarginOverBackends * spread.value_or(0)
             ? "the backends are about as far from the reference, so the model may amplify rounding"
             : "";
}

int64_t most_different_position(const Tensor& a, const Tensor& b) {
  std::pair<double, int64_t> worst{-1, 0};
  for (const int64_t i : wrong_positions(Bound(a), b)) {
    if (a.type_info().kind == TypeKind::kComplex) return i;
    if (std::isnan(a.real_at(i)) && std::isnan(b.real_at(i))) continue;
    const double error = std::abs(a.real_at(i) - b.real_at(i));
    if (std::isnan(error)) return i;
    if (error > worst.first) worst = {error, i};
  }
  return worst.second;
}

}  // namespace

void ExporterCheck::add(const ExpectedOutput& output) {
  outputs.insert(output.port.title());
  if (!output.reference) {
    doubt("neither the reference nor the host can compute the model");
    return;
  }
  uses_host = uses_host || output.is_by_host;
  is_quantized = is_quantized_model(output.graph) && !output.tolerance;
  const auto [of_file, expected] = in_common_type(output, *output.reference);
  if (of_file == expected) return;
  const OutputDifference difference(of_file, expected);
  const bool agrees = difference.is_rounding({.tolerance = output.tolerance}) ||
                      (is_quantized && difference.is_quantization_noise());
  const std::string excuse = agrees ? "" : excuse_for(output, of_file, expected);
  const PartyVerdict own = agrees           ? PartyVerdict::kRight
                           : excuse.empty() ? PartyVerdict::kWrong
                                            : PartyVerdict::kUnknown;
  if (own == PartyVerdict::kWrong &&
      std::exchange(last_wrong_data_set, output.data_set) != output.data_set)
    ++wrong_data_sets;
  if (std::pair(own, difference.relative_rms()) <=
      std::pair(verdict, worst ? worst->relative_rms : -1))
    return;
  verdict = own;
  reason = excuse;
  Difference found{output.data_set, output.port.title(), difference.relative_rms(),
                   difference.text()};
  if (have_one_form(of_file, expected)) {
    const int64_t position = most_different_position(of_file, expected);
    const auto element_of = [&](const Tensor& tensor) {
      return Tensor::from_bytes(tensor.type(), {}, std::string(tensor.element_bytes(position)));
    };
    found.index = unflatten(position, expected.shape());
    found.of_file = element_of(of_file);
    found.of_framework = element_of(expected);
  }
  worst = std::move(found);
}

void ExporterCheck::doubt(std::string why) {
  if (verdict != PartyVerdict::kRight) return;
  verdict = PartyVerdict::kUnknown;
  reason = std::move(why);
  worst.reset();
}

}  // namespace opdiff
