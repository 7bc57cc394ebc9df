#include "targets/formats/tflite/placement.h"

#include <algorithm>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/formats/tflite/builtins.h"

namespace opdiff {
namespace {

std::string listed(const Placement& placement, bool delegated) {
  std::map<std::string, Strings> by_op;
  for (const Placement::Entry& entry : placement.nodes) {
    if (entry.delegated != delegated) continue;
    by_op[entry.op].push_back(entry.subgraph == 0
                                  ? std::to_string(entry.node)
                                  : fmt::format("{}:{}", entry.subgraph, entry.node));
  }
  Strings parts;
  for (const auto& [op, numbers] : by_op) {
    parts.push_back(
        fmt::format("{} (node{} {})", op, numbers.size() > 1 ? "s" : "", join(numbers, ", ")));
  }
  return parts.empty() ? "no node" : join(parts, ", ");
}

}  // namespace

Placement Placement::of(const Tensor& rows) {
  const Ints values = rows.ints();
  Placement placement;
  for (size_t at = 0; at + 4 <= values.size(); at += 4) {
    const std::string op = tfl::builtin_name(values[at + 2]);
    // These only keep state, and the CPU is where they belong.
    if (is_one_of(op, {"CALL_ONCE", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE"})) continue;
    placement.nodes.push_back({values[at], values[at + 1], op, values[at + 3] != 0});
  }
  return placement;
}

bool Placement::delegates_any() const { return std::ranges::any_of(nodes, &Entry::delegated); }
bool Placement::leaves_any() const { return !std::ranges::all_of(nodes, &Entry::delegated); }

int64_t Placement::partitions() const {
  int64_t count = 0;
  for (size_t k = 0; k < nodes.size(); ++k)
    count +=
        nodes[k].subgraph == 0 && nodes[k].delegated && (k == 0 || !nodes[k - 1].delegated) ? 1 : 0;
  return count;
}

std::string Placement::first_left() const {
  return std::ranges::find(nodes, false, &Entry::delegated)->op + " runs on the CPU";
}

std::string Placement::describe() const {
  return nodes.empty() ? ""
                       : fmt::format("The delegate ran {}. The CPU ran {}.", listed(*this, true),
                                     listed(*this, false));
}

}  // namespace opdiff
