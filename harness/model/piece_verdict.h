#pragma once

#include "harness/judge/target_session.h"
#include "harness/model/layer_error.h"
#include "harness/model/values.h"

// Judges a user's model, or a piece of it, against the reference.
namespace opdiff {

// Empty if the reference cannot compute the case. `done` is a run of the case that need not be made
// again.
std::optional<Trial> judge_if_able(const Case& test, const TargetSession& target_session,
                                   const Execution* done = nullptr);

struct PieceVerdict {
  std::optional<Trial> trial;      // kept only if the piece shows a problem
  std::optional<Outcome> outcome;  // unset if it could not be judged
  std::string note;                // why it is not verified
  LayerErrors errors{};            // only if the piece shows no problem
};

// If the target does not run the piece, that is a problem only with `failure_is_problem`. Otherwise
// it is a note, since cutting the piece out of its model may have caused it.
PieceVerdict verdict_on_piece(const Case& piece, const Values& values,
                              const TargetSession& target_session, bool failure_is_problem);

}  // namespace opdiff
