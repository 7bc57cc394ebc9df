// write_campaign FOLDER COUNT: the first cases of a default campaign, in ONNX's test layout.

#include "fuzz/case/build.h"
#include "fuzz/generate/generate.h"
#include "targets/formats/onnx/test_layout.h"

int main(int argc, char** argv) try {
  using namespace opdiff;
  OPDIFF_REQUIRE(argc == 3, "usage: write_campaign FOLDER COUNT");
  for (int64_t i = 0; i < parse_int(argv[2]); ++i) {
    const Case test = build(campaign_case(0, i, {})).test;
    write_test_layout(Path(argv[1]) / std::to_string(i),
                      {test, std::vector<Tensors>(test.calls.size())});
  }
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
