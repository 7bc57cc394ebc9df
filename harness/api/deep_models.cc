#include "harness/api/deep_models.h"

#include "harness/model/model_verdict.h"
#include "targets/formats/model_file.h"

namespace opdiff::api {

void judge_folder_by_nodes(Trial& trial, const TargetSession& target_session) {
  const std::vector<Tensors>& outputs = trial.execution.outputs;
  if (trial.spec || trial.outcome != Outcome::kInconclusive || outputs.empty() ||
      std::ranges::any_of(outputs, &Tensors::empty))
    return;
  std::string bytes = model_of(trial.built.test);
  const std::unique_ptr<ModelSource> source = trial.graph().format == Format::kTflite
                                                  ? open_tflite(std::move(bytes))
                                                  : open_onnx(std::move(bytes));
  // The reference has computed the whole model, so no second backend is needed as the host.
  const Runner on_target = [&](const Case& test) {
    return target_session.target.execute(test, target_session.timeout);
  };
  ModelCheck model_check = within(trial.title, [&] {
    return check_model({*source, trial.built.test.calls, target_session, {on_target}});
  });
  for (Problem& problem : model_check.problems) {
    if (!problem.trial.failed() || problem.trial.is_held_to_host) continue;
    problem.trial.title = trial.title;
    trial = std::move(problem.trial);
    return;
  }
  if (!model_check.failure && model_check.problems.empty() &&
      ModelVerdict(model_check, {}, {}).kind() == ModelVerdict::Kind::kPassed)
    trial.outcome = Outcome::kPass;
}

}  // namespace opdiff::api
