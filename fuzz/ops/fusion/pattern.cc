#include "fuzz/ops/fusion/pattern.h"

namespace opdiff::fusion {
namespace {

// A step is left out if no stage that is drawn for it fits the chain.
void add_step(Draw& draw, const Step& step, bool is_last, Chain& chain) {
  constexpr int kMostTries = 6;
  for (int tries = 0; tries < kMostTries && chain.rank() > 0; ++tries) {
    Chain longer = chain;
    try {
      Stage stage = draw.pick(step.choices)(draw, chain.input());
      // A second reader forbids most fusions.
      if (!is_last && draw.percent(10)) stage.set(draw.pick({"keep", "keep", "branch"}), 1);
      longer.add(std::move(stage));
    } catch (const Error&) {
      continue;
    }
    const int64_t elements = element_count(longer.input().shape);
    if (elements == 0 || elements > 5000) continue;
    chain = std::move(longer);
    return;
  }
}

}  // namespace

Spec draw_from_patterns(Draw& draw, const std::vector<Pattern>& patterns,
                        Chain (*start)(Draw&, Shape)) {
  std::vector<const Pattern*> tickets;
  for (const Pattern& pattern : patterns) tickets.insert(tickets.end(), pattern.weight, &pattern);
  const Pattern& pattern = *draw.pick(tickets);
  while (true) {
    Chain chain = start(draw, pattern.draw_shape(draw));
    for (const Step& step : pattern.steps) {
      if (draw.percent(step.percent)) add_step(draw, step, &step == &pattern.steps.back(), chain);
    }
    Spec spec = chain.spec();
    if (spec.stages.size() < 2) continue;
    if (!pattern.is_quantized) return with_drawn_reader(draw, std::move(spec));
    spec.common.set("qdq", draw.pick({"int8", "uint8"}));
    spec.common.set("int32_bias", 1);
    return spec;
  }
}

Shape draw_pattern_rows(Draw& draw) {
  const int64_t rank = draw.pick({2, 2, 3, 3, 3, 4});
  return draw.percent(30) ? Shape(rank, draw.between(2, 4)) : draw.shape(rank, 400);
}

Shape draw_channels_last(Draw& draw) {
  Shape shape{draw.pick({1, 1, 2}), draw.between(2, 8), draw.between(2, 9), draw.length()};
  draw.limit(shape, 700);
  return shape;
}

StepDrawer named(const Words& names) {
  return [names](Draw& draw, const StageInput&) { return Stage(draw.pick(names)); };
}

}  // namespace opdiff::fusion
