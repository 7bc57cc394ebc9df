#include "reference_ops/core/threads.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace opdiff {
namespace {

std::atomic<int> reference_thread_count = 1;

}  // namespace

void set_reference_threads(int count) {
  reference_thread_count =
      std::max(count == 0 ? static_cast<int>(std::thread::hardware_concurrency()) : count, 1);
}

int reference_threads() { return reference_thread_count; }

// There is no pool, so no thread outlives the call and a process may fork at any other time.
void parallel_for(int64_t count, int64_t grain, const std::function<void(int64_t, int64_t)>& work) {
  if (count <= 0) return;
  const auto ranges =
      std::clamp<int64_t>(count / std::max<int64_t>(grain, 1), 1, reference_threads());
  const auto start = [&](int64_t k) { return count / ranges * k + std::min(k, count % ranges); };
  std::vector<std::future<void>> others;  // each waits for its thread when it is destroyed
  for (int64_t k = 1; k < ranges; ++k)
    others.push_back(std::async(std::launch::async, std::cref(work), start(k), start(k + 1)));
  work(0, start(1));
  for (std::future<void>& other : others) other.get();
}

}  // namespace opdiff
