#include "reference_ops/schema/operand_roles.h"

#include <map>
#include <sstream>

#include "reference_ops/core/wiring.h"

namespace opdiff {
namespace {

// One letter for each input, in the order of OperandRole. The last one stands for all that follow.
constexpr std::string_view kRoleLetters = "mtcusiqeazd";

struct RolesOfOperators {
  std::string_view letters;
  std::string_view operators;
};

constexpr std::array<RolesOfOperators, 24> kOperandRoles{{
    {"m",
     "Identity Flatten Concat Min Max Cast CastLike DepthToSpace SpaceToDepth tfl.CAST "
     "tfl.CONCATENATION tfl.PACK tfl.UNPACK tfl.SQUEEZE tfl.MINIMUM tfl.MAXIMUM"},
    {"ms",
     "Reshape Expand Tile Slice Squeeze Unsqueeze Split Transpose Trilu ReverseSequence "
     "CenterCropPad ReduceMax ReduceMin TopK SplitToSequence tfl.RESHAPE tfl.BROADCAST_TO tfl.TILE "
     "tfl.SLICE tfl.STRIDED_SLICE tfl.EXPAND_DIMS tfl.SPLIT_V tfl.TRANSPOSE tfl.REVERSE_V2 "
     "tfl.REVERSE_SEQUENCE tfl.PAD tfl.MIRROR_PAD tfl.SPACE_TO_BATCH_ND tfl.BATCH_TO_SPACE_ND "
     "tfl.REDUCE_MAX tfl.REDUCE_MIN tfl.TOPK_V2"},
    {"msms", "Pad tfl.PADV2"},
    {"sm", "tfl.SPLIT tfl.FILL"},
    {"cm", "Where tfl.SELECT tfl.SELECT_V2"},
    {"ds",
     "Resize Upsample ReduceSum ReduceMean ReduceProd ReduceL1 ReduceL2 ReduceLogSum "
     "ReduceLogSumExp ReduceSumSquare CumSum CumProd Col2Im DFT AffineGrid Dropout "
     "tfl.RESIZE_BILINEAR tfl.RESIZE_NEAREST_NEIGHBOR tfl.SUM tfl.MEAN tfl.REDUCE_PROD "
     "tfl.REDUCE_ANY tfl.REDUCE_ALL tfl.CUMSUM tfl.ARG_MAX tfl.ARG_MIN tfl.RFFT2D"},
    {"dds", "NonMaxSuppression tfl.NON_MAX_SUPPRESSION_V4 tfl.NON_MAX_SUPPRESSION_V5"},
    {"dsds", "STFT"},
    {"ddddsd", "LSTM GRU RNN"},
    {"sd", "tfl.TRANSPOSE_CONV tfl.CONV_3D_TRANSPOSE"},
    {"s",
     "ConstantOfShape Range HannWindow HammingWindow BlackmanWindow MelWeightMatrix tfl.RANGE "
     "tfl.BROADCAST_ARGS"},
    {"mim",
     "Gather GatherElements GatherND Scatter ScatterElements ScatterND SequenceAt tfl.GATHER "
     "tfl.GATHER_ND"},
    {"im", "tfl.EMBEDDING_LOOKUP"},
    {"ism", "OneHot tfl.ONE_HOT"},
    {"ims", "tfl.SCATTER_ND"},
    {"dis", "MaxUnpool tfl.SEGMENT_SUM"},
    {"ddi", "RoiAlign"},
    {"t",
     "Add Sub Mul Neg Abs Floor Ceil Round Clip tfl.ADD tfl.SUB tfl.MUL tfl.NEG tfl.FLOOR "
     "tfl.CEIL"},
    {"mq", "Div Mod tfl.DIV tfl.FLOOR_DIV tfl.FLOOR_MOD"},
    {"te", "Pow BitShift tfl.POW"},
    {"c",
     "Equal Less LessOrEqual Greater GreaterOrEqual And Or Xor Not Sign ArgMax ArgMin tfl.EQUAL "
     "tfl.NOT_EQUAL tfl.LESS tfl.LESS_EQUAL tfl.GREATER tfl.GREATER_EQUAL"},
    {"u", "Shape Size tfl.SHAPE tfl.RANK"},
    {"daz", "QuantizeLinear DequantizeLinear"},
    {"dazdazazd", "QLinearConv QLinearMatMul"},
}};

const std::map<std::string, std::string_view>& letters_by_operator() {
  static const auto all = [] {
    std::map<std::string, std::string_view> letters{{"MatMulInteger", "ddz"},
                                                    {"ConvInteger", "ddz"}};
    for (const RolesOfOperators& row : kOperandRoles) {
      std::istringstream names{std::string(row.operators)};
      for (std::string name; names >> name;) letters.emplace(name, row.letters);
    }
    return letters;
  }();
  return all;
}

}  // namespace

OperandRole role_of(const Node& node, size_t slot) {
  const size_t conditions = node.op_type == "Loop"                      ? 2
                            : is_one_of(node.op_type, {"If", "tfl.IF"}) ? 1
                                                                        : 0;
  if (slot < conditions) return OperandRole::kSetting;
  if (!is_standard_operator(node) || has_subgraph(node)) return OperandRole::kUnknown;
  const auto found = letters_by_operator().find(node.op_type);
  if (found == letters_by_operator().end()) return OperandRole::kData;
  const std::string_view letters = found->second;
  return static_cast<OperandRole>(kRoleLetters.find(letters[std::min(slot, letters.size() - 1)]));
}

bool is_standard_operator(const Node& node) {
  return !node.calls_function && without_prefix(node.op_type).find('.') == std::string_view::npos;
}

}  // namespace opdiff
