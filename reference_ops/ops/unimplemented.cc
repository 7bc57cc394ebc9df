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

constexpr std::array<RolesOfOperators, 17> kOperandRoles{{
    {"ms",
     "SplitToSequence tfl.BROADCAST_TO tfl.TILE "
     "tfl.REVERSE_SEQUENCE tfl.PAD tfl.MIRROR_PAD tfl.SPACE_TO_BATCH_ND tfl.BATCH_TO_SPACE_ND "
     "tfl.REDUCE_MAX tfl.REDUCE_MIN tfl.TOPK_V2"},
    {"msms", "tfl.PADV2"},
    {"cm", "tfl.SELECT tfl.SELECT_V2"},
    {"ds",
     "tfl.SUM tfl.MEAN tfl.REDUCE_PROD tfl.REDUCE_ANY "
     "tfl.REDUCE_ALL tfl.CUMSUM tfl.ARG_MAX tfl.ARG_MIN tfl.RFFT2D"},
    {"dds", "tfl.NON_MAX_SUPPRESSION_V4 tfl.NON_MAX_SUPPRESSION_V5"},
    {"sd", "tfl.IF tfl.TRANSPOSE_CONV tfl.CONV_3D_TRANSPOSE"},
    {"s", "tfl.RANGE tfl.BROADCAST_ARGS"},
    {"mim", "SequenceAt tfl.GATHER_ND"},
    {"im", "tfl.EMBEDDING_LOOKUP"},
    {"ism", "tfl.ONE_HOT"},
    {"ims", "tfl.SCATTER_ND"},
    {"dis", "tfl.SEGMENT_SUM"},
    {"t", "tfl.NEG tfl.FLOOR tfl.CEIL"},
    {"mq", "tfl.DIV tfl.FLOOR_DIV tfl.FLOOR_MOD"},
    {"te", "tfl.POW"},
    {"c", "tfl.EQUAL tfl.NOT_EQUAL tfl.LESS_EQUAL tfl.GREATER tfl.GREATER_EQUAL"},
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
