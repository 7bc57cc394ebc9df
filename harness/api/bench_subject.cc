#include "harness/api/bench_subject.h"

#include "fuzz/case/line.h"
#include "harness/api/given_cases.h"
#include "harness/api/inputs.h"
#include "harness/api/judge_targets.h"
#include "harness/api/model_session.h"
#include "harness/diagnose/signature.h"
#include "harness/model/reproducer.h"
#include "harness/report/check_views.h"
#include "harness/report/finding_text.h"
#include "reference_ops/core/collections.h"
#include "targets/formats/model_source.h"
#include "targets/platform/interrupt.h"
#include "targets/platform/notes.h"
#include "targets/setup/environment.h"

namespace opdiff::api {
namespace {

BenchCase model_case(const Path& path, const BenchOptions& options) {
  std::shared_ptr<const ModelSource> source = open_model(path);
  const Strings signatures = source->signatures();
  if (!options.signature.empty()) {
    source = within(path.string(), [&] { return source->of_signature(options.signature); });
  } else if (signatures.size() > 1) {
    notify("Note: only the first signature of {} is timed; --signature names one of: {}",
           path.string(), join(signatures, ", "));
  }
  Case test{source->graph(), {}, source->bytes()};
  test.calls = {model_inputs(test.graph, options.inputs, options.shapes).tensors};
  // The name includes the shapes, so that other shapes get a series of their own in the history.
  Strings shapes;
  for (const auto& input : test.calls[0]) shapes.push_back(to_text(input.second.shape()));
  if (source->graph().origin != 0) shapes.insert(shapes.begin(), options.signature);
  BenchCase result{trimmed(path.filename().string() + " " + join(shapes, " ")), test};
  result.source = source;
  try {
    result.trial = Trial::of(std::move(test), result.name);
  } catch (const Error&) {
    result.trial.reset();  // it is judged node by node
  }
  return result;
}

BenchCase bench_case(const std::string& text, const TargetName& target,
                     const BenchOptions& options) {
  std::error_code too_long_for_a_path;
  if (std::filesystem::is_regular_file(text, too_long_for_a_path)) {
    BenchCase own = model_case(text, options);
    require_reads(target, own.test.graph.format, text);
    return own;
  }
  OPDIFF_REQUIRE(!text.ends_with(".onnx") && !text.ends_with(".tflite"), "there is no file {}",
                 text);
  const Trial given = trial_for(text);
  const Trial trial = within("target " + target.text, [&] { return trial_on(target, given); });
  return {given.title, trial.built.test, trial};
}

// The number of threads is an option of the target, so each number has its own series in a history.
TargetName with_threads(const std::string& text, int threads) {
  TargetName target = TargetName::parse(text);
  if (threads == 1) return target;
  OPDIFF_REQUIRE(target.backend->options.contains("threads"),
                 "--threads: opdiff cannot set the number of threads of {}", text);
  return TargetName::parse(
      fmt::format("{}{}threads={}", text, contains(text, ':') ? ',' : ':', threads));
}

}  // namespace

BenchSubject::BenchSubject(const std::string& target, const Strings& cases,
                           const BenchOptions& options)
    : target_(located(with_threads(target, options.threads))),
      timeout_(within("--timeout", [&] { return parse_duration(options.timeout); })) {
  for (const std::string& text : cases) {
    BenchCase next = bench_case(text, target_, options);
    OPDIFF_REQUIRE(std::ranges::find(cases_, next.name, &BenchCase::name) == cases_.end(),
                   "two cases have the name '{}'", next.name);
    cases_.push_back(std::move(next));
  }
}

std::unique_ptr<Target> BenchSubject::start() {
  const PreparedTarget& prepared = prepared_.emplace(target_);
  std::ignore = prepared.make_stopwatch(timeout_);  // fails now if it cannot be timed
  std::unique_ptr<Target> worker = prepared.make_target();
  version_ = worker->version();
  return worker;
}

std::vector<Measurement> BenchSubject::judge() {
  std::unique_ptr<Target> worker = start();
  std::vector<Trial> trials;
  for (const BenchCase& each : cases_) {
    if (each.trial) trials.push_back(*each.trial);
  }
  Plan plan = plan_of(std::move(trials));
  plan.policy = {target_.declared_precision()};
  plan.timeout = timeout_;
  const Results results = judge_alone(plan, std::move(worker));
  if (interrupted()) throw Interrupted{};

  std::vector<Measurement> measurements;
  int64_t number = 0;
  for (const BenchCase& each : cases_) {
    Measurement& measurement =
        measurements.emplace_back(Measurement{each.name, std::string(kUnjudged)});
    if (!each.trial) {
      judge_nodes(each, measurement);
      continue;
    }
    const Verdict& verdict = results.verdicts.at(number++);
    measurement.outcome = name_of(verdict.outcome);
    if (verdict.entry)
      measurement.note =
          cause_text(results.findings[results.finding_with(*verdict.entry)], target_);
    // A deep model's outputs may not show a wrong node, and a refusal may be the inputs' fault.
    if (each.source && (!is_failure(verdict.outcome) || verdict.outcome == Outcome::kRefused ||
                        verdict.outcome == Outcome::kImprecise))
      judge_nodes(each, measurement);
  }
  for (Measurement& measurement : measurements)
    measurement.has_default_precision = target_.option("precision").empty();
  return measurements;
}

// Judges a model node by node, as `check` does, where the reference cannot judge it as a whole.
void BenchSubject::judge_nodes(const BenchCase& model, Measurement& measurement) const {
  const Graph& graph = model.test.graph;
  const std::unique_ptr<Target> host = PreparedTarget(default_host(graph.format)).make_target();
  const Runner on_host = [&](const Case& test) { return host->execute(test, timeout_); };
  const std::unique_ptr<Target> worker = prepared_.value().make_target();
  const TargetSession target_session{*worker, {target_.declared_precision()}, timeout_};
  const ModelCheck model_check = within(model.name, [&] {
    return check_model({*model.source, model.test.calls, target_session, {on_host}});
  });
  if (model_check.failure) return flag(measurement, *model_check.failure);
  const std::vector<ModelFinding> findings =
      explain_problems(model_check.problems, target_session, on_host);
  const ModelVerdict verdict(model_check, findings, {});
  if (!findings.empty()) {
    // An imprecise model may be timed, so that outcome must not hide one that flags it.
    const ModelFinding& gravest = *std::ranges::min_element(findings, {}, [](const auto& each) {
      const Outcome outcome = each.finding.outcome;
      return std::pair(outcome == Outcome::kDisputed    ? 2
                       : outcome == Outcome::kImprecise ? 1
                                                        : 0,
                       outcome);
    });
    measurement = {model.name, std::string(name_of(gravest.finding.outcome)),
                   cause_text(gravest.as_in_model(), target_)};
  } else if (measurement.outcome == kImpreciseName) {
    return;
  } else if (verdict.kind() == ModelVerdict::Kind::kPassed) {
    measurement = {model.name, std::string(name_of(Outcome::kPass))};
  } else {
    measurement.note = verdict_text(verdict);
  }
}

TimedSide BenchSubject::side(size_t k) const {
  const std::string threads = target_.option("threads");
  return {[this] { return prepared_.value().make_stopwatch(timeout_); }, &cases_.at(k).test,
          threads.empty() ? 1 : static_cast<int>(parse_int(threads))};
}

PairTimer pair_timer(const BenchSubject& before, const BenchSubject& after, size_t k) {
  return [sides = std::vector{before.side(k), after.side(k)}](int round) {
    return time_in_turns(sides, round);
  };
}

Strings default_suite(Format format) {
  Strings lines = built_in_lines("api/bench_suite.txt");
  std::erase_if(lines,
                [&](const std::string& line) { return parse_line(line).format() != format; });
  return lines;
}

void flag(Measurement& measurement, const Failure& failure) {
  measurement = {measurement.name, std::string(name_of(outcome_of(failure))),
                 gist_of(failure.message)};
  if (failure.is_limitation) measurement = {measurement.name, "limitation", failure.message};
}

}  // namespace opdiff::api
