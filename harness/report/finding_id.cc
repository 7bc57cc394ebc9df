#include "harness/report/finding_id.h"

#include <boost/crc.hpp>

#include "harness/findings/grouping.h"
#include "harness/judge/cause_aliases.h"
#include "harness/report/wording.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {

std::string id_of(const Diagnosis& finding) {
  if (finding.stored_words) return finding.stored_words->id;
  // One precision or reading is one finding, in whichever operator it showed first.
  const bool spans_operators = finding.hypothesis && finding.outcome != Outcome::kMismatch;
  Strings parts{
      std::string(name_of(finding.outcome)), spans_operators ? "" : finding.trial.family(),
      finding.hypothesis ? std::string(alias_of(finding.hypothesis->cause.id)) : finding.signature};
  if (!finding.hypothesis && finding.repeats_alone) {
    const Features needed = finding.trial.spec ? needed_by(*finding.trial.spec) : Features{};
    for (const Feature& feature : needed) parts.push_back(feature.text());
    // Two faults may need the same features, and differ in their sizes or values.
    const bool needs_more =
        std::ranges::any_of(finding.trigger.conditions, [&](const Condition& condition) {
          return finding.trial.traits.facts.contains(condition.trait) ||
                 finding.trial.traits.sizes.contains(condition.trait);
        });
    if (needed.empty() || needs_more || finding.trigger.ops.size() > 1)
      parts.push_back(finding.trial.spec ? trigger_text(finding) : finding.trial.title);
    if (finding.symptom && finding.symptom->is_specific()) parts.push_back(headline_of(finding));
  }
  const std::string text = join(parts, "\n");
  boost::crc_32_type digest;
  digest.process_bytes(text.data(), text.size());
  return fmt::format("{:08x}", digest.checksum());
}

}  // namespace opdiff
