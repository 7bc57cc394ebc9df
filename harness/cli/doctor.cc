#include "fuzz/spec/line.h"
#include "fuzz/translate/translate.h"
#include "harness/cli/cases.h"
#include "harness/cli/commands.h"
#include "harness/judge/evidence.h"
#include "harness/report/finding_text.h"
#include "harness/report/json.h"
#include "harness/report/terminal.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/environment.h"
#include "targets/interrupt.h"

namespace opdiff {
namespace {

constexpr Seconds kDoctorPatience{60};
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
  std::string state;
  std::string message{};
  bool works = false;
};

Checkup checkup_of(const Trial& trial, bool is_recipe) {
  if (const std::optional<Failure>& failure = trial.execution.failure)
    return {std::string(name_of(trial.outcome)),
            (is_recipe ? "at " + failure->stage + ": " : "") + failure->message};
  if (trial.outcome == Outcome::kAccepted) return {"accepted", "", true};
  if (trial.execution.outputs[0].empty()) return {"gives no outputs"};
  // Elsewhere, that is for `opdiff test` to say, after a diagnosis. Here it may be the recipe.
  if (is_recipe && trial.failed())
    return {"wrong values", describe_deviation(trial) + "; check the recipe's layouts"};
  return {"runs", "", true};
}

}  // namespace

int doctor_command(const std::string& name, bool json) {
  const TargetName target = located(TargetName::parse(name));
  const bool is_recipe = target.backend->kind == Backend::Kind::kRecipe;
  catch_interrupts();
  const PreparedTarget prepared(target);
  const std::unique_ptr<Target> worker = prepared.make_target();
  const std::string version = worker->version();
  const std::string where = prepared.program().empty() ? "" : " in " + prepared.program();
  std::string text = printable(fmt::format("{} {} starts{}", name, version, where)) + "\n";
  text += basis_note(target);
  Json probes = Json::array();
  bool works = false;
  for (Trial& trial : probes_for(target)) {
    const Seconds patience = std::max(kDoctorPatience, target.patience.value_or(Seconds(0)));
    conduct(trial, [&](const Case& test) { return worker->execute(test, patience); },
            {target.declared_precision()});
    const auto [state, message, is_good] = checkup_of(trial, is_recipe);
    works = works || is_good;
    text += printable(fmt::format("  {:<10} {}{}{}", trial.family(), state,
                                  message.empty() ? "" : ": ", message)) +
            "\n";
    probes.push_back({{"case", trial.title}, {"state", state}, {"message", message}});
  }
  text += works ? "It is ready for `opdiff test`.\n" : "It starts, but runs none of these cases.\n";
  const bool is_python = target.backend->kind == Backend::Kind::kPython;
  fmt::print("{}", json ? json_text({{"target", name},
                                     {"backend_version", version},
                                     {is_python ? "python" : "program", prepared.program()},
                                     {"ready", works},
                                     {"probes", probes}})
                        : text);
  return works ? 0 : kExitFaults;
}

}  // namespace opdiff
