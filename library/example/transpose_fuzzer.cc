// libFuzzer on a kernel with a planted fault, in a path that only one width takes.
#include <opdiff/testing.h>

namespace {

void transpose(opdiff::Operation& op) {
  op.outputs = opdiff::reference(op);
  const std::vector<int64_t>& shape = op.input(0)->shape;
  if (shape.size() == 2 && shape[1] == 97) op.outputs[0].values<float>().back() = 0;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return opdiff::fuzz_kernel("Transpose", transpose, data, size);
}
