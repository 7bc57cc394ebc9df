#pragma once

#include "harness/judge/trial.h"

namespace opdiff {

// What wrong outputs look like. It describes a fault that no hypothesis explains.
struct Symptom {
  // Stores keep these by their numbers, so a new one goes at the end of its group.
  enum class Kind {
    // The count, type or shape of the outputs.
    kOutputCount,
    kType,
    kRank,
    kMissingElements,
    kExtraElements,
    kLengths,
    // A pattern that all wrong values follow.
    kNanPayload,
    kZeroSign,
    kFlushedSubnormals,
    kSpecialValues,  // a mixture of the three above
    kBecomesFinite,
    kNan,
    kOverflow,
    kNegativesZeroed,
    kZeros,
    kNotZero,
    kTruncatedTo32Bits,
    kRoundedThroughFloat32,
    kWrapsRound,
    kSaturates,  // at the magnitude `number`
    kScaled,     // by the factor `number`
    kOffset,     // by `number`
    kImaginaryLost,
    // Those that many different faults have.
    kMisplaced = 100,
    kOffByOne,
    kSmallError,  // of up to `number`
    kReordered,
    kFromIndex,  // `number` of `axis`
    kAtEnd,      // of `axis`
    kAtEdges,
    kWrongValues,
    kNanInWiderLayer,
    kLargeIntegers,
    kLaterCalls,
  };

  Kind kind;
  std::string output{};  // the name of the first wrong one
  double number = 0;
  ElementType type = ElementType::kFloat32;  // that the output has, for kType
  std::string axis{};                        // by the name of its size, such as "hidden"

  // Whether few faults have it.
  [[nodiscard]] bool is_specific() const { return kind < Kind::kMisplaced; }
};

// A symptom that all of `trials` share, and that rounding errors do not cause.
std::optional<Symptom> specific_symptom(const Trials& trials);
// The best description of trials that have no specific symptom.
Symptom plain_symptom(const Trials& trials);

// The best description of a fault. `core` is the shrunk case with its reseeded copies, and
// `witnesses` are other cases that show it.
Symptom symptom_of(const Trials& core, const Trials& witnesses);

// Whether the target gives NaN where the reference gives a number.
bool makes_nan(const Trial& trial);

// The largest finite distance of a wrong value from the reference's.
double largest_error(const Trials& trials);

}  // namespace opdiff
