#pragma once

#include <memory>

#include "reference_ops/core/graph.h"
#include "targets/platform/files.h"

namespace opdiff {

// A user's model of any operators, with all that a Graph cannot hold of it.
class ModelSource {
 public:
  virtual ~ModelSource() = default;

  // Each node's `origin` is its place in the file.
  [[nodiscard]] virtual const Graph& graph() const = 0;
  // The file as it is, with any external data taken in.
  [[nodiscard]] virtual std::string bytes() const = 0;

  // One name for each graph that a caller may run. The first is that of the main graph, and may be
  // empty.
  [[nodiscard]] virtual Strings signatures() const = 0;
  // One of those graphs as a model of its own. write_whole keeps the others.
  [[nodiscard]] virtual std::unique_ptr<ModelSource> of_signature(
      const std::string& name) const = 0;

  // These write an edit of graph(). A node that has its origin still is copied from the file.
  // For a test on a backend: the file's metadata, and what the edit does not use, may go.
  [[nodiscard]] virtual std::string write_part(const Graph& edited) const = 0;
  // For the user: all else is kept, fields unknown to opdiff included. Throws where it cannot be.
  [[nodiscard]] virtual std::string write_whole(const Graph& edited) const = 0;

  // The subgraph in that attribute of the node, or for "" the function that it calls, as a model of
  // its own. What it reads from outside is among its inputs, after its own. Null if there is none.
  // Its write_whole gives the whole file with that subgraph edited, and needs this source alive.
  [[nodiscard]] virtual std::unique_ptr<ModelSource> inner(const Node& node,
                                                           const std::string& attribute) const = 0;
};

std::unique_ptr<ModelSource> open_model(const Path& path);
std::unique_ptr<ModelSource> open_onnx(std::string bytes, const std::optional<Path>& file = {});
std::unique_ptr<ModelSource> open_tflite(std::string bytes);

}  // namespace opdiff
