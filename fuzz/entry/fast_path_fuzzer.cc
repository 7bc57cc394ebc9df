#include "fuzz/entry/entry.h"
#include "fuzz/entry/fast_path.h"

void opdiff::fuzz_one(std::string_view bytes) {
  const std::string line =
      fast_path_disagreement({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
  expect(line.empty(), "the fast path differs from the definition in " + line);
}
