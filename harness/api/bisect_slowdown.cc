// Judges releases by timing each in turns with the good one.

#include <cmath>

#include "harness/api/bench_subject.h"
#include "harness/api/release_judge.h"
#include "harness/report/bench_text.h"

namespace opdiff::api {
namespace {

BenchOptions bench_options_of(const BisectOptions& given) {
  BenchOptions options;
  static_cast<InputOptions&>(options) = static_cast<const InputOptions&>(given);
  options.cases = {given.test_case};
  options.threshold = given.threshold;
  options.threads = given.threads;
  if (!given.timeout.empty()) options.timeout = given.timeout;
  return options;
}

// A release that has been started and judged.
struct TimedRelease {
  TimedRelease(const std::string& release, const BenchOptions& options)
      : subject(release, options.cases, options), measurement(subject.judge().at(0)) {}

  BenchSubject subject;
  Measurement measurement;
};

class SlowdownJudge final : public ReleaseJudge {
 public:
  SlowdownJudge(const BisectOptions& options, Metric metric)
      : options_(bench_options_of(options)),
        metric_(metric),
        criteria_(options_.criteria(1)),
        budget_(within("--time", [&] { return parse_duration(options.comparison_time); })) {
    std::ignore = BenchSubject(options.targets.at(0), options_.cases, options_);
  }

  std::array<ReleaseVerdict, 2> judge_ends(const std::string& good,
                                           const std::string& bad) override {
    const Contrast whole = measure_regression(good_.emplace(good, options_), {bad, options_});
    const Ratio& ratio = whole.ratios.at(metric_);
    OPDIFF_REQUIRE(ratio.change == Change::kWorse, "the {} of {} over that of {} is {}, {}",
                   name_of(metric_), bad, good, interval_text(ratio),
                   ratio.change == Change::kBetter
                       ? "which is better. Swap --good and --bad: --good may be the newer release"
                       : "which shows no regression past --threshold");
    halfway_ = std::sqrt(ratio.ratio);
    const ReleaseVerdict on_good{ReleaseVerdict::State::kGood, whole.before.outcome,
                                 whole.before.note, 1};
    return {on_good, verdict_from(whole)};
  }

  ReleaseVerdict judge(const std::string& release) override {
    return verdict_from(measure(good_.value(), {release, options_}, [&](const Ratio& ratio) {
      return ratio.low > halfway_ || ratio.high < halfway_;
    }));
  }

  // Noise or a gradual change can mislead the search, so the two that it ends on are compared.
  void finish(Bisection& bisection, const std::string& last_good,
              const std::string& first_bad) override {
    const TimedRelease before(last_good, options_);
    const TimedRelease after(first_bad, options_);
    Contrast& step = bisection.step.emplace(measure_regression(before, after));
    if (metric_ == Metric::kMedian) add_layer_times(step, before.subject, after.subject, 0);
  }

 private:
  // It has no ratios if either release is flagged.
  Contrast measure(const TimedRelease& before, const TimedRelease& after,
                   const std::function<bool(const Ratio&)>& is_enough) const {
    Contrast contrast{before.measurement, after.measurement};
    if (contrast.before.is_flagged() || contrast.after.is_flagged()) return contrast;
    try {
      take_pairs(contrast, pair_timer(before.subject, after.subject, 0), criteria_, budget_,
                 [&](const Contrast& so_far) { return is_enough(so_far.ratios.at(metric_)); });
    } catch (const TimingFailure& failed) {
      contrast.ratios.clear();
      flag(failed.side == 0 ? contrast.before : contrast.after, failed.failure);
    }
    return contrast;
  }

  // Measures until the regression is known to within half of its size, or is ruled out.
  [[nodiscard]] Contrast measure_regression(const TimedRelease& before,
                                            const TimedRelease& after) const {
    Contrast contrast = measure(before, after, [&](const Ratio& ratio) {
      return ratio.high < 1 + criteria_.threshold ||
             (ratio.change == Change::kWorse && ratio.low > std::sqrt(ratio.ratio));
    });
    const bool is_before = contrast.before.is_flagged();
    OPDIFF_REQUIRE(!contrast.ratios.empty(), "{} cannot be timed ({})",
                   (is_before ? before : after).subject.target().text,
                   outcome_text(is_before ? contrast.before : contrast.after));
    return contrast;
  }

  // A release is bad if it has more than half of the regression.
  [[nodiscard]] ReleaseVerdict verdict_from(const Contrast& contrast) const {
    using enum ReleaseVerdict::State;
    OPDIFF_REQUIRE(!contrast.before.is_flagged(), "the good release failed beside it ({})",
                   outcome_text(contrast.before));
    if (contrast.ratios.empty()) return {kSkipped, contrast.after.outcome, contrast.after.note};
    const double ratio = contrast.ratios.at(metric_).ratio;
    return {ratio > halfway_ ? kBad : kGood, contrast.after.outcome, contrast.after.note, ratio};
  }

  BenchOptions options_;
  Metric metric_;
  Criteria criteria_;
  Seconds budget_;
  std::optional<TimedRelease> good_;
  double halfway_ = 1;
};

}  // namespace

std::unique_ptr<ReleaseJudge> make_slowdown_judge(const BisectOptions& options, Metric metric) {
  return std::make_unique<SlowdownJudge>(options, metric);
}

}  // namespace opdiff::api
