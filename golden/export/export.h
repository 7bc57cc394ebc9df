#pragma once

#include "reference_ops/numerics/bound.h"
#include "targets/case.h"
#include "targets/platform/files.h"

namespace opdiff {

// A golden case for use without opdiff. Its bounds follow from the inputs alone, since they cannot
// restart from a backend's own state at each time step.
struct ExportedCase {
  std::string name;
  std::string source;
  Case test;
  std::vector<Tensors> expected;
  std::vector<Bounds> bounds;

  [[nodiscard]] std::string identifier() const;  // the name, with underscores
};

// Each makes a folder of the case's name in `folder`.
void export_test_layout(const Path& folder, const ExportedCase& exported);
void export_arrays(const Path& folder, const ExportedCase& exported, bool as_npy);

// One C header with models, inputs and limits.
class CHeader {
 public:
  // False if the header cannot hold the limits of the case's types.
  bool add(const ExportedCase& exported);
  [[nodiscard]] std::string text() const;

 private:
  std::string body_;
  Strings cases_;
};

}  // namespace opdiff
