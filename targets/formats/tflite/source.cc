#include <algorithm>

#include "reference_ops/core/wiring.h"
#include "targets/formats/model_source.h"
#include "targets/formats/tflite/model.h"
#include "targets/formats/tflite/patch.h"
#include "targets/formats/tflite/resources.h"

namespace opdiff {
namespace {

class TfliteSource final : public ModelSource {
 public:
  TfliteSource(std::shared_ptr<const std::string> file, int64_t number)
      : file_(std::move(file)), number_(number), graph_(read_any_tflite(*file_, number)) {}

  [[nodiscard]] const Graph& graph() const override { return graph_; }
  [[nodiscard]] std::string bytes() const override {
    return number_ == 0 ? *file_ : write_part(graph_);
  }

  [[nodiscard]] Strings signatures() const override {
    Strings names;
    std::set<int64_t> subgraphs;
    for (const TfliteSignature& signature : tflite_signatures(*file_)) {
      if (subgraphs.insert(signature.subgraph).second) names.push_back(signature.name);
    }
    return names;
  }

  [[nodiscard]] std::unique_ptr<ModelSource> of_signature(const std::string& name) const override {
    return std::make_unique<TfliteSource>(file_, subgraph_of_signature(*file_, name));
  }

  [[nodiscard]] std::string write_part(const Graph& edited) const override {
    // The part is written from scratch where that loses nothing, since a patch would bring every
    // other loop along.
    return is_fully_known(edited)
               ? write_tflite(edited)
               : tfl::apply({*file_, number_, graph_, tfl::with_resource_variables(edited), false});
  }
  [[nodiscard]] std::string write_whole(const Graph& edited) const override {
    return tfl::apply({*file_, number_, graph_, tfl::with_resource_variables(edited), true});
  }

  [[nodiscard]] std::unique_ptr<ModelSource> inner(const Node& node,
                                                   const std::string& attribute) const override {
    if (attribute.empty()) return nullptr;
    return std::make_unique<TfliteSource>(file_, node.required<Subgraph>(attribute)->origin);
  }

 private:
  std::shared_ptr<const std::string> file_;
  int64_t number_;
  Graph graph_;
};

}  // namespace

std::unique_ptr<ModelSource> open_tflite(std::string bytes) {
  return std::make_unique<TfliteSource>(std::make_shared<const std::string>(std::move(bytes)), 0);
}

}  // namespace opdiff
