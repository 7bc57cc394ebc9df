#pragma once

#include "targets/platform/files.h"
#include "targets/setup/target_name.h"

// The pinned virtual environments, one for each release of a backend.
namespace opdiff {

// The file that marks an environment as complete.
constexpr std::string_view kReceiptName = "opdiff-installed.txt";

// Where the environments lie, and the interpreter that they are made with.
Path cache_folder();
std::string base_python();

std::string wheel_of(const TargetName& target);
// The version of the vendor's wheel that the target uses.
std::string release_of(const TargetName& target);
// What pip installs for the target: its wheel first, unless a native worker's build unpacks that.
// NumPy is at the installed release, or else at the pinned one.
Strings requirements_of(const TargetName& target);
// What pip installs after those, with --no-deps.
Strings bare_requirements_of(const TargetName& target);
Path environment_of(const TargetName& target);
bool is_installed(const TargetName& target);

// Sets the option python= to $OPDIFF_PYTHON, if the backend is installed in that interpreter and
// the user chose no release.
TargetName located(TargetName target);

// The interpreter to run the target in. Makes the environment if need be, and says so in a note.
std::string prepare_python(const TargetName& target);

// Shards of one campaign may start together. Only one at a time holds a folder's lock.
class InstallLock {
 public:
  explicit InstallLock(const Path& folder);

 private:
  std::optional<FileLock> lock_;
};

// Gives what it printed on stdout. Throws with the end of its stderr, if it fails.
std::string run_installer(const Strings& command);

}  // namespace opdiff
