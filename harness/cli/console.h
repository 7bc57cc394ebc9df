#pragma once

#include "harness/api/options.h"
#include "harness/report/text.h"
#include "targets/platform/duration.h"

namespace opdiff {

constexpr int kExitFaults = 1;
constexpr int kExitBadUsage = 2;
constexpr int kExitInterrupted = 130;

// Prints results on stdout, and progress and notes on stderr.
class Console {
 public:
  Console() = default;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { erase_progress(); }

  // They catch interrupts once backends start, and print each part of a result as it arrives.
  // `announces_findings` also prints each new fault at once, for campaigns that take long.
  [[nodiscard]] api::Callbacks callbacks(bool announces_findings = false);

  // Each prints the result, and returns the exit status.
  template <class Result>
  [[nodiscard]] int finish(const Result& result) const {
    show(view_of(result));
    if constexpr (requires { result.passed(); }) return result.passed() ? 0 : kExitFaults;
    return 0;
  }
  [[nodiscard]] int finish(const RunReport& run) const;

  bool json = false;
  std::string text_file;  // where the text goes while stdout has the JSON; empty: nowhere

 private:
  void show(const View& view) const;
  void show_text(const std::string& text) const;
  // On a terminal, one line rewrites itself. A pipe gets a plain line now and then.
  void show_progress(Seconds elapsed, Seconds between_lines,
                     const std::function<std::string()>& text);
  void erase_progress();

  mutable std::string unprinted_text_;
  bool has_progress_line_ = false;
  Seconds last_progress_{};
};

}  // namespace opdiff
