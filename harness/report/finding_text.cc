#include "harness/report/finding_text.h"

#include <algorithm>
#include <boost/crc.hpp>

#include "harness/report/cause_line.h"
#include "harness/report/wording.h"
#include "reference_ops/core/collections.h"
#include "targets/formats/model_file.h"
#include "targets/platform/posix_shell.h"

namespace opdiff {
namespace {

constexpr size_t kWordsInAName = 6;

std::string slug(std::string text, size_t most_words) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  Strings words = split(lower_case(text), ' ');
  std::erase_if(words, [](const std::string& word) {
    return is_one_of(word, {"", "a", "an", "are", "at", "in", "is", "of", "the", "with"});
  });
  words.resize(std::min(words.size(), most_words));
  return join(words, "-");
}

}  // namespace

std::string cause_text(const Finding& finding, const TargetName& target) {
  return cause_line(finding, cause_remark(finding, target));
}

std::string cause_remark(const Finding& finding, const TargetName& target) {
  const std::string& cure = target.backend->precision_cure;
  const bool curable = finding.outcome == Outcome::kImprecise && !cure.empty() &&
                       target.option("precision").empty() && finding.hypothesis &&
                       finding.hypothesis->cause.id.ends_with(".bfloat16");
  return (curable ? fmt::format("; the setting {}:{} cures it", target.backend->name, cure) : "") +
         (target.basis() == Basis::kPredicted ||
                  (target.basis() == Basis::kStatistical && is_judged(finding.outcome))
              ? fmt::format(" ({})", name_of(target.basis()))
              : "");
}

std::string basis_note(const TargetName& target) {
  if (target.basis() == Basis::kPredicted)
    return "Predicted from documented limits: no backend has run.\n";
  return target.basis() == Basis::kStatistical
             ? "Statistical: values are held to a simulated quantised "
               "reference, and no proven bound.\n"
             : "";
}

Path folder_of(const Finding& finding, const TargetName& target, const RunReport& run) {
  std::string identity =
      join(Strings{target.text, finding.trial.title, headline_of(finding)}, "\n");
  // A reproducer's title only lists its operators, so two findings may share it.
  if (run.command == Command::kCheck && !finding.trial.spec) identity += finding.signature;
  boost::crc_32_type digest;
  digest.process_bytes(identity.data(), identity.size());
  return run.folder / "findings" /
         fmt::format("{}-{}-{}-{:08x}{}", slug(target.backend->name, kWordsInAName),
                     finding.trial.family(), slug(headline_of(finding), kWordsInAName),
                     digest.checksum(), finding.holds_real_values ? "-private" : "");
}

std::string replay_command(const Finding& finding, const TargetReport& target,
                           const RunReport& run) {
  const std::optional<Tolerance>& tolerance = run.policy.tolerance;
  const std::optional<Profile> profile = run.policy.precision.profile;
  // A reproducer without a case line is replayed from inside its folder.
  const std::string what = run.command != Command::kCheck || finding.trial.spec
                               ? "run " + shell_word(finding.trial.title)
                           : finding.trial.built.expected.at(0).empty()
                               ? "check " + model_file_name(finding.trial.graph().format)
                               : "run .";
  return fmt::format(
      "opdiff {} -t {}{}{}{}", what, shell_word(target.target.text),
      profile ? fmt::format(" --profile {}", name_of(*profile)) : "",
      tolerance ? fmt::format(" --rtol {} --atol {}", tolerance->relative, tolerance->absolute)
                : "",
      finding.outcome == Outcome::kTimeout
          ? fmt::format(" --timeout {:.3f}s", target.timeout.count())
          : "");
}

}  // namespace opdiff
