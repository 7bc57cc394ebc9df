#include "harness/api/check_entries.h"

#include "harness/model/piece_verdict.h"
#include "reference_ops/core/collections.h"

namespace opdiff::api {

ModelCheck check_entries(ModelSession& session, const TargetSession& target_session,
                         bool measures_segments) {
  std::vector<ModelCheck> checks;
  session.for_each_entry([&](const ModelEntry& entry, bool is_cut_out) {
    checks.push_back(check_model({*entry.source, entry.calls, target_session, session.hosts(),
                                  entry.scope, is_cut_out, measures_segments}));
    return checks.back().failure.has_value();
  });
  // The report starts with the main graph, which was checked last.
  ModelCheck all = std::move(checks.back());
  for (size_t k = checks.size() - 1; k-- > 0;) all.add(std::move(checks[k]));
  return all;
}

std::string cure_for(const ModelCheck& model_check, ModelSession& session) {
  const TargetSession usual = session.target_session();
  for (const std::string& cure : session.target.target.backend->cures) {
    const Strings parts = split(cure, '=');
    TargetName changed = session.target.target;
    if (usual.is_out_of_time() || !changed.options.emplace(parts.at(0), parts.at(1)).second)
      continue;
    usual.show_progress("trying " + cure);
    const std::unique_ptr<Target> target = PreparedTarget(changed).make_target();
    const TargetSession cured{*target, usual.policy,   usual.timeout,
                              false,   usual.deadline, usual.show_progress};
    // The first failing piece is tried before the model, since it is quick to run.
    const Trial& first = model_check.problems.front().trial;
    if (!first.execution.failure && !first.is_held_to_host && is_fully_known(first.graph())) {
      const std::optional<Trial> again = judge_if_able(first.built.test, cured);
      if (again && again->failed()) continue;
    }
    const ModelCheck with_cure = check_entries(session, cured, false);
    if (!with_cure.failure && with_cure.problems.empty() && !with_cure.differs_from_host &&
        !cured.is_out_of_time())
      return cure;
  }
  return "";
}

}  // namespace opdiff::api
