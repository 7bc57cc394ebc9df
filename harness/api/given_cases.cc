#include "harness/api/given_cases.h"

#include "fuzz/case/line.h"
#include "fuzz/ops/quantize/quantized_form.h"
#include "fuzz/translate/translate.h"
#include "harness/api/deep_models.h"
#include "harness/api/model_case.h"
#include "harness/judge/profiles.h"
#include "harness/report/embedded.h"
#include "reference_ops/core/collections.h"
#include "targets/formats/model_file.h"
#include "targets/formats/onnx/test_layout.h"
#include "targets/platform/notes.h"

namespace opdiff::api {
namespace {

// Whether the stored outputs equal those of some profile, or lie within the reference's bounds.
bool are_right(const StoredCase& stored) {
  for (const auto& compared : compare_with_profiles(stored.test, stored.outputs, {})) {
    if (compared.second.steps_off == 0) return true;
  }
  CallBounds allowed({});
  for (size_t call = 0; call < stored.outputs.size(); ++call) {
    const Tensors& outputs = stored.outputs[call];
    const Bounds bounds = allowed.next(stored.test.graph, stored.test.calls[call], outputs);
    if (!outputs.empty() && !admits(bounds, outputs)) return false;
  }
  return true;
}

Trial stored_trial(const std::string& folder) {
  const StoredCase stored = read_test_layout(folder);
  Trial trial = within(folder, [&] { return Trial::of(stored.test, folder); });
  if (!are_right(stored)) {
    notify(
        "Note: the outputs stored in {} differ from the reference's. Backends are held to the "
        "reference.",
        folder);
  }
  return trial;
}

// Puts a float case line into the quantised form that the target's precision=int8 or int16 asks
// for.
Trial quantized_for(const TargetName& target, const Trial& trial) {
  const std::optional<ElementType> type = target.quantized_type();
  if (!type || !trial.spec || trial.spec->common.has("type") || has_quantize_nodes(trial.graph()))
    return trial;
  Spec spec = *trial.spec;
  spec.common.set(spec.format() == Format::kOnnx ? "qdq" : "type", name_of(*type));
  return within(fmt::format("case '{}'", to_line(spec)), [&] { return Trial::of(spec); });
}

}  // namespace

Strings built_in_lines(std::string_view path) {
  Strings lines = split(report_file(path), '\n');
  std::erase_if(lines, [](const std::string& line) { return line.empty() || line[0] == '#'; });
  return lines;
}

Trial trial_of_line(const std::string& line) {
  return within(fmt::format("case '{}'", line), [&] { return Trial::of(parse_line(line)); });
}

Trial trial_for(const std::string& text) {
  if (model_in(text)) return stored_trial(text);
  const bool is_path = text.find('=') == std::string::npos &&
                       without_prefix(text).find_first_of("/.") != std::string::npos;
  OPDIFF_REQUIRE(!is_path,
                 "{} is no folder with a model.onnx or model.tflite, as in ONNX's test layout. For "
                 "a model file alone, see `opdiff check`",
                 text);
  return trial_of_line(text);
}

Trial trial_for(const std::string& text, const CallOptions& options) {
  if (!has_choices(options)) return trial_for(text);
  std::error_code too_long_for_a_path;
  OPDIFF_REQUIRE(std::filesystem::exists(text, too_long_for_a_path),
                 "--input, --shape, --calls and --signature go with a model's file or folder, but "
                 "there is none at '{}'",
                 text);
  Case test = case_of_model(text, options);
  return within(text, [&] { return Trial::of(std::move(test), text); });
}

Trial trial_on(const TargetName& target, const Trial& trial) {
  const Format own = trial.graph().format;
  if (own == target.format() ||
      (contains(target.backend->formats, own) && target.option("format").empty()))
    return quantized_for(target, trial);
  const std::optional<Spec> other =
      trial.spec ? in_format(*trial.spec, target.format()) : std::nullopt;
  if (!other)
    fail("it reads {}, and opdiff has no such form of the case '{}'", title_of(target.format()),
         trial.title);
  return quantized_for(target, Trial::of(*other));
}

void require_reads(const TargetName& target, Format format, const std::string& model) {
  OPDIFF_REQUIRE(contains(target.backend->formats, format), "{} reads {}, but {} is in {}",
                 target.text, title_of(target.format()), model, title_of(format));
}

Plan plan_of(std::vector<Trial> trials) {
  Plan plan;
  plan.cases = std::ssize(trials);
  plan.case_numbered = [all = std::move(trials)](int64_t i) { return all[i]; };
  plan.generated = false;
  plan.judge_further = judge_folder_by_nodes;
  return plan;
}

}  // namespace opdiff::api
