#pragma once

#include <cstdint>
#include <functional>

namespace opdiff {

// How many threads one operator may use, for the whole process. It is 1 at first, and 0 sets it to
// the number of cores. The reference's bits never depend on it.
void set_reference_threads(int count);
int reference_threads();

// Splits [0, count) into ranges, and calls `work(begin, end)` for them side by side. A range gets a
// thread of its own only if it has at least `grain` items, so choose a grain that takes some 100
// microseconds. What `work` throws is thrown here, once all ranges have ended.
void parallel_for(int64_t count, int64_t grain, const std::function<void(int64_t, int64_t)>& work);

}  // namespace opdiff
