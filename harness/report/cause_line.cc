#include "harness/report/cause_line.h"

#include "harness/diagnose/signature.h"
#include "harness/report/wording.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr size_t kLongestTitle = 100;
constexpr size_t kShortestQuote = 16;

std::string shortened(const std::string& text, size_t room) {
  constexpr std::string_view kMark = " ...";
  if (text.size() <= room) return text;
  const size_t end = room - kMark.size();
  return text.substr(0, std::min(text.rfind(' ', end), end)) + std::string(kMark);
}

std::string headline_with_details(const Finding& finding) {
  std::string text = headline_of(finding);
  if (finding.names_operators) text += " with " + finding.trial.title;
  if (finding.needs_rare_values) text += " for some values";
  if (follows_partial_delegation(finding)) text += ", after a partial delegation,";
  return text;
}

// Whether the backend's own message says why it failed.
bool has_message(const Finding& finding) {
  const std::optional<Failure>& failure = finding.trial.execution.failure;
  return failure && (finding.outcome == Outcome::kRefused || failure->is_from_log);
}

}  // namespace

std::string cause_line(const Finding& finding, const std::string& remark) {
  if (finding.stored_words) return finding.stored_words->cause;
  const std::string end = (!finding.shrunk          ? " (time ran out before it was shrunk)"
                           : !finding.repeats_alone ? " (not in a fresh process)"
                                                    : "") +
                          remark;
  // The parts come in the order of their worth, and each gets the room that is left.
  const size_t room = finding.is_generated ? kLongestTitle - std::min(end.size(), kLongestTitle / 2)
                                           : std::string::npos;
  const std::string headline = shortened(headline_with_details(finding), room);
  const std::string conditions = trigger_text(finding, room - std::min(room, headline.size() + 1));
  std::string text = trimmed(headline + " " + conditions);
  if (finding.outcome == Outcome::kImprecise && finding.largest_error > 0 &&
      !finding.hypothesis->is_about_profile()) {
    const std::string sized = trimmed(
        fmt::format("{} (errors of up to {:.1g}) {}", headline, finding.largest_error, conditions));
    if (sized.size() <= room) text = sized;
  }
  if (text.ends_with(',')) text.pop_back();
  // A refusal is no fault, and its reason matters more than the length of its line.
  const size_t room_with_quote = finding.outcome >= Outcome::kFallback ? std::string::npos : room;
  if (has_message(finding) && text.size() + kShortestQuote <= room_with_quote) {
    text =
        shortened(text + ": " + gist_of(finding.trial.execution.failure->message), room_with_quote);
  }
  return text + end;
}

Strings other_symptoms(const Finding& finding) {
  std::set<std::string> symptoms;
  const std::optional<Failure>& own = finding.trial.execution.failure;
  for (const auto& [signal, stage] : finding.sighting.crashes) {
    if (!own || (!own->is_from_log && (signal != own->message || stage != own->stage)))
      symptoms.insert(fmt::format("{} at {}", signal, stage));
  }
  for (const SharedDiagnosis& other : finding.others) {
    if (other->outcome != Outcome::kCrash && !other->hypothesis)
      symptoms.insert(headline_of(*other));
  }
  symptoms.erase(headline_of(finding));
  return {symptoms.begin(), symptoms.end()};
}

}  // namespace opdiff
