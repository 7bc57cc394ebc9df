#pragma once

#include "targets/setup/target_name.h"
#include "targets/stopwatch.h"

namespace opdiff {

// A target with all that it needs installed. It makes any number of copies, of any kind of backend.
class PreparedTarget {
 public:
  // Installs or builds what is missing, and says so in a note.
  explicit PreparedTarget(TargetName name);

  // The interpreter or the native worker. For a recipe, the folder of its installed programs.
  [[nodiscard]] const std::string& program() const { return program_; }

  // Each starts on first use, and again after a crash.
  [[nodiscard]] std::unique_ptr<Target> make_target() const;
  // `timeout` holds for one load or one call. Throws if the target cannot be timed.
  [[nodiscard]] std::unique_ptr<Stopwatch> make_stopwatch(Seconds timeout) const;

  // By name: the files with which a finding's script runs this case without opdiff. adaptor.py has
  // `start` and `load`. Empty if nothing runs.
  [[nodiscard]] TextMap replay_files(const Case& test) const;

 private:
  TargetName name_;
  std::string program_;
};

}  // namespace opdiff
