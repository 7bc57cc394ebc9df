#include "fuzz/case/line.h"

#include "fuzz/case/build.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

std::string error_for(const std::string& line) {
  return error_of([&] { return build(parse_line(line)); });
}

TEST(CaseLine, AnySpellingPrintsInOneForm) {
  EXPECT_EQ(to_line(parse_line("  GRU seed=41\thidden=17 dir=Reverse t=3 clip=0.50 bias=0\r\n")),
            "gru t=3 hidden=17 direction=reverse clip=0.5 seed=41");
}

TEST(CaseLine, ErrorsNameTheCause) {
  EXPECT_THAT(error_for("convolve t=1"), HasSubstr("no operator 'convolve'"));
  EXPECT_THAT(error_for("gru hiden=3"), HasSubstr("no key 'hiden'"));
  EXPECT_THAT(error_for("gru t=three"), HasSubstr("'three'"));
  EXPECT_THAT(error_for("gru t=1 t=2"), HasSubstr("twice"));
  EXPECT_THAT(error_for("gru v=2"), HasSubstr("version 1"));
  EXPECT_THAT(error_for("gru then"), HasSubstr("operator should come"));
  EXPECT_THAT(error_for("lstm hidden=1000000"), HasSubstr("limit"));
}

}  // namespace
}  // namespace opdiff::testing
