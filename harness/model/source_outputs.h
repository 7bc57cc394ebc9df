#pragma once

#include "harness/judge/target_session.h"
#include "harness/model/values.h"

// Judges the exporter. The reference says what a file means, so an output of the source framework
// that differs from the reference's shows that the file is not the source model.
namespace opdiff {

// What became of one output of the source framework, in the call where it fares worst.
struct SourceOutput {
  // The best comes first. Those between kAgreesWithHost and kDiffers settle nothing.
  enum class Result {
    kAgrees,
    kAgreesWithHost,    // the reference cannot compute the file
    kReducedPrecision,  // the file is quantised, or has 16-bit weights
    kSensitive,         // rounding errors alone can move the output as far
    kDisputed,          // the target agrees with it, under another reading of the specification
    kDiffersFromHost,
    kNotComputed,
    kDiffers,
  };

  std::string name;
  Result result = Result::kAgrees;
  std::string difference{};             // of the file's output from it, as OutputDifference says it
  std::optional<bool> target_agrees{};  // with the framework; unset if the target gave no output

  [[nodiscard]] bool agrees() const { return result <= Result::kAgreesWithHost; }
};

struct SourceJob {
  const Case& model;                    // as the target and the host get it
  std::function<Graph()> read_graph;    // for the reference; it may throw an Error
  std::map<size_t, Tensors> expected;   // by the output's place, with a value for each call
  const TargetSession& target_session;  // its tolerance, if any, holds for the framework too
  Runner host;
  bool target_runs = true;
  bool has_disputed_finding = false;
};

std::vector<SourceOutput> compare_with_source(const SourceJob& job);

}  // namespace opdiff
