#include "harness/cli/console.h"

#include "harness/report/bench_views.h"
#include "harness/report/finding_text.h"
#include "harness/report/run_views.h"
#include "targets/platform/files.h"
#include "targets/platform/interrupt.h"
#include "targets/platform/system.h"

namespace opdiff {
namespace {

constexpr size_t kWidestProgress = 79;

}  // namespace

api::Callbacks Console::callbacks(bool announces_findings) {
  api::Callbacks callbacks;
  callbacks.on_start = catch_interrupts;
  callbacks.on_progress = [this](const TargetReport& target, const Results& results) {
    show_progress(results.elapsed, Seconds(30), [&] {
      return fmt::format("{}, {} on {}", counted(results.counts().total(), "case"),
                         counted(std::ssize(results.findings), "finding"), target.target.text);
    });
  };
  callbacks.on_model_progress = [this, start = Clock::now()](const std::string& step) {
    show_progress(Clock::now() - start, Seconds(10), [&] { return step; });
  };
  callbacks.on_finding = [this, announces_findings](const TargetReport& target,
                                                    const Results& results) {
    const Finding& finding = results.findings.back();
    if (!announces_findings || finding.outcome > Outcome::kImprecise) return;
    erase_progress();
    fmt::print(
        stderr, "{}",
        printable_line(fmt::format("{} after {:.0f} s: {}: {}", name_of(finding.outcome),
                                   finding.sighting.diagnosed_after.count(), finding.trial.family(),
                                   cause_text(finding, target.target))));
  };
  callbacks.on_target_done = [this] {
    erase_progress();
    last_progress_ = {};
  };
  callbacks.on_results = [this](const RunReport& run) { show_text(view_of(run).text); };
  callbacks.on_bench_run = [this](const BenchRun& run) { show_text(bench_run_text(run)); };
  callbacks.on_comparison = [this](const BenchComparison& comparison) {
    show_text(latest_text(comparison));
    std::fflush(stdout);
  };
  return callbacks;
}

int Console::finish(const RunReport& run) const {
  View view = view_of(run);
  view.text.clear();  // on_results has printed it
  show(view);
  return run.interrupted ? kExitInterrupted : run.passed() ? 0 : kExitFaults;
}

void Console::show(const View& view) const {
  fmt::print("{}", json ? view.json : view.text);
  if (!view.conclusion.empty()) fmt::print(json ? stderr : stdout, "{}\n", view.conclusion);
  if (!text_file.empty())
    write_file(text_file, unprinted_text_ + view.text +
                              (view.conclusion.empty() ? "" : view.conclusion + "\n"));
}

void Console::show_text(const std::string& text) const {
  if (!json) fmt::print("{}", text);
  if (!text_file.empty()) unprinted_text_ += text;
}

void Console::show_progress(Seconds elapsed, Seconds between_lines,
                            const std::function<std::string()>& text) {
  const bool on_terminal = stderr_is_terminal();
  if (elapsed - last_progress_ < (on_terminal ? Seconds(0.1) : between_lines)) return;
  last_progress_ = elapsed;
  const std::string line = printable(fmt::format("{:.0f} s, {}", elapsed.count(), text()));
  erase_progress();
  fmt::print(stderr, "{}", on_terminal ? line.substr(0, kWidestProgress) : line + "\n");
  has_progress_line_ = on_terminal;
}

void Console::erase_progress() {
  if (std::exchange(has_progress_line_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace opdiff
