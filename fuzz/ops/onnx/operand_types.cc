#include "fuzz/ops/onnx/operand_types.h"

#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

using enum ElementType;

constexpr int kOldestOpsetOfNodes = 7;

class TypeTable {
 public:
  using Types = std::vector<ElementType>;
  using Rule = std::pair<Types, int>;  // the first opset is the operator's own where this is 0

  void add(const Words& op_types, const std::vector<Rule>& rules) {
    for (const std::string_view op_type : op_types) {
      const int first = std::max(kOldestOpsetOfNodes, operator_named(op_type).since);
      for (const auto& [types, since] : rules) {
        for (const ElementType type : types)
          by_operator[op_type].push_back({type, std::max(first, since)});
      }
    }
  }

  std::map<std::string_view, std::vector<TypeSince>> by_operator;
};

TypeTable make_type_table() {
  using Types = TypeTable::Types;
  const Types floats{kFloat32, kFloat16, kFloat64};
  const Types bfloat{kBfloat16};
  const Types wide{kInt32, kInt64, kUint32, kUint64};
  const Types bytes{kInt8, kUint8};
  const Types shorts{kInt16, kUint16};
  const Types integers{kInt32, kInt64, kUint32, kUint64, kInt8, kUint8, kInt16, kUint16};
  const Types with_sign{kInt32, kInt64, kInt8, kInt16};
  const Types truths{kBool};
  const Types float8{kFloat8E4m3fn, kFloat8E4m3fnuz, kFloat8E5m2, kFloat8E5m2fnuz};
  const Types nibbles{kInt4, kUint4};
  TypeTable table;

  table.add({"Add", "Sub", "Mul", "Div"},
            {{floats, 0}, {wide, 0}, {bfloat, 13}, {bytes, 14}, {shorts, 14}});
  table.add({"Mod", "Abs", "Sign", "ArgMax", "ArgMin"}, {{floats, 0}, {integers, 0}, {bfloat, 13}});
  table.add({"Neg"}, {{floats, 0}, {with_sign, 0}, {bfloat, 13}});
  table.add({"Relu"}, {{floats, 0}, {with_sign, 14}, {bfloat, 13}});
  table.add({"Pow"}, {{floats, 0}, {{kInt32, kInt64}, 12}, {bfloat, 13}});
  table.add({"Sum", "Mean"}, {{floats, 8}, {bfloat, 13}});
  table.add({"Min", "Max"}, {{floats, 8}, {integers, 12}, {bfloat, 13}});
  table.add({"Clip"}, {{floats, 0}, {integers, 12}, {bfloat, 13}});
  table.add({"PRelu"}, {{floats, 0}, {wide, 9}, {bfloat, 16}});
  table.add({"Equal"}, {{floats, 11}, {integers, 11}, {truths, 0}, {bfloat, 13}});
  table.add({"Less", "Greater"}, {{floats, 0}, {integers, 9}, {bfloat, 13}});
  table.add({"LessOrEqual", "GreaterOrEqual"}, {{floats, 0}, {integers, 0}, {bfloat, 16}});
  table.add({"IsNaN"}, {{floats, 0}, {bfloat, 13}});
  table.add({"IsInf"}, {{{kFloat32, kFloat64}, 0}, {{kFloat16, kBfloat16}, 20}});
  table.add({"And", "Or", "Xor", "Not"}, {{truths, 0}});
  table.add({"Where"}, {{floats, 0}, {integers, 0}, {truths, 0}, {bfloat, 16}});
  table.add({"BitShift"}, {{{kUint8, kUint16, kUint32, kUint64}, 0}});
  table.add({"BitwiseAnd", "BitwiseOr", "BitwiseXor", "BitwiseNot"}, {{integers, 0}});
  table.add({"Cast", "CastLike"},
            {{floats, 0}, {integers, 0}, {truths, 0}, {bfloat, 13}, {float8, 19}, {nibbles, 21}});
  table.add({"BitCast"}, {{floats, 0}, {integers, 0}, {bfloat, 0}});

  table.add({"MatMul", "Gemm"}, {{floats, 0}, {wide, 9}, {bfloat, 13}});
  table.add({"Einsum"}, {{floats, 0}, {wide, 0}});
  table.add({"MatMulInteger", "QLinearMatMul"}, {{bytes, 0}});
  table.add({"QuantizeLinear"}, {{{kFloat32}, 0}, {{kFloat16, kBfloat16}, 19}});
  table.add({"DequantizeLinear"},
            {{bytes, 0}, {{kInt32}, 0}, {float8, 19}, {shorts, 21}, {nibbles, 21}});
  table.add({"DynamicQuantizeLinear", "NonMaxSuppression"}, {{{kFloat32}, 0}});

  table.add({"Sigmoid", "Tanh", "Erf", "Exp", "Log", "Sqrt", "Reciprocal", "Floor", "Ceil", "Gelu"},
            {{floats, 0}, {bfloat, 13}});
  table.add({"Celu"}, {{{kFloat32}, 0}});
  table.add({"Shrink"}, {{floats, 0}});
  table.add({"Softmax", "LogSoftmax", "Hardmax", "ReduceLogSum", "ReduceLogSumExp", "Dropout"},
            {{floats, 0}, {bfloat, 13}});
  table.add({"ReduceSum", "ReduceMean", "ReduceProd", "ReduceL1", "ReduceL2", "ReduceSumSquare"},
            {{floats, 0}, {wide, 0}, {bfloat, 13}});
  table.add({"ReduceMax", "ReduceMin"},
            {{floats, 0}, {wide, 0}, {bytes, 12}, {bfloat, 13}, {truths, 20}});
  table.add({"CumSum", "CumProd"},
            {{{kFloat32, kFloat64}, 0}, {wide, 0}, {{kFloat16, kBfloat16}, 14}});
  table.add({"TopK"}, {{floats, 0}, {integers, 11}, {bfloat, 24}});

  table.add({"Gather",         "GatherElements", "GatherND", "ScatterElements", "ScatterND",
             "TensorScatter",  "NonZero",        "Concat",   "DepthToSpace",    "SpaceToDepth",
             "Expand",         "Identity",       "Reshape",  "Split",           "Squeeze",
             "Unsqueeze",      "Tile",           "Trilu",    "Shape",           "Size",
             "ConstantOfShape"},
            {{floats, 0}, {integers, 0}, {truths, 0}, {bfloat, 13}});
  table.add({"Flatten"}, {{floats, 0}, {integers, 9}, {truths, 9}, {bfloat, 13}});
  table.add({"Scatter", "Compress", "Unique", "ReverseSequence", "EyeLike"},
            {{floats, 0}, {integers, 0}, {truths, 0}});
  table.add({"OneHot"}, {{{kInt64, kInt32}, 11}});
  table.add({"Range"}, {{{kFloat32, kFloat64, kInt16, kInt32, kInt64}, 0}});

  table.add({"GridSample", "RoiAlign", "Det"}, {{floats, 0}, {bfloat, 22}});
  table.add({"AffineGrid", "Col2Im", "Attention", "DFT", "STFT", "HannWindow", "HammingWindow",
             "BlackmanWindow"},
            {{floats, 0}, {bfloat, 0}});
  table.add({"RotaryEmbedding"}, {{{kFloat32, kFloat16, kBfloat16}, 0}});
  return table;
}

}  // namespace

const std::vector<TypeSince>& operand_types(std::string_view op_type) {
  static const TypeTable table = make_type_table();
  static const std::vector<TypeSince> none;
  const auto found = table.by_operator.find(op_type);
  return found == table.by_operator.end() ? none : found->second;
}

void require_operand_type(const Builder& builder, std::string_view op_type, const std::string& x) {
  const ElementType type = builder.value(x).type();
  const std::vector<TypeSince>& types = operand_types(op_type);
  const auto found = std::ranges::find(types, type, &TypeSince::type);
  OPDIFF_REQUIRE(found != types.end(), "it does not take {} data", name_of(type));
  if (builder.opset() < found->opset)
    builder.require_opset(found->opset, fmt::format("{} of {} data", op_type, name_of(type)));
}

}  // namespace opdiff
