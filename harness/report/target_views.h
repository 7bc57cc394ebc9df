#pragma once

#include "harness/judge/trial.h"
#include "harness/report/text.h"
#include "targets/setup/configuration.h"
#include "targets/setup/target_name.h"

namespace opdiff {

struct TargetList {
  struct Entry {
    const Backend* backend;
    bool is_users_own;  // it is installed in the same Python as opdiff
    bool is_installed;
  };

  std::vector<Entry> backends{};
  std::map<std::string, NamedTarget, std::less<>> named{};  // from opdiff.toml
};
View view_of(const TargetList& list);

struct Installation {
  std::string target;
  std::string python;
  std::string program;
};
View view_of(const Installation& installation);

// A backend may lack an operator and still be sound. It may not crash on one, or get it wrong.
enum class Health { kWorks, kLacksIt, kFaulty };

// How a target fares on the plainest case of each family.
struct DoctorReport {
  TargetName target;
  std::string version;
  std::string program;
  std::vector<Trial> probes;

  [[nodiscard]] Strings families_with(Health health) const;
  // It is ready for a campaign if nothing is faulty, and more than half of the cases work.
  [[nodiscard]] bool passed() const;
};
View view_of(const DoctorReport& report);

}  // namespace opdiff
