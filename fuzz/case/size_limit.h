#pragma once

#include <cstdint>

namespace opdiff {

// While one exists, the builders on its thread refuse a node whose result would be huge. One edit
// of a small case can ask for that, as when a Resize keeps the aspect ratio of an axis cut to
// length 1.
class SizeLimit {
 public:
  static constexpr int64_t kMostElements = int64_t{1} << 22;

  SizeLimit() { ++depth_; }
  ~SizeLimit() { --depth_; }
  SizeLimit(const SizeLimit&) = delete;
  SizeLimit& operator=(const SizeLimit&) = delete;

  [[nodiscard]] static bool applies() { return depth_ > 0; }

 private:
  static inline thread_local int depth_ = 0;
};

}  // namespace opdiff
