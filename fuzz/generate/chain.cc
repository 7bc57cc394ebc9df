#include "fuzz/generate/chain.h"

#include "fuzz/case/build.h"

namespace opdiff {

Chain::Chain(ElementType type, int opset, Shape shape, bool plain)
    : setting_{type, opset, std::move(shape), plain} {
  if (type != ElementType::kFloat32) spec_.common.set("type", name_of(type));
  if (opset > 0) spec_.common.set("opset", opset);
}

void Chain::add(Stage stage) {
  const bool branches = stage.has("branch");
  const Spec spec = end_with(std::move(stage));
  if (!branches) setting_.shape = build(spec).shapes.back();
}

Spec Chain::end_with(Stage stage) {
  if (spec_.stages.empty() && is_recurrent(stage.op)) {
    stage.set("t", setting_.shape[0]);
    stage.set("batch", setting_.shape[1]);
    stage.set("input", setting_.shape[2]);
  } else if (spec_.stages.empty()) {
    stage.set("shape", setting_.shape);
  }
  spec_.stages.push_back(std::move(stage));
  return spec_;
}

}  // namespace opdiff
