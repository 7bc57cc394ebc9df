#include "harness/report/cause_line.h"

#include "harness/diagnose/wording.h"

namespace opdiff {
namespace {

constexpr size_t kLongestTriggersText = 130;

std::string triggers_text(const std::vector<TriggerSummary>& triggers) {
  Strings texts;
  for (const TriggerSummary& trigger : triggers) texts.push_back(text_of(trigger));
  const size_t count = texts.size();
  while (texts.size() > 1 && join(texts, ", or ").size() > kLongestTriggersText) texts.pop_back();
  return join(texts, ", or ") + (texts.size() < count ? ", among others" : "");
}

}  // namespace

std::string cause_line(const Finding& finding) {
  std::string text = finding.headline;
  if (finding.needs_rare_values) text += " for some values";
  if (finding.outcome != Outcome::kDisputed)
    text = trimmed(text + " " + triggers_text(finding.reported_triggers()));
  if (text.ends_with(',')) text.pop_back();
  if (const std::optional<std::string> message = finding.quoted_message()) text += ": " + *message;
  if (!finding.repeats_alone)
    text += " (not in a fresh process: it needs an earlier case, or chance)";
  return finding.shrunk ? text : text + " (time ran out before it was shrunk)";
}

}  // namespace opdiff
