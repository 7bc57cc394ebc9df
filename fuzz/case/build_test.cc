#include "fuzz/case/build.h"

#include <boost/crc.hpp>

#include "fuzz/case/line.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

uint32_t digest_of(const std::string& line) {
  const BuiltCase built = build(parse_line(line));
  boost::crc_32_type digest;
  const auto add = [&](const Tensor& tensor) {
    digest.process_bytes(tensor.bytes().data(), tensor.bytes().size());
  };
  for (const auto& constant : built.test.graph.constants) add(constant.second);
  for (size_t call = 0; call < built.expected.size(); ++call) {
    for (const auto& input : built.test.calls[call]) add(input.second);
    for (const Tensor& output : built.expected[call]) add(output);
  }
  return digest.checksum();
}

// Users keep case lines. A change here needs a new version of the line, not a new digest.
TEST(Build, ALineMeansTheSameTensorsForEver) {
  const std::vector<std::pair<std::string, uint32_t>> frozen{
      {"gru t=3 batch=2 hidden=17 seed=41", 0x3757dd05},
      {"lstm t=4 batch=3 input=2 hidden=5 dir=bidirectional bias=1 lens=4,0,2 h0=1 c0=1 "
       "peepholes=1 values=large",
       0xa2ba6cba},
      {"gru t=2 hidden=3 layers=2 state=stacked h0=1 calls=3 carry=1 dynamic=1 params=input "
       "values=sparse",
       0x884b4047},
      {"rnn t=2 hidden=3 type=float16 values=positive gain=3 then merge then matmul n=2 then add",
       0x0849e810},
      {"transpose shape=3,4 type=float8e5m2 opset=21 values=special", 0xb4a85109},
      {"slice shape=7,2 starts=-1 ends=0 axes=0 steps=-2 type=int16 values=count", 0xea94ee53},
      {"resize shape=3,5 scales=1.5,0.7 mode=cubic antialias=1 type=int8", 0xd211203f},
      {"qdq shape=2,3 then resize sizes=4,4 mode=linear then concat values=grid", 0xb1801a52},
      {"lstm t=2 hidden=3 bias=1 h0=1 qdq=int8", 0xf43162ae},
      {"gru t=2 hidden=3 bias=1 qdq=uint16 int32_bias=1", 0x220f3241}};
  for (const auto& [line, digest] : frozen) EXPECT_EQ(digest_of(line), digest) << line;
}

TEST(Build, AnInt32BiasChangesTheResultByAtMostAStep) {
  const std::string line = "gru t=3 input=2 hidden=4 bias=1 qdq=uint16";
  const BuiltCase floats = build(parse_line(line));
  const BuiltCase integers = build(parse_line(line + " int32_bias=1"));
  EXPECT_EQ(integers.test.graph.nodes.size(), floats.test.graph.nodes.size() + 1);
  EXPECT_THAT(integers.expected[0][0].reals(),
              ::testing::Pointwise(::testing::DoubleNear(0x1p-14), floats.expected[0][0].reals()));
  EXPECT_FALSE(build_if_valid(parse_line("gru bias=1 int32_bias=1")));
}

TEST(Build, ABranchLeavesItsInputToTheNextStage) {
  const BuiltCase built =
      build(parse_line("transpose shape=2,3 branch=1 then slice starts=0,0 ends=1,9"));
  EXPECT_EQ(built.test.graph.nodes[1].inputs[0], "X");
  EXPECT_THAT(built.results, ElementsAre(Shape{3, 2}, Shape{1, 3}));
  EXPECT_EQ(built.expected[0].size(), 2U);
}

}  // namespace
}  // namespace opdiff::testing
