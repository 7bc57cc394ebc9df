#pragma once

#include <deque>

#include "harness/judge/target_session.h"
#include "harness/model/layer_error.h"
#include "harness/model/profile_match.h"
#include "harness/model/values.h"

namespace opdiff {

// Calls of one loaded model on the target, with the end of each segment as a further output. Each
// segment is judged from the target's own inputs to it, so errors do not add up along the model.
class TappedRun {
 public:
  // Null if the model cannot be judged in this way, or the target does not run it with the taps.
  // `untouched` are the outputs of the model as it is. Only a model with a state has several calls.
  static std::unique_ptr<TappedRun> judge(const Values& values, std::span<const NamedTensors> calls,
                                          std::span<const Tensors> untouched,
                                          const TargetSession& target_session, bool measures_errors,
                                          Strings& notes);

  // Whether every segment that holds the node is right.
  [[nodiscard]] bool is_verified(int64_t place) const { return is_verified_[place]; }
  // Null unless a segment ends there, and errors are measured.
  [[nodiscard]] SharedLayerError error_of(int64_t place) const;
  // Whether the output of the untouched model is the same as with taps, to within rounding.
  [[nodiscard]] bool carries_over(size_t output) const;
  [[nodiscard]] bool carries_over() const;  // for every output
  // Whether it carries over, and all the nodes that it follows from are verified.
  [[nodiscard]] bool verifies_output(size_t output) const;
  [[nodiscard]] int64_t random_nodes() const;
  [[nodiscard]] std::vector<IntegerLayer> integer_layers() const;

  // The last nodes of the segments whose results are outside their bounds.
  [[nodiscard]] Ints wrong_segments() const;
  [[nodiscard]] Ints nodes_of(int64_t end) const;
  // The segment as a case, judged by what it gave inside the model.
  [[nodiscard]] Trial trial_of(int64_t end) const;

  // If the taps change an output, they have prevented some fusion. This finds the first segment
  // whose tap does so, by running the model with fewer of them.
  [[nodiscard]] std::optional<int64_t> segment_that_hides_fusion() const;
  // The segment with those that read it, and with `depth` levels of those before it.
  [[nodiscard]] Ints span_around(int64_t end, int depth) const;
  [[nodiscard]] const Ints& ends() const { return ends_; }

 private:
  struct SegmentVerdict {
    Outcome outcome = Outcome::kInconclusive;
    std::map<Profile, int64_t> steps_off{};
    SharedLayerError error{};
  };
  using ValuesOfCalls = std::vector<NamedTensors>;

  TappedRun(const Values& values, std::span<const NamedTensors> calls,
            std::span<const Tensors> untouched, const TargetSession& target_session);

  [[nodiscard]] Strings taps_of(int64_t end) const;
  // The model's outputs and then the taps of the segments from `first` on. Empty if it does not
  // run.
  [[nodiscard]] ValuesOfCalls run_with_taps(size_t first, std::string* why_not = nullptr) const;
  [[nodiscard]] Case piece_of(int64_t end) const;
  [[nodiscard]] std::vector<Tensors> observed(const Case& piece) const;
  [[nodiscard]] SegmentVerdict judge_segment(int64_t end) const;
  void judge_segments();
  void release_taps();
  [[nodiscard]] double largest_change(const ValuesOfCalls& outputs) const;

  const TargetSession& target_session_;
  ValuesOfCalls calls_;
  std::vector<Tensors> untouched_;
  std::deque<Values> taps_of_calls_;
  Values& taps_;  // of the first call
  const Graph& graph_;
  Ints ends_;
  NamedTensors forms_;  // placeholders, as far as they can be inferred before the run
  std::map<int64_t, SegmentVerdict> verdicts_;
  std::vector<bool> is_verified_;
  bool measures_errors_ = false;
};

}  // namespace opdiff
