#pragma once

#include "harness/judge/target_session.h"
#include "harness/model/values.h"

namespace opdiff {

bool is_quantized_model(const Graph& graph);
// The values of the main graph that follow from a random operator.
std::set<std::string> random_values_of(const ModelSource& source);

// How well a run of the unchanged model shows that one output is right. The weakest level is first.
struct OutputSupport {
  enum class Level {
    kNone,
    kNotComparable,  // it is random or no tensor, and no fault is suspected
    kCompared,       // near the host's, but not near enough to show that each node is right
    kRepeated,       // within rounding of what its nodes give in pieces; there was no host
    kAgrees,         // within rounding of the host's
    kVerified,       // inside the reference's bound
  };
  Level level = Level::kVerified;
  std::string reason{};  // why it is below kRepeated
  std::string detail{};  // the rest of that sentence, for a note
};

// The untouched model on the target and, where needed, on the host.
class WholeRun {
 public:
  // `values` are those of the first call. Throws if the inputs do not suit the model.
  WholeRun(Case whole, Values& values, const TargetSession& target_session);

  // Decides how well each output is supported. The host runs only if some output is not `verified`.
  void compare_outputs(const std::vector<bool>& verified, Values& values);

  [[nodiscard]] const Case& model() const { return model_; }
  [[nodiscard]] const Execution& execution() const { return execution_; }
  // Against the reference, if that has every operator and the model is small.
  [[nodiscard]] const std::optional<Trial>& trial() const { return trial_; }
  // Set if an output has the wrong count, type or shape, or is not finite where the host's is.
  [[nodiscard]] const std::optional<Trial>& against_host() const { return against_host_; }
  // One for each output.
  [[nodiscard]] const std::vector<OutputSupport>& support() const { return support_; }
  [[nodiscard]] Strings notes() const;
  // Whether the host ran the model, and the values of some output are clearly not the host's.
  [[nodiscard]] bool differs_from_host() const { return differs_from_host_; }

 private:
  [[nodiscard]] Tensor expected_output(size_t output, const Tensor& actual,
                                       const Tensor* on_host) const;
  OutputSupport support_of(size_t output, const Tensor& actual, const Tensor* other, bool is_host);

  Case model_;
  const TargetSession& target_session_;
  Execution execution_;
  std::optional<Trial> trial_;
  std::optional<Trial> against_host_;
  std::vector<OutputSupport> support_;
  std::set<std::string> random_values_;
  std::set<std::string> values_of_varying_shape_;
  bool is_quantized_ = false;
  bool differs_from_host_ = false;
};

}  // namespace opdiff
