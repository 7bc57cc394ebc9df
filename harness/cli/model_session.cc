#include "harness/cli/model_session.h"

#include "harness/cli/cases.h"
#include "harness/cli/inputs.h"
#include "harness/cli/judging.h"
#include "targets/platform/interrupt.h"
#include "targets/setup/environment.h"

namespace opdiff {

ModelSession::ModelSession(const ModelOptions& options)
    : entries(open_entries(options.model, options)),
      target(target_named(options.targets.at(0), options)),
      run{"check", options.folder} {
  using enum Outcome;
  failing = {kMismatch, kImprecise, kCrash, kTimeout, kRefused, kFallback};
  JudgingOptions judging = options;
  std::ranges::replace(judging.fail_on, "unverified", name_of(kInconclusive));
  apply_judging_options(judging, run, failing);
  const Format format = entries[0].source->graph().format;

  const TargetName host =
      located(TargetName::parse(options.host.empty() ? default_host(format) : options.host));
  require_reads(target.target, format, options.model);
  require_reads(host, format, options.model);
  if (host.backend == target.target.backend && host.version == target.target.version &&
      host.options == target.target.options && !target.target.place.is_remote())
    notes.emplace_back(
        "The host is the target itself, so comparing the two shows little. --host names another.");
  catch_interrupts();
  worker_ = target.prepared.emplace(target.target).make_target();
  host_ = PreparedTarget(host).make_target();
  target.version = worker_->version();
  host_->version();
}

std::vector<Runner> ModelSession::hosts() const {
  return {[this](const Case& test) { return host_->execute(test, target.timeout); },
          [this](const Case& test) { return worker_->execute(test, target.timeout); }};
}

}  // namespace opdiff
