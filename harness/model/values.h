#pragma once

#include <set>

#include "harness/judge/trial.h"
#include "harness/model/piece.h"
#include "reference_ops/core/wiring.h"
#include "targets/formats/model_source.h"

namespace opdiff {

// The values that flow through a user's model for one set of inputs. It asks the hosts only for
// what is needed, since all of a large model's values would not fit in memory.
class Values {
 public:
  // `graph` is the source's, with types for its inputs. Each host is tried where those before fail.
  Values(const ModelSource& source, const Graph& graph, const NamedTensors& inputs,
         std::vector<Runner> hosts);
  Values(const Values&) = delete;
  Values& operator=(const Values&) = delete;

  // Computes these values, in as few runs as it can. What nothing can compute stays unknown.
  void capture(const Strings& names);
  // Once they take much memory, forgets the values that only nodes before `place` read. They are
  // computed again if they are captured again.
  void forget_before(int64_t place);
  // Null if it is unknown.
  [[nodiscard]] const Tensor* find(const std::string& name) const;
  void add(const std::string& name, Tensor value) {
    known_.insert_or_assign(name, std::move(value));
  }
  // Whether it follows from weights and shapes alone, and not from any input's elements.
  [[nodiscard]] bool is_fixed(const std::string& name) const { return fixed_.contains(name); }
  // Whether it only stands in for a value that nothing could compute, or follows from such a one.
  [[nodiscard]] bool is_made_up(const std::string& name) const { return made_up_.contains(name); }
  void mark_fixed(const std::string& name) { fixed_.insert(name); }

  enum class Extent { kAll, kUpToKnown };
  // The nodes that these values are computed from, in order. With kUpToKnown, the search stops at
  // values that are known.
  [[nodiscard]] Ints ancestors(const Strings& names, Extent extent) const;

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const PieceCutter& cutter() const { return cutter_; }
  std::optional<Case> cut(const Ints& nodes, const Strings& outputs = {}) {
    return cutter_.cut(nodes, *this, outputs);
  }
  [[nodiscard]] const ModelSource& source() const { return *source_; }
  [[nodiscard]] const std::vector<Runner>& hosts() const { return hosts_; }
  // The first error of the first host, if it had one.
  [[nodiscard]] const std::string& host_error() const { return host_error_; }
  // The nodes that the first host failed on, of those whose values were asked for.
  [[nodiscard]] const Ints& nodes_beyond_host() const { return nodes_beyond_host_; }

 private:
  void capture_on(size_t host, Strings names);
  // False if the host could not give all of these values in one run.
  bool run_on(size_t host, const Strings& names);
  [[nodiscard]] bool follows_made_up(const std::string& name) const;
  void compute_what_is_left(const Strings& names);

  const ModelSource* source_;
  Graph graph_;
  PieceCutter cutter_;
  const Wiring& wiring_;
  std::vector<Runner> hosts_;
  NamedTensors known_;
  std::set<std::string, std::less<>> fixed_;
  std::vector<std::set<std::string>> beyond_;  // for each host, what it cannot compute
  std::set<std::string> made_up_;
  std::string host_error_;
  Ints nodes_beyond_host_;
  Strings captured_;
  size_t captured_bytes_ = 0;
};

}  // namespace opdiff
