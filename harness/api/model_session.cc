#include "harness/api/model_session.h"

#include "harness/api/given_cases.h"
#include "harness/api/judge_targets.h"
#include "targets/setup/environment.h"

namespace opdiff::api {
namespace {

// For a model, --fail-on also takes "unverified", which means the same as "inconclusive".
JudgingOptions with_outcome_names(JudgingOptions options) {
  std::ranges::replace(options.fail_on, "unverified", name_of(Outcome::kInconclusive));
  return options;
}

}  // namespace

TargetName default_host(Format format) {
  return located(TargetName::parse(format == Format::kOnnx ? "onnxruntime:opt=none"
                                                           : "litert:kernels=reference"));
}

ModelSession::ModelSession(const ModelOptions& options, const Callbacks& callbacks)
    : entries(open_entries(options.model, options)),
      target(target_named(options.targets.at(0), options)),
      run(report_for(Command::kCheck, with_outcome_names(options))),
      is_one_of_several_(!options.signature.empty() && !entries[0].scope.empty()),
      show_progress_(callbacks.on_model_progress) {
  const Seconds time = within("--time", [&] { return parse_duration(options.time); });
  const Format format = entries[0].source->graph().format;
  const TargetName host =
      options.host.empty() ? default_host(format) : located(TargetName::parse(options.host));
  require_reads(target.target, format, options.model);
  require_reads(host, format, options.model);
  host_is_target = host.backend == target.target.backend && host.version == target.target.version &&
                   host.options == target.target.options && !target.target.place.is_remote();
  callbacks.on_start();
  worker_ = target.prepared.emplace(target.target).make_target();
  host_ = PreparedTarget(host).make_target();
  target.version = worker_->version();
  host_->version();
  deadline_ = after(time);
}

std::vector<Runner> ModelSession::hosts() const {
  return {[this](const Case& test) { return host_->execute(test, target.timeout); },
          [this](const Case& test) { return worker_->execute(test, target.timeout); }};
}

TargetSession ModelSession::target_session() const {
  return {*worker_,       run.policy_for(target.target),
          target.timeout, target.target.basis() == Basis::kPredicted,
          deadline_,      show_progress_};
}

void ModelSession::for_each_entry(const std::function<bool(ModelEntry&, bool)>& visit) {
  bool is_cut_out = is_one_of_several_;
  for (size_t k = entries.size(); k-- > 0;)
    is_cut_out = visit(entries[k], is_cut_out) || is_cut_out;
}

}  // namespace opdiff::api
