#include "harness/judge/variants/variant.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

bool may_matter(const Reading& reading, const Site& site) {
  const EvaluationOptions options;
  Invocation call{site.node, site.graph, site.graph.opset, options, {}};
  for (size_t slot = 0; slot < site.node.inputs.size(); ++slot)
    call.inputs.push_back(site.input(slot));
  return reading.may_matter(call);
}

}  // namespace

Hypotheses reading_hypotheses(bool disputed) {
  Hypotheses hypotheses;
  for (const Reading* known : all_readings()) {
    if (known->disputed != disputed) continue;
    hypotheses.push_back({operators_with(*known),
                          {std::string(known->id), std::string(known->description)},
                          [known](const Site& site) { return may_matter(*known, site); },
                          disputed ? Outcome::kDisputed : Outcome::kMismatch,
                          Readings().with(*known)});
  }
  return hypotheses;
}

}  // namespace opdiff
