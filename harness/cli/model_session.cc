#include "harness/cli/model_session.h"

#include "harness/cli/cases.h"
#include "harness/cli/inputs.h"
#include "harness/cli/judging.h"
#include "targets/environment.h"
#include "targets/interrupt.h"

namespace opdiff {

ModelSession::ModelSession(const ModelOptions& options)
    : source(open_model(options.model)),
      inputs(within(options.model,
                    [&] { return model_inputs(source->graph(), options.inputs, options.shapes); })),
      target(target_named(options.targets.at(0), options)),
      run{"check", options.folder} {
  using enum Outcome;
  failing = {kMismatch, kImprecise, kCrash, kTimeout, kRefused, kFallback};
  apply_judging_options(options, run, failing);
  const Format format = source->graph().format;

  const TargetName host =
      located(TargetName::parse(options.host.empty() ? default_host(format) : options.host));
  require_reads(target.target, format, options.model);
  require_reads(host, format, options.model);
  catch_interrupts();
  worker_ = target.prepared.emplace(target.target).make_target();
  host_ = PreparedTarget(host).make_target();
  target.version = worker_->version();
  host_->version();
}

std::vector<Runner> ModelSession::hosts() const {
  return {[this](const Case& test) { return host_->execute(test, target.patience); },
          [this](const Case& test) { return worker_->execute(test, target.patience); }};
}

}  // namespace opdiff
