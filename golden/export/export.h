#pragma once

#include "golden/export/layers.h"
#include "reference_ops/numerics/bound.h"
#include "targets/case.h"
#include "targets/platform/files.h"

namespace opdiff {

// Some tensors of each call, and what a backend may return for them.
struct Expectation {
  std::vector<Tensors> values{};
  std::vector<Bounds> bounds{};
};

// A golden case for use without opdiff. Its bounds follow from the inputs alone, since they cannot
// restart from a backend's own state at each time step.
struct ExportedCase {
  std::string name;
  std::string source;
  Case test;
  Expectation outputs;
  std::vector<Layer> layers{};  // empty unless they were asked for
  Expectation of_layers{};

  [[nodiscard]] std::string identifier() const;  // the name, with underscores
};

// Each makes a folder of the case's name in `folder`.
void export_test_layout(const Path& folder, const ExportedCase& exported);
void export_arrays(const Path& folder, const ExportedCase& exported, bool as_npy);

// One C header with models, inputs and limits.
class CHeader {
 public:
  explicit CHeader(bool has_layers) : has_layers_(has_layers) {}

  // False if the header cannot hold the limits of the outputs' types. It leaves out a layer with
  // such limits.
  bool add(const ExportedCase& exported);
  [[nodiscard]] std::string text() const;

 private:
  // Defines the tensor's arrays, and returns its initialiser. An input has no `bound`.
  std::string add_tensor(const std::string& identifier, std::string_view name, const Tensor& tensor,
                         const Bound* bound);
  void add_layers(const std::string& prefix, const ExportedCase& exported);

  bool has_layers_;
  std::string body_;
  Strings cases_;
  Strings layers_;
};

}  // namespace opdiff
