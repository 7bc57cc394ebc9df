#include "harness/campaign/worker_pool.h"

#include <atomic>
#include <future>

#include "targets/platform/interrupt.h"

namespace opdiff {

std::string WorkerPool::start() {
  std::vector<std::future<std::string>> versions;
  for (const auto& target : targets_)
    versions.push_back(std::async(std::launch::async, &Target::version, target.get()));
  std::string version;
  for (auto& started : versions) version = started.get();
  return version;
}

void WorkerPool::for_each(size_t count, const std::function<void(size_t, Target&)>& task) {
  std::atomic<size_t> next = 0;
  const auto work = [&](Target* target) {
    for (size_t i = next++; i < count; i = next++) {
      try {
        task(i, *target);
      } catch (const Interrupted&) {
        target->restart();
      }
    }
  };
  std::vector<std::future<void>> workers;
  for (size_t i = 0; i < std::min(count, size()); ++i)
    workers.push_back(std::async(std::launch::async, work, targets_[i].get()));
  for (auto& worker : workers) worker.get();
}

}  // namespace opdiff
