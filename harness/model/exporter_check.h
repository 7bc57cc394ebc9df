#pragma once

#include <functional>
#include <set>

#include "harness/judge/comparison.h"

// Tells whether a model file computes what its source framework did. The reference runs the file,
// so a backend's fault is never held against the exporter.
namespace opdiff {

// What is known of the exporter or of the backend. The best comes first.
enum class PartyVerdict { kRight, kUnknown, kWrong };

// One output of one data set.
struct ExpectedOutput {
  const Graph& graph;
  const Port& port;
  std::string data_set;     // empty if there is only one
  const Tensor& expected;   // by the framework
  const Tensor* reference;  // null if nothing could compute the model
  // The same output from the target and the host, as far as they run the model.
  std::function<Tensors()> of_backends;
  std::optional<Tolerance> tolerance;
  bool is_by_host;  // `reference` is really the host's
  bool is_random;
};

struct ExporterCheck {
  // The largest difference among those with the gravest verdict.
  struct Difference {
    std::string data_set;
    std::string output;
    double relative_rms;
    std::string text;  // as OutputDifference words it
    // The element that differs most. `index` is empty if the forms differ.
    std::optional<Ints> index{};
    Tensor of_file{};
    Tensor of_framework{};
  };

  void add(const ExpectedOutput& output);
  // Withholds "right" for this reason.
  void doubt(std::string why);

  PartyVerdict verdict = PartyVerdict::kRight;
  std::string reason{};               // why it is unknown
  std::optional<Difference> worst{};  // unset if all outputs are equal
  std::set<std::string> outputs{};    // the titles of those that were given
  int64_t wrong_data_sets = 0;
  std::optional<std::string> last_wrong_data_set{};
  bool uses_host = false;
  bool is_quantized = false;
};

}  // namespace opdiff
