#pragma once

#include <deque>

#include "harness/fix/fix_model.h"
#include "harness/model/inner.h"

namespace opdiff {

// One graph of a model, with the values that flow through it. It is the main graph, or the
// subgraph or function that `path` leads to, as that runs the first time.
class GraphAtPath {
 public:
  // Throws if the inputs do not reach that graph.
  GraphAtPath(const ModelSource& source, const NamedTensors& inputs, const Ints& path,
              const std::vector<Runner>& hosts);

  Values& values() { return values_.back(); }
  [[nodiscard]] const Values& values() const { return values_.back(); }
  // The whole file, with an edit of values().graph() in its place.
  [[nodiscard]] std::string write(Graph edited) const;

 private:
  std::deque<InnerModel> models_;
  std::deque<Values> values_;  // from the main graph inwards
};

// Rewrites the failing nodes of one graph, one problem after the other.
class GraphFixer {
 public:
  // `source` and `inputs` are the model as it now is, and must outlive this.
  GraphFixer(const FixJob& job, const ModelSource& source, const NamedTensors& inputs, Ints path,
             int64_t& serial);

  // False if an earlier rewrite has taken one of the problem's nodes.
  [[nodiscard]] bool has_nodes_of(const Problem& problem) const;
  // Fills in the step's rewrites, or what was tried. `proven` is updated by a success.
  void rewrite(const Problem& problem, FixResult::Step& step, std::vector<const Rewrite*>& proven);

  struct Edit {
    std::string file;
    NamedTensors inputs;
    Strings interface_changes;
    bool is_bit_identical;
    bool needs_fixed_lengths;  // a rewrite holds only at the lengths that the user gave
    Strings unvaried_lengths;  // symbolic ones, at whose other values the model does not run
  };
  // Throws if the rewrites of a loop's body are right only in its first iteration.
  Edit finish();

 private:
  void require_same_results(const std::string& file, const NamedTensors& inputs) const;

  const FixJob& job_;
  const ModelSource& source_;
  const NamedTensors& inputs_;
  Ints path_;
  int64_t& serial_;
  GraphAtPath place_;
  Strings unvaried_lengths_;
  std::optional<NamedTensors> other_inputs_;
  std::optional<GraphAtPath> other_shapes_;
  RewrittenGraph all_;
};

// Opens a file that a fix has written, at the job's signature.
std::unique_ptr<ModelSource> open_fixed(const FixJob& job, std::string file);

}  // namespace opdiff
