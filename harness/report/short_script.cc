#include "harness/report/short_script.h"

#include "harness/report/python_source.h"
#include "harness/report/script_bounds.h"
#include "reference_ops/core/text.h"
#include "targets/formats/onnx/test_layout.h"
#include "targets/setup/script_lines.h"

namespace opdiff {
namespace {

constexpr int64_t kMostScriptLines = 80;

// The output that a script checks.
struct CheckedOutput {
  size_t call;
  size_t output;
  Bound bound;
  Tensor expected;
  const Tensor* actual = nullptr;  // null unless the backend gave one of the right type and shape
  Ints wrong{};                    // the positions in `actual`
};

// The first wrong output, or the last call's first output if the backend gave none. Empty if the
// reference has no outputs, or if their count is wrong.
std::optional<CheckedOutput> output_to_check(const Trial& trial, const AccuracyPolicy& policy) {
  const std::vector<Bounds> bounds = script_bounds(trial, policy);
  for (size_t call = trial.execution.failure ? bounds.size() - 1 : 0; call < bounds.size();
       ++call) {
    for (size_t k = 0; k < bounds[call].size(); ++k) {
      const Bound& bound = bounds[call][k];
      const bool is_nominal = bound.exact() || trial.is_held_to_host;
      CheckedOutput checked{call, k, bound,
                            is_nominal ? bound.nominal() : trial.built.expected[call][k]};
      if (trial.execution.failure) return checked;
      if (trial.execution.outputs[call].size() != bounds[call].size()) return std::nullopt;
      const Tensor& actual = trial.execution.outputs[call][k];
      if (!have_one_form(actual, checked.expected)) return checked;
      checked.actual = &actual;
      checked.wrong = wrong_positions(bound, actual);
      // A bound that follows from the backend's own wrong values would reject a mended backend.
      std::erase_if(checked.wrong, [&](int64_t i) { return !admits(bound, checked.expected, i); });
      if (!checked.wrong.empty()) return checked;
    }
  }
  OPDIFF_REQUIRE(trial.execution.failure, "the fault shows only against the backend's own values");
  return std::nullopt;
}

// The least tolerance of two digits that covers the bounds of all elements. Empty if there is none,
// or if it would cover the wrong values too.
std::optional<double> common_tolerance(const CheckedOutput& checked) {
  double widest = 0;
  for (int64_t i = 0; i < checked.expected.size(); ++i) {
    const Interval range = checked.bound.range(i);
    const double expected = checked.expected.real_at(i);
    if (!range.bounded() || !std::isfinite(expected)) return std::nullopt;
    widest = std::max({widest, range.high - expected, expected - range.low});
  }
  constexpr double kMargin = 1.05;  // more than rounding to two digits takes away
  const double tolerance =
      checked.expected.type_info().is_float()
          ? std::strtod(fmt::format("{:.1e}", widest * kMargin).c_str(), nullptr)
          : std::floor(widest);
  const auto stays_wrong = [&](int64_t i) {
    const double error = std::abs(checked.actual->real_at(i) - checked.expected.real_at(i));
    return std::isnan(error) || error > tolerance * kMargin;
  };
  const bool shows_fault = !checked.actual || std::ranges::any_of(checked.wrong, stays_wrong);
  return std::isfinite(tolerance) && shows_fault ? std::optional(tolerance) : std::nullopt;
}

constexpr const char* kPrintBoth = R"(print(f"actual:   {actual!r}\nexpected: {expected!r}"))";

std::string exact_assertion(const TypeInfo& type) {
  return type.is_float() || type.kind == TypeKind::kComplex
             ? R"(assert actual.tobytes() == expected.tobytes(), "the bits differ")"
             : "np.testing.assert_array_equal(actual, expected)";
}

std::string range_assertion(const CheckedOutput& checked, int64_t position,
                            const std::string& element) {
  const Interval range = checked.bound.range(position);
  return fmt::format("assert {} <= float({}) <= {}", python_float(range.low), element,
                     python_float(range.high));
}

std::string index_text(const CheckedOutput& checked, int64_t position) {
  const Shape& shape = checked.expected.shape();
  return fmt::format("[{}]", shape.empty() ? "()" : join(unflatten(position, shape), ", "));
}

void check_whole_output(PythonSource& source, const CheckedOutput& checked) {
  source.add("expected = " + source.array(checked.expected));
  source.add(kPrintBoth);
  source.add("assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)");
  if (checked.bound.exact()) {
    source.add(exact_assertion(checked.expected.type_info()));
  } else if (const std::optional<double> tolerance = common_tolerance(checked)) {
    // NumPy would take the difference of 16-bit floats in their own type.
    const TypeInfo& type = checked.expected.type_info();
    source.add(fmt::format("np.testing.assert_allclose(actual{0}, expected{0}, rtol=0, atol={1})",
                           type.is_float() && type.bits >= 32 ? "" : ".astype(float)", *tolerance));
  } else if (checked.actual) {
    const int64_t i = checked.wrong[0];
    source.add(range_assertion(checked, i, "actual" + index_text(checked, i)));
  }
}

// For an output that is too large to write out.
void check_one_element(PythonSource& source, const CheckedOutput& checked) {
  const Tensor& expected = checked.expected;
  source.add(fmt::format("assert (actual.dtype, actual.shape) == ({}, {}), repr(actual)",
                         source.dtype(expected.type()), python_tuple(expected.shape())));
  if (!checked.actual) return;
  const int64_t i = checked.wrong[0];
  const Tensor element =
      Tensor::from_bytes(expected.type(), {1}, std::string(expected.element_bytes(i)));
  source.add(fmt::format("actual, expected = actual{}, {}[0]", index_text(checked, i),
                         source.array(element)));
  source.add(kPrintBoth);
  source.add(checked.bound.exact() ? exact_assertion(expected.type_info())
                                   : range_assertion(checked, i, "actual"));
}

// How much of the case a script holds. Each is tried if the one before makes it too long.
enum class Detail { kWholeOutput, kOneElement, kNoCalls };

void add_calls(PythonSource& source, const Trial& trial,
               const std::optional<CheckedOutput>& checked, Detail detail) {
  const Case& test = trial.built.test;
  const size_t count = checked ? checked->call + 1 : test.calls.size();
  for (size_t call = 0; call < count; ++call) {
    std::vector<std::pair<std::string, Tensor>> inputs;
    for (const Port& port : fed_inputs(test))
      inputs.emplace_back(port.name, test.calls[call].at(port.name));
    const std::string expression = fmt::format("run({})", source.arrays(inputs));
    if (!checked) {
      source.add(fmt::format("assert len({}) == {}", expression, test.graph.outputs.size()));
    } else {
      source.add(call + 1 < count ? expression
                                  : fmt::format("actual = {}[{}]", expression, checked->output));
    }
  }
  if (checked)
    (detail == Detail::kWholeOutput ? check_whole_output : check_one_element)(source, *checked);
}

ShortScript script_with(Detail detail, const Finding& finding, const TargetReport& target,
                        const ScriptLines& lines, const std::optional<CheckedOutput>& checked) {
  PythonSource source;
  for (const std::string& line : lines.imports) source.add_import(line);
  const bool spells_out_model = source.add_model(finding.trial.built.test);
  source.add("");
  if (finding.outcome == Outcome::kTimeout) {
    source.add_import("import faulthandler");
    const auto stages = static_cast<double>(finding.trial.built.test.calls.size() + 1);
    source.add(fmt::format("faulthandler.dump_traceback_later({:g}, exit=True)  # ends a hang",
                           target.timeout.count() * stages));
  }
  // A fault with no known cause may be a read of memory that was never written, which a worker
  // fills.
  if (finding.outcome == Outcome::kCrash ||
      (finding.outcome == Outcome::kMismatch && !finding.hypothesis)) {
    source.add_import("import ctypes");
    source.add_import("import sys");
    source.add(
        R"(if sys.platform == "linux":  # M_PERTURB: fill new memory, in case the fault is to read it
    ctypes.CDLL(None).mallopt(-6, 0xA5))");
  }
  for (const std::string& line : lines.load) source.add(line);
  if (detail != Detail::kNoCalls) {
    source.add("");
    source.add("def run(inputs):");
    for (const std::string& line : lines.run) source.add("    " + line);
    source.add("");
    add_calls(source, finding.trial, checked, detail);
  }
  const std::string text = source.text();
  OPDIFF_REQUIRE(std::ranges::count(text, '\n') <= kMostScriptLines, "the case is too large");
  return {text, "", source.needs_onnx(), spells_out_model};
}

}  // namespace

ShortScript short_script(const Finding& finding, const TargetReport& target, const RunReport& run) {
  const Trial& trial = finding.trial;
  const std::optional<Failure>& failure = trial.execution.failure;
  const Detail least = failure && failure->stage == "load" ? Detail::kNoCalls : Detail::kOneElement;
  try {
    const ScriptLines lines =
        script_lines(target.target, trial.built.test, name_of(finding.outcome));
    const std::optional<CheckedOutput> checked =
        output_to_check(trial, run.policy_for(target.target));
    for (const Detail detail : {Detail::kWholeOutput, Detail::kOneElement}) {
      if (detail == least) break;
      try {
        return script_with(detail, finding, target, lines, checked);
      } catch (const Error&) {
        continue;
      }
    }
    return script_with(least, finding, target, lines, checked);
  } catch (const Error& error) {
    return {"", error.what()};
  }
}

}  // namespace opdiff
