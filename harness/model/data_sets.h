#pragma once

#include "harness/judge/target_session.h"
#include "harness/model/exporter_check.h"
#include "targets/formats/model_source.h"

// Runs a user's model on many sets of inputs, and compares its outputs with the reference's. That
// is much quicker than judging its layers, so it picks the sets on which those are judged.
namespace opdiff {

// Layers are judged on at most this many data sets, and this many are in memory at once.
constexpr size_t kDataSetsAtOnce = 8;

// The inputs of one call are a data set. Each is read only when it is needed.
struct DataSets {
  Strings names;  // "cat.npz", "time=7"
  std::function<NamedTensors(size_t)> inputs;
  // The source framework's outputs, by name. It is unset if the user gave none.
  std::function<NamedTensors(size_t)> expected{};
  bool are_one_sequence = false;  // of calls on one loaded model, so they are never taken apart
};

// How often the target puts the same class first as the other party does.
struct TopClassCount {
  std::string output;
  int64_t axis = 0;
  int64_t rows = 0;  // lists of scores
  int64_t agreeing = 0;
};

struct DataSetResults {
  struct Worst {
    std::string data_set;
    std::string output;
    double relative_rms;
    std::string difference;  // as OutputDifference words it
  };

  int64_t count = 0;
  int64_t ran = 0;        // on the target
  int64_t compared = 0;   // of those
  int64_t close = 0;      // of those: within rounding, or a quantised model's usual noise
  int64_t unsettled = 0;  // not judged by layer, and not shown to be close either
  bool is_quantized = false;
  bool uses_host = false;  // in place of the reference, which cannot compute the model
  bool is_out_of_time = false;
  std::string failed_on{};       // the data set at which the target failed, and was stopped
  std::optional<Worst> worst{};  // unset if all outputs are equal
  std::optional<TopClassCount> top_class{};
  std::optional<TopClassCount> top_class_of_framework{};
  std::vector<size_t> chosen{};  // the sets to judge by layer, in the order of their calls
  Strings chosen_names{};
  std::optional<ExporterCheck> exporter{};
};

// It takes at most half of the session's time. `is_cut_out` is as in CheckJob.
DataSetResults run_data_sets(const ModelSource& source, const DataSets& sets,
                             const TargetSession& target_session, const Runner& host,
                             bool is_cut_out);

}  // namespace opdiff
