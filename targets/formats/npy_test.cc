#include "targets/formats/npy.h"

#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

TEST(Npy, EveryTypeAndRankComesBack) {
  for (const TypeInfo& type : all_types()) {
    for (const Shape& shape : {Shape{}, Shape{3}, Shape{2, 0, 1}}) {
      Tensor tensor(type.type, shape);
      if (tensor.size() > 0) tensor.writable_bytes()[0] = 1;
      EXPECT_EQ(read_npy(write_npy(tensor), type.type), tensor) << type.name;
    }
  }
}

TEST(Npy, ACutFileIsAnError) {
  const std::string whole = write_npy(floats({1, 2}));
  for (size_t length = 0; length < whole.size(); ++length)
    EXPECT_THROW(read_npy(whole.substr(0, length)), Error) << length;
}

}  // namespace
}  // namespace opdiff::testing
