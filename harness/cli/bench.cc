#include "harness/cli/bench.h"

#include "harness/report/bench_views.h"
#include "harness/report/terminal.h"

namespace opdiff {
namespace {

constexpr int kBenchJsonVersion = 1;

double parse_percentage(std::string_view option, std::string_view text) {
  return within(std::string(option), [&] {
    const float percent = parse_float(text.ends_with('%') ? text.substr(0, text.size() - 1) : text);
    OPDIFF_REQUIRE(percent >= 0 && percent <= 1000,
                   "it must be a percentage from 0 to 1000, but is {}", text);
    return percent / 100.0;
  });
}

}  // namespace

Criteria criteria_for(const BenchOptions& options, size_t family) {
  return {parse_percentage("--threshold", options.threshold), std::max(1, static_cast<int>(family)),
          parse_percentage("--drift", options.drift)};
}

void print_bench_result(const BenchOptions& options, const Json& json, const std::string& summary) {
  Json whole{{"format", "opdiff-bench"}, {"version", kBenchJsonVersion}};
  whole.update(json);
  if (options.json) fmt::print("{}", json_text(whole));
  fmt::print(options.json ? stderr : stdout, "{}\n", printable(summary));
}

ContrastPrinter::ContrastPrinter(const BenchOptions& options, const std::string& old_title,
                                 const std::string& new_title)
    : options_(options),
      json_{{"old", old_title},
            {"new", new_title},
            {"threshold", criteria_for(options, 1).threshold},
            {"results", Json::array()},
            {"left_out", Json::array()}} {
  if (!options.json)
    fmt::print("{}\n", printable(fmt::format("== From {} to {}", old_title, new_title)));
}

void ContrastPrinter::add(const Contrast& contrast) {
  json_["results"].push_back(contrast_json(contrast));
  compared_ += contrast.ratios.empty() ? 0 : 1;
  unverified_ += contrast.before.is_unverified() || contrast.after.is_unverified() ? 1 : 0;
  regressions_ += contrast.regressed() ? 1 : 0;
  const auto steady = contrast.ratios.find(Metric::kMedian);
  unclear_ += steady != contrast.ratios.end() && steady->second.change == Change::kUnclear ? 1 : 0;
  if (!options_.json) fmt::print("{}", contrast_text(contrast));
  std::fflush(stdout);
}

void ContrastPrinter::leave_out(const std::string& name, const std::string& reason) {
  json_["left_out"].push_back({{"case", name}, {"reason", reason}});
  if (!options_.json) fmt::print("{}\n    {}\n", printable(name), printable(reason));
}

int ContrastPrinter::finish() {
  json_["regressions"] = regressions_;
  std::string verdict =
      regressions_ > 0 ? fmt::format("Failed: {} regressed.", counted(regressions_, "case"))
      : compared_ == 0 ? "Failed: no case could be compared."
      : unverified_ > 0
          ? fmt::format(
                "Incomplete: no regression is shown, but the results of {} are not verified.",
                counted(unverified_, "case"))
          : "Passed: no regression is shown.";
  if (unclear_ > 0)
    verdict += fmt::format(" In {}, noise could hide one of the threshold's size in the median.",
                           counted(unclear_, "case"));
  print_bench_result(options_, json_, verdict);
  return regressions_ > 0 || compared_ == 0 ? kExitFaults : 0;
}

}  // namespace opdiff
