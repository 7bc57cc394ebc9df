#include "fuzz/case/build.h"
#include "fuzz/case/line.h"
#include "reference_ops/test_support.h"
#include "targets/formats/tflite/builtins.h"
#include "targets/formats/tflite/model.h"

namespace opdiff::testing {
namespace {

BuiltCase built(const std::string& line) { return build(parse_line(line)); }

Tensor counted(const std::string& line) {
  return built(line + " type=int32 values=count").expected[0][0];
}

TEST(TfliteStages, StridedSliceHeedsEveryMask) {
  const std::string line = "tfl.strided_slice shape=2,3 ";
  EXPECT_THAT(counted(line + "begin=1,1 end=2,2 begin_mask=1 end_mask=2").ints(),
              ElementsAre(2, 3, 5, 6));
  EXPECT_THAT(counted(line + "begin=0,0 end=1,0 strides=1,-1 begin_mask=2 end_mask=2").ints(),
              ElementsAre(3, 2, 1));
  EXPECT_THAT(counted(line + "begin=0,-1 end=0,0 ellipsis_mask=1 shrink_axis_mask=2").ints(),
              ElementsAre(3, 6));
  EXPECT_THAT(counted(line + "begin=1,1 end=1,2 offset=1").ints(), ElementsAre(5, 6));
  EXPECT_EQ(counted(line + "begin=1,0 end=2,0 new_axis_mask=2").shape(), (Shape{1, 1, 3}));
}

TEST(TfliteStages, AnLstmsStateLivesFromCallToCall) {
  for (const std::string type : {"float32", "int8", "int16"}) {
    const BuiltCase twice = built("tfl.lstm t=2 input=3 hidden=4 calls=2 type=" + type);
    EXPECT_EQ(evaluate(twice.test.graph, twice.test.calls[0]), twice.expected[0]);
    EXPECT_NE(evaluate(twice.test.graph, twice.test.calls[1]), twice.expected[1]);
  }
}

TEST(TfliteStages, EveryFormOfAGruGivesTheSameBits) {
  const std::string line = "tfl.gru t=4 batch=2 input=3 hidden=5 bias=1 h0=1 layers=2 ";
  for (const char* form :
       {"form=while", "form=static_while", "split=split_v", "split=strided_slice"}) {
    EXPECT_EQ(built(line + form).expected, built(line).expected) << form;
  }
}

TEST(TfliteStages, OperatorsHaveTheConvertersVersions) {
  const std::map<std::string, int> versions{
      {"tfl.lstm type=int8", 1},
      {"tfl.lstm hybrid=1", 2},
      {"tfl.lstm hybrid=1 asymmetric_quantize_inputs=1", 3},
      {"tfl.lstm diagonal=1", 4},
      {"tfl.lstm type=int16", 5},
      {"tfl.transpose shape=1,1,1,1,2 type=int8", 4},
      {"tfl.strided_slice shape=2 begin=0 end=1 offset=1", 8},
      {"tfl.resize_nearest shape=1,1,1,1 size=2,2 align_corners=1", 3},
      {"tfl.resize_bilinear shape=1,1,1,1 size=2,2 align_corners=1", 1}};
  for (const auto& [line, version] : versions) {
    const Graph graph = built(line).test.graph;
    EXPECT_EQ(tfl::operator_version(graph.nodes[0], graph), version) << line;
  }
}

TEST(TfliteStages, ErrorsNameTheCause) {
  const std::map<std::string, std::string> errors{
      {"tfl.lstm proj_clip=1", "needs projection=1"},
      {"tfl.lstm type=int16 cifg=1", "no CIFG"},
      {"tfl.gru form=while type=int8", "needs float32"},
      {"tfl.lstm opset=14", "no opset"},
      {"lstm quantization=wide", "no quantization"},
      {"tfl.transpose shape=2 then transpose", "begins in TFLite"},
      {"tfl.slice shape=2 begin=1 size=2", "within shape [2]"}};
  for (const auto& entry : errors)
    EXPECT_THAT(error_of([&] { return built(entry.first); }), HasSubstr(entry.second));
}

TEST(TfliteFile, EveryTruncationIsAnError) {
  const std::string bytes = write_tflite(built("tfl.gru t=2 form=while").test.graph);
  // The last bytes may be padding.
  for (size_t length = 0; length + 16 < bytes.size(); ++length) {
    ASSERT_NE(error_of([&] { return read_tflite(bytes.substr(0, length)); }), "(no error)")
        << length;
  }
}

}  // namespace
}  // namespace opdiff::testing
