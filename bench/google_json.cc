#include "bench/google_json.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "reference_ops/core/error.h"

namespace opdiff {
namespace {

using GoogleJson = nlohmann::ordered_json;

constexpr int kGoogleJsonVersion = 1;  // of the fields that begin with opdiff_

std::string counter_name(Metric metric) {
  return fmt::format("opdiff_{}_{}", name_of(metric),
                     metric == Metric::kMemory ? "bytes" : "seconds");
}

std::string ratio_counter_name(Metric metric) {
  return fmt::format("opdiff_{}_to_control", name_of(metric));
}

void add_repetitions(const Measurement& measurement, size_t run, GoogleJson& entries) {
  GoogleJson entry{{"name", measurement.name},
                   {"run_name", measurement.name},
                   {"run_type", "iteration"},
                   {"repetitions", measurement.processes.size()},
                   {"threads", 1},
                   {"iterations", 1},
                   {"real_time", 0},
                   {"cpu_time", 0},
                   {"time_unit", "ns"},
                   {"opdiff_run", run},
                   {"opdiff_outcome", measurement.outcome}};
  if (measurement.is_flagged() || measurement.processes.empty()) {
    entry.update({{"error_occurred", true}, {"error_message", measurement.note}});
    entries.push_back(entry);
    return;
  }
  if (!measurement.note.empty()) entry["label"] = measurement.note;
  if (!measurement.control.empty()) entry["opdiff_control"] = measurement.control;
  for (size_t k = 0; k < measurement.processes.size(); ++k) {
    entry["repetition_index"] = k;
    for (const auto& [metric, value] : measurement.processes[k]) {
      if (metric == Metric::kMedian) entry["real_time"] = entry["cpu_time"] = value * 1e9;
      entry[counter_name(metric)] = value;
    }
    if (k < measurement.to_control.size()) {
      for (const auto& [metric, value] : measurement.to_control[k])
        entry[ratio_counter_name(metric)] = value;
    }
    entries.push_back(entry);
  }
}

Figures figures_of_entry(const GoogleJson& entry) {
  static const std::map<std::string, double> units{
      {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  const std::string unit = entry.value("time_unit", "ns");
  OPDIFF_REQUIRE(units.contains(unit), "time_unit must be ns, us, ms or s, but is '{}'", unit);
  Figures figures{{Metric::kMedian, entry.at("real_time").get<double>() * units.at(unit)}};
  for (const Metric metric : kMetrics) {
    if (entry.contains(counter_name(metric)))
      figures[metric] = entry[counter_name(metric)].get<double>();
  }
  for (const auto& [metric, value] : figures)
    OPDIFF_REQUIRE(value >= 0, "its {} must not be negative, but is {}", name_of(metric), value);
  // A loop that the compiler removed takes no time, and has no ratio.
  std::erase_if(figures, [](const auto& figure) { return figure.second == 0; });
  return figures;
}

void add_ratios(const GoogleJson& entry, Measurement& measurement) {
  if (!entry.contains("opdiff_control")) return;
  measurement.control = entry["opdiff_control"].get<std::string>();
  Figures& ratios = measurement.to_control.emplace_back();
  for (const Metric metric : kMetrics) {
    const double ratio = entry.value(ratio_counter_name(metric), 0.0);
    if (ratio > 0) ratios[metric] = ratio;
  }
}

void add_entry(const GoogleJson& entry, BenchRun& run) {
  const bool is_aggregate = entry.value("run_type", "iteration") == "aggregate";
  if (is_aggregate && entry.value("aggregate_name", "") != "median") return;
  const std::string name = entry.value("run_name", entry.at("name").get<std::string>());
  auto known = std::ranges::find(run.measurements, name, &Measurement::name);
  // A median stands in only where the repetitions were left out.
  if (is_aggregate && known != run.measurements.end()) return;
  if (known == run.measurements.end())
    known = run.measurements.insert(
        known,
        {name, entry.value("opdiff_outcome", std::string(kUnjudged)), entry.value("label", "")});
  if (entry.value("error_occurred", false) || entry.value("skipped", false)) {
    known->outcome = entry.value("opdiff_outcome", "refused");
    known->note = entry.value("error_message", entry.value("skip_message", ""));
  } else {
    known->processes.push_back(
        within("benchmark " + name, [&] { return figures_of_entry(entry); }));
    add_ratios(entry, *known);
  }
}

}  // namespace

std::string to_google_json(const std::vector<BenchRun>& runs) {
  const BenchRun& last = runs.back();
  GoogleJson entries = GoogleJson::array();
  for (size_t run = 0; run < runs.size(); ++run) {
    for (const Measurement& measurement : runs[run].measurements)
      add_repetitions(measurement, run, entries);
  }
  const GoogleJson context{{"date", last.time},
                           {"host_name", last.machine.substr(0, last.machine.find(','))},
                           {"executable", "opdiff"},
                           {"opdiff_version", kGoogleJsonVersion},
                           {"opdiff_machine", last.machine},
                           {"opdiff_target", last.target},
                           {"opdiff_backend_version", last.version},
                           {"opdiff_label", last.label}};
  return GoogleJson{{"context", context}, {"benchmarks", entries}}.dump(
             2, ' ', false, GoogleJson::error_handler_t::replace) +
         "\n";
}

std::vector<BenchRun> from_google_json(const std::string& text) {
  // Google Benchmark writes these, which JSON lacks, for some counters.
  std::string valid = text;
  for (const std::string word : {"NaN", "-NaN", "Infinity", "-Infinity"})
    boost::replace_all(valid, "\": " + word, "\": null");
  try {
    const GoogleJson file = GoogleJson::parse(valid);
    const GoogleJson context = file.value("context", GoogleJson::object());
    OPDIFF_REQUIRE(context.value("opdiff_version", 1) <= kGoogleJsonVersion,
                   "a later opdiff wrote it");
    const std::string host = context.contains("host_name")
                                 ? fmt::format("{}, {} CPUs", context.value("host_name", ""),
                                               context.value("num_cpus", 0))
                                 : "";
    const std::string program = context.value("executable", "");
    const BenchRun blank{
        context.value("opdiff_machine", host),
        context.value("opdiff_target", program.substr(program.find_last_of("/\\") + 1)),
        context.value("opdiff_backend_version", ""), context.value("opdiff_label", ""),
        context.value("date", "")};
    std::map<int64_t, BenchRun> numbered;
    for (const GoogleJson& entry : file.at("benchmarks"))
      add_entry(entry, numbered.try_emplace(entry.value("opdiff_run", 0), blank).first->second);
    std::vector<BenchRun> runs;
    for (auto& entry : numbered) runs.push_back(std::move(entry.second));
    OPDIFF_REQUIRE(!runs.empty() && !runs[0].measurements.empty(), "it holds no benchmark");
    return runs;
  } catch (const GoogleJson::exception& error) {
    fail("it is not Google Benchmark's JSON: {}", error.what());
  }
}

}  // namespace opdiff
