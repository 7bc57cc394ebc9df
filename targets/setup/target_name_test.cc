#include "targets/setup/target_name.h"

#include "reference_ops/test_support.h"
#include "targets/setup/environment.h"

namespace opdiff::testing {
namespace {

std::string error_for(const std::string& text) {
  return error_of([&] { return TargetName::parse(text); });
}

TEST(TargetName, HasAVersionAndOptions) {
  const TargetName target = TargetName::parse("onnxruntime@1.17.3:opt=none,precision=f16");
  EXPECT_EQ(target.option("opt"), "none");
  EXPECT_EQ(target.declared_precision().storage, ElementType::kFloat16);
  EXPECT_THAT(requirements_of(target),
              ElementsAre("onnxruntime==1.17.3", HasSubstr("numpy==1."), HasSubstr("ml_dtypes")));
}

TEST(TargetName, ErrorsSayWhatWouldDo) {
  EXPECT_THAT(error_for("onxruntime"), HasSubstr("onnxruntime"));
  EXPECT_THAT(error_for("onnxruntime:opt=most"), HasSubstr("none, basic"));
  EXPECT_THAT(error_for("onnx-backend"), HasSubstr("module="));
  EXPECT_THAT(error_for("onnxruntime@../x"), HasSubstr("letters, digits"));
}

}  // namespace
}  // namespace opdiff::testing
