#pragma once

#include <chrono>
#include <string>

namespace opdiff {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// "90", "500ms", "30s", "10m" or "2h".
Seconds parse_duration(std::string_view text);

// In UTC, as in "2026-01-31T12:00:00Z".
std::string current_time();

inline Clock::time_point after(Seconds wait) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(wait);
}

}  // namespace opdiff
