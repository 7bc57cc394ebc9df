#include "fuzz/generate/chain.h"

#include "fuzz/case/build.h"

namespace opdiff {

Chain::Chain(ElementType type, int opset, Shape shape, bool plain)
    : input_{type, opset, std::move(shape), plain} {
  if (type != ElementType::kFloat32) spec_.common.set("type", name_of(type));
  if (opset > 0) spec_.common.set("opset", opset);
}

void Chain::add(Stage stage) {
  const bool branches = stage.has("branch");
  const Spec spec = end_with(std::move(stage));
  if (!branches) input_.shape = build(spec).shapes.back();
}

Spec Chain::end_with(Stage stage) {
  if (spec_.stages.empty() && stage.reads_sequence()) {
    stage.set("t", input_.shape[0]);
    stage.set("batch", input_.shape[1]);
    stage.set("input", input_.shape[2]);
  } else if (spec_.stages.empty()) {
    stage.set("shape", input_.shape);
  }
  spec_.stages.push_back(std::move(stage));
  return spec_;
}

}  // namespace opdiff
