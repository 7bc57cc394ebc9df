#include "reference_ops/ops/properties.h"

#include "reference_ops/core/collections.h"

namespace opdiff {

bool has_property(const Node& node, OpProperty property) {
  const std::string_view op = node.op_type;
  switch (property) {
    case OpProperty::kReadsOnlyShape:
      return is_one_of(op, {"Shape", "Size", "tfl.SHAPE"});
    case OpProperty::kRearrangesAxes:
      return is_one_of(op, {"Squeeze", "Unsqueeze", "Reshape", "Transpose", "tfl.SQUEEZE",
                            "tfl.EXPAND_DIMS", "tfl.RESHAPE", "tfl.TRANSPOSE"});
    case OpProperty::kFusesIntoProduct:
      return is_one_of(op, {"DequantizeLinear", "DynamicQuantizeLinear", "Pad", "tfl.PAD"});
    case OpProperty::kScales:
      return is_one_of(op, {"Mul", "Div"});
    case OpProperty::kSelectsByValue:
      return is_one_of(op, {"NonZero", "NonMaxSuppression", "Compress", "Unique", "If", "Loop",
                            "tfl.WHERE", "tfl.UNIQUE", "tfl.IF", "tfl.WHILE"});
    case OpProperty::kQuantizes:
      // Going by parts of the name also finds the quantised operators of vendors' domains.
      return op.find("Quantize") != std::string_view::npos || op.starts_with("QLinear");
    case OpProperty::kHoldsData:
      return is_one_of(op, {"Constant", "StringNormalizer", "TfIdfVectorizer"});
    case OpProperty::kConditional:
      return is_one_of(op, {"If", "tfl.IF"});
    case OpProperty::kRecurrentLoop:
      return op == "tfl.WHILE";
    case OpProperty::kNamesVariable:
      return op == "tfl.VAR_HANDLE";
    case OpProperty::kInitializesVariables:
      return op == "tfl.CALL_ONCE";
  }
  throw std::logic_error("unknown property of an operator");
}

}  // namespace opdiff
