#include "reference_ops/ops/unimplemented.h"

#include <array>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

// The letter of each OperandRole, in the order of that enum.
constexpr std::string_view kRoleLetters = "mtcusiqeazd";

struct RolesOfOperators {
  std::string_view letters;  // one for each input; the last also stands for all that follow
  std::string_view operators;
};

constexpr std::array<RolesOfOperators, 11> kOperandRoles{{
    {"ms", "SplitToSequence tfl.REVERSE_SEQUENCE tfl.TOPK_V2"},
    {"ds", "tfl.RFFT2D"},
    {"dds", "tfl.NON_MAX_SUPPRESSION_V4 tfl.NON_MAX_SUPPRESSION_V5"},
    {"sd", "tfl.CONV_3D_TRANSPOSE"},
    {"s", "tfl.RANGE tfl.BROADCAST_ARGS"},
    {"mim", "SequenceAt"},
    {"im", "tfl.EMBEDDING_LOOKUP"},
    {"ism", "tfl.ONE_HOT"},
    {"ims", "tfl.SCATTER_ND"},
    {"dis", "tfl.SEGMENT_SUM"},
    {"u", "tfl.RANK"},
}};

}  // namespace

OperandRole unimplemented_role(std::string_view op_type, size_t slot) {
  static const auto by_operator = [] {
    std::map<std::string, std::string_view, std::less<>> all;
    for (const RolesOfOperators& row : kOperandRoles) {
      for (const std::string& name : split(row.operators, ' ')) all.emplace(name, row.letters);
    }
    return all;
  }();
  const auto found = by_operator.find(op_type);
  if (found == by_operator.end()) return OperandRole::kData;
  const std::string_view letters = found->second;
  return static_cast<OperandRole>(kRoleLetters.find(letters[std::min(slot, letters.size() - 1)]));
}

bool is_nondeterministic(const Node& node) {
  return node.op_type.starts_with("Random") || node.op_type.starts_with("tfl.RANDOM") ||
         is_one_of(node.op_type, {"Bernoulli", "Multinomial", "tfl.MULTINOMIAL"});
}

}  // namespace opdiff
