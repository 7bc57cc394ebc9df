#include "harness/api/targets.h"

#include "fuzz/case/line.h"
#include "fuzz/translate/translate.h"
#include "harness/api/given_cases.h"
#include "reference_ops/core/collections.h"
#include "targets/setup/environment.h"
#include "targets/setup/prepared_target.h"

namespace opdiff::api {
namespace {

constexpr Seconds kDoctorTimeout{60};

std::vector<Trial> probes_for(const TargetName& target) {
  const std::vector<ElementType>& types = target.backend->types;
  std::vector<Trial> probes;
  for (const std::string& line : built_in_lines("api/doctor_cases.txt")) {
    std::optional<Spec> spec = in_format(parse_line(line), target.format());
    if (spec && !types.empty() && !contains(types, ElementType::kFloat32))
      spec->common.set("type", name_of(types[0]));
    if (const auto trial = spec ? Trial::of_valid(*spec) : std::nullopt)
      probes.push_back(trial_on(target, *trial));
  }
  return probes;
}

}  // namespace

TargetList list_targets() {
  TargetList list;
  for (const Backend& backend : all_backends()) {
    const TargetName target{backend.name, &backend};
    const bool is_users_own = located(target).options.contains("python");
    list.backends.push_back({&backend, is_users_own,
                             is_users_own || (!backend.package.empty() && is_installed(target))});
  }
  list.named = named_targets();
  return list;
}

Installation install(const std::string& target, const Callbacks& callbacks) {
  const TargetName name = TargetName::parse(target);
  for (const char* own : {"python", "program"})
    OPDIFF_REQUIRE(!name.options.contains(own),
                   "{}= uses what you installed there, so there is nothing to install", own);
  OPDIFF_REQUIRE(!name.backend->package.empty(), "opdiff has nothing to install for {}", target);
  callbacks.on_start();
  const std::string program = PreparedTarget(name).program();
  return {target, prepare_python(name), program};
}

DoctorReport doctor(const std::string& target, const Callbacks& callbacks) {
  const TargetName name = located(TargetName::parse(target));
  callbacks.on_start();
  const PreparedTarget prepared(name);
  const std::unique_ptr<Target> worker = prepared.make_target();
  DoctorReport report{name, worker->version(), prepared.program(), probes_for(name)};
  const Seconds timeout = std::max(kDoctorTimeout, name.timeout.value_or(Seconds(0)));
  const Runner runner = [&](const Case& probe) { return worker->execute(probe, timeout); };
  for (Trial& probe : report.probes) run_and_judge(probe, runner, {name.declared_precision()});
  return report;
}

}  // namespace opdiff::api
