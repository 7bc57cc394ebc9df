#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace opdiff {

struct Invocation;

// A way to compute an operator that differs from the reference's own. Each is one constant in the
// folder of its operators, and their definitions list it. See docs/readings.md.
struct Reading {
  std::string_view id;  // stored in results, so it never changes
  // True if the specification allows it or is silent. The others are wrong, and exist to name a
  // backend's fault where no edit of the graph can.
  bool disputed;
  std::string_view description;
  // A quick test that rules out most nodes on which the reading changes nothing.
  bool (*may_matter)(const Invocation&) = [](const Invocation&) { return true; };
};

// The readings that are in force. They are told apart by their addresses.
class Readings {
 public:
  [[nodiscard]] bool has(const Reading& reading) const {
    return std::find(members_.begin(), members_.end(), &reading) != members_.end();
  }
  [[nodiscard]] bool empty() const { return members_.empty(); }
  [[nodiscard]] Readings with(const Reading& reading) const;
  [[nodiscard]] Readings with(const Readings& more) const;

 private:
  std::vector<const Reading*> members_;
};

}  // namespace opdiff
