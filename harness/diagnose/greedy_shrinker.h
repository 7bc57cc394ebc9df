#pragma once

#include <cstddef>

namespace opdiff {

// A failing case that offers simpler versions of itself: a case line, or part of a user's model.
class Shrinkable {
 public:
  enum class Step {
    kRejected,         // the candidate does not fail in the same way
    kTaken,            // it does, and is now the current case
    kTakenAndRestart,  // the same, but its own candidates are unlike those before
  };

  virtual ~Shrinkable() = default;
  // Prepares the next pass over the candidates. Returns false if shrinking is over.
  virtual bool begin_pass(bool last_pass_shrank) = 0;
  // How many simpler versions the current case has in this pass.
  [[nodiscard]] virtual size_t candidates() const = 0;
  // Runs one of them.
  virtual Step attempt(size_t candidate) = 0;
};

// Takes each candidate that still fails. After a success the candidates are those of the new case,
// but the position among them is kept: an edit that has just been rejected will most likely be
// rejected again, so it waits for the next pass.
inline void shrink_greedily(Shrinkable& subject) {
  for (bool shrank = true; subject.begin_pass(shrank);) {
    shrank = false;
    for (size_t next = 0; next < subject.candidates();) {
      const Shrinkable::Step step = subject.attempt(next);
      if (step == Shrinkable::Step::kRejected) ++next;
      if (step == Shrinkable::Step::kTakenAndRestart) next = 0;
      shrank = shrank || step != Shrinkable::Step::kRejected;
    }
  }
}

}  // namespace opdiff
