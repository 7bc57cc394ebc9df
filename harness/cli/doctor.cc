#include "fuzz/case/line.h"
#include "fuzz/translate/translate.h"
#include "harness/cli/cases.h"
#include "harness/cli/commands.h"
#include "harness/judge/evidence.h"
#include "harness/report/finding_text.h"
#include "harness/report/json.h"
#include "harness/report/terminal.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/platform/interrupt.h"
#include "targets/setup/environment.h"

namespace opdiff {
namespace {

constexpr Seconds kDoctorTimeout{60};
// The plainest case of each operator. Their axes differ in length, so that a wrong layout shows.
constexpr std::array<std::string_view, 6> kProbes{
    "lstm t=2 input=3 hidden=4",
    "gru t=2 input=3 hidden=4",
    "rnn t=2 input=3 hidden=4",
    "slice shape=1,3,4,5 starts=0,1,0,0 ends=1,3,2,5",
    "transpose shape=1,3,4,5 perm=0,2,1,3",
    "resize shape=1,2,3,4 scales=1,1,2,2 coordinates=asymmetric nearest_mode=floor"};

std::vector<Trial> probes_for(const TargetName& target) {
  const std::vector<ElementType>& types = target.backend->types;
  std::vector<Trial> probes;
  for (const std::string_view line : kProbes) {
    std::optional<Spec> spec = in_format(parse_line(line), target.format());
    if (spec && !types.empty() && !contains(types, ElementType::kFloat32))
      spec->common.set("type", name_of(types[0]));
    if (const auto trial = spec ? Trial::of_valid(*spec) : std::nullopt)
      probes.push_back(trial_on(target, *trial));
  }
  return probes;
}

struct Checkup {
  // A backend may lack an operator and still be sound. It may not crash on one, or get it wrong.
  enum class Health { kWorks, kLacksIt, kFaulty };

  Health health;
  std::string state;
  std::string message{};
};

Checkup checkup_of(const Trial& trial, const Backend& backend) {
  using enum Checkup::Health;
  const bool is_recipe = backend.kind == Backend::Kind::kRecipe;
  const std::string outcome(name_of(trial.outcome));
  if (const std::optional<Failure>& failure = trial.execution.failure) {
    const bool is_clean = trial.outcome == Outcome::kRefused || trial.outcome == Outcome::kFallback;
    return {is_clean ? kLacksIt : kFaulty, outcome,
            (is_recipe ? "at " + failure->stage + ": " : "") + failure->message};
  }
  if (!trial.execution.limitation.empty()) return {kLacksIt, outcome, trial.execution.limitation};
  if (trial.outcome == Outcome::kAccepted) return {kWorks, "accepted"};
  if (trial.outcome == Outcome::kPass) return {kWorks, "runs"};
  if (trial.execution.outputs[0].empty()) return {kFaulty, "gives no outputs"};
  if (!trial.failed()) return {kLacksIt, outcome, "the bounds are too wide to judge its values"};
  std::string message = describe_deviation(trial);
  if (is_recipe) message += "; check the recipe's layouts";
  if (!backend.precision_cure.empty())
    message += "; if that is its default precision, add " + backend.precision_cure;
  return {kFaulty, "wrong values", message};
}

// The operators, by what became of their cases.
struct HealthReport {
  std::map<Checkup::Health, Strings> families;

  [[nodiscard]] Strings with(Checkup::Health health) const {
    return families.contains(health) ? families.at(health) : Strings{};
  }
  [[nodiscard]] bool is_ready() const {
    using enum Checkup::Health;
    return with(kFaulty).empty() && with(kWorks).size() > with(kLacksIt).size();
  }
  [[nodiscard]] std::string conclusion() const {
    using enum Checkup::Health;
    const size_t working = with(kWorks).size();
    const size_t all = working + with(kLacksIt).size() + with(kFaulty).size();
    if (working == all) return "It is ready for `opdiff test`.\n";
    std::string text = working == 0
                           ? "It starts, but none of these cases works."
                           : fmt::format("It starts, but only {} of {} cases work.", working, all);
    if (!with(kFaulty).empty())
      text += fmt::format(" It fails on {}; `opdiff test` can look for the cause.",
                          join(with(kFaulty), ", "));
    if (is_ready()) text += fmt::format(" `opdiff test` can test {}.", join(with(kWorks), ", "));
    return text + "\n";
  }
};

}  // namespace

int doctor_command(const std::string& name, bool json) {
  const TargetName target = located(TargetName::parse(name));
  catch_interrupts();
  const PreparedTarget prepared(target);
  const std::unique_ptr<Target> worker = prepared.make_target();
  const std::string version = worker->version();
  const std::string where = prepared.program().empty() ? "" : " in " + prepared.program();
  std::string text = printable(fmt::format("{} {} starts{}", name, version, where)) + "\n";
  text += basis_note(target);
  Json probes = Json::array();
  HealthReport report;
  for (Trial& trial : probes_for(target)) {
    const Seconds timeout = std::max(kDoctorTimeout, target.timeout.value_or(Seconds(0)));
    run_and_judge(trial, [&](const Case& test) { return worker->execute(test, timeout); },
                  {target.declared_precision()});
    const auto [health, state, message] = checkup_of(trial, *target.backend);
    report.families[health].push_back(trial.family());
    text += printable(fmt::format("  {:<10} {}{}{}", trial.family(), state,
                                  message.empty() ? "" : ": ", message)) +
            "\n";
    probes.push_back({{"case", trial.title}, {"state", state}, {"message", message}});
  }
  text += report.conclusion();
  const bool is_python = target.backend->kind == Backend::Kind::kPython;
  fmt::print("{}", json ? json_text({{"target", name},
                                     {"backend_version", version},
                                     {is_python ? "python" : "program", prepared.program()},
                                     {"ready", report.is_ready()},
                                     {"probes", probes}})
                        : text);
  return report.is_ready() ? 0 : kExitFaults;
}

}  // namespace opdiff
