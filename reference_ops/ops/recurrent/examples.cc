#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(recurrent) {
  const auto layer = [&](const std::string& op_type, int64_t gates, size_t outputs) {
    return Single{op_type,
                  {data({3, 2, 4}), data({2, gates * 2, 4}), data({2, gates * 2, 2}),
                   data({2, gates * 4}), int32s({3, 1})},
                  {{"direction", "bidirectional"}},
                  22,
                  outputs};
  };
  // Each of TFLite's has a batch of 2, 3 features and 4 cells.
  const auto lstm = [&](const std::string& op_type, const Shape& x, size_t outputs) {
    const std::map<std::string_view, Shape> shapes{{"input", x},
                                                   {"input weights", {4, 3}},
                                                   {"recurrent weights", {4, 4}},
                                                   {"bias", {4}},
                                                   {"state", {2, 4}}};
    Single single{op_type, {}, {{"fused_activation_function", "TANH"}}, 22, outputs};
    for (const InputRule& input : operator_named(op_type).inputs) {
      const auto shape = shapes.find(input.name);
      single.inputs.push_back(shape == shapes.end() ? std::nullopt
                                                    : std::optional(data(shape->second)));
    }
    return single;
  };
  return {layer("LSTM", 4, 3),
          layer("GRU", 3, 2),
          layer("RNN", 1, 2),
          lstm("tfl.UNIDIRECTIONAL_SEQUENCE_LSTM", {2, 2, 3}, 3),
          lstm("tfl.BIDIRECTIONAL_SEQUENCE_LSTM", {2, 2, 3}, 5).with("merge_outputs", 1),
          lstm("tfl.LSTM", {2, 3}, 3),
          {"tfl.LSTM",
           {data({2, 3}), data({2, 4}), data({16, 7}), data({16}), data({2, 4})},
           {{"kernel_type", "BASIC"}},
           22,
           2},
          {"tfl.SVDF",
           {data({2, 3}), data({4, 3}), data({4, 5}), data({2}), data({2, 20})},
           {{"rank", 2}},
           22,
           2}};
}

}  // namespace
}  // namespace opdiff::testing
