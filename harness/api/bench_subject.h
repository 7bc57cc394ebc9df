#pragma once

#include "bench/live.h"
#include "harness/api/bench.h"
#include "harness/judge/trial.h"
#include "targets/formats/model_source.h"
#include "targets/setup/prepared_target.h"
#include "targets/setup/target_name.h"

namespace opdiff::api {

struct BenchCase {
  std::string name;
  Case test;
  std::optional<Trial> trial{};                 // absent where the reference cannot compute it
  std::shared_ptr<const ModelSource> source{};  // of a model file
};

// A target, with the user's cases in a format that it reads.
class BenchSubject {
 public:
  BenchSubject(const std::string& target, const Strings& cases, const BenchOptions& options);

  [[nodiscard]] const TargetName& target() const { return target_; }
  [[nodiscard]] const std::string& version() const { return version_; }
  [[nodiscard]] const std::vector<BenchCase>& cases() const { return cases_; }
  // Starts the backend, and judges each case. The measurements have no times yet.
  std::vector<Measurement> judge();
  // Only starts it. That is enough for a control, whose results do not matter.
  std::unique_ptr<Target> start();
  // Case `k`, ready to be timed. The backend must have been started.
  [[nodiscard]] TimedSide side(size_t k) const;
  // Times the layers of case `k` alone, in turns with those of `other` if that is given. Empty for
  // a case line, and for a model of one layer.
  [[nodiscard]] std::vector<LayerTime> time_layers(size_t k, const BenchSubject* other) const;

 private:
  void judge_nodes(const BenchCase& model, Measurement& measurement) const;

  TargetName target_;
  Seconds timeout_;
  std::vector<BenchCase> cases_;
  std::optional<PreparedTarget> prepared_;
  std::string version_;
};

// Times fresh pairs of processes on case `k`. The subjects must outlive it.
PairTimer pair_timer(const BenchSubject& before, const BenchSubject& after, size_t k);
// If case `k` is a model whose median is worse, times its layers on both sides.
void add_layer_times(Contrast& contrast, const BenchSubject& before, const BenchSubject& after,
                     size_t k);

// The case lines that are timed if the user gives none.
Strings default_suite(Format format);

// Replaces the measurement with one that has the failure's outcome, and no times.
void flag(Measurement& measurement, const Failure& failure);

}  // namespace opdiff::api
