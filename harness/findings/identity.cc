#include "harness/findings/identity.h"

#include <boost/crc.hpp>

#include "harness/judge/cause_aliases.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {

Features needed_by(const Spec& shrunk) {
  Features features = features_in(shrunk);
  std::erase_if(features, [&](const Feature& feature) {
    const FeatureFlags flags = flags_of(feature);
    return feature.family != shrunk.family() || flags.is_required || flags.is_around_operator ||
           flags.is_default_entry;
  });
  if (features.size() > 1)
    std::erase_if(features,
                  [](const Feature& feature) { return flags_of(feature).is_last_resort; });
  return features;
}

std::string id_of(const Finding& finding) {
  // One precision or reading is one finding, in whichever operator it showed first.
  const bool spans_operators = finding.hypothesis && finding.outcome != Outcome::kMismatch;
  Strings parts{
      std::string(name_of(finding.outcome)), spans_operators ? "" : finding.trial.family(),
      finding.hypothesis ? std::string(alias_of(finding.hypothesis->cause.id)) : finding.signature};
  if (!finding.hypothesis && finding.repeats_alone) {
    const Features needed = finding.trial.spec ? needed_by(*finding.trial.spec) : Features{};
    for (const Feature& feature : needed) parts.push_back(feature.text());
    if (needed.empty())
      parts.push_back(finding.triggers.empty() ? finding.trial.title : finding.triggers[0].text());
    if (finding.has_specific_symptom) parts.push_back(finding.headline);
  }
  const std::string text = join(parts, "\n");
  boost::crc_32_type digest;
  digest.process_bytes(text.data(), text.size());
  return fmt::format("{:08x}", digest.checksum());
}

}  // namespace opdiff
