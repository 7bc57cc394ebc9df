#include "targets/environment.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cstring>
#include <thread>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/interrupt.h"
#include "targets/worker/process.h"

namespace opdiff {
namespace {

constexpr std::chrono::hours kInstallPatience{1};

Path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache && *cache != '\0') return std::filesystem::absolute(Path(cache) / "opdiff");
  const char* home = std::getenv("HOME");
  if (!home) fail("set XDG_CACHE_HOME or HOME, to say where backends may be installed");
  return Path(home) / ".cache" / "opdiff";
}

// Written last, so that an interrupted install is never taken for a whole one.
Path receipt_of(const TargetName& target) {
  return environment_of(target) / "opdiff-installed.txt";
}

std::string wheel_of(const TargetName& target) {
  const std::string package = target.option("package");
  return package.empty() ? target.backend->package : package;
}

// The wheel's command sets this to the interpreter that opdiff is installed in.
std::string own_python() {
  const char* python = std::getenv("OPDIFF_PYTHON");
  return python ? python : "";
}

void install(const TargetName& target) {
  const Path folder = environment_of(target);
  const InstallLock lock(folder);
  if (is_installed(target)) return;
  const Strings requirements = requirements_of(target);
  fmt::print(stderr, "Installing {} into a virtual environment, once: {}\n",
             target.backend->kind == Backend::Kind::kNative ? "NumPy" : requirements[0],
             folder.string());
  try {
    run_installer({own_python().empty() ? "python3" : own_python(), "-I", "-m", "venv", "--clear",
                   folder.string()});
    // -I: a package on PYTHONPATH must not pass for an installed one.
    Strings pip{(folder / "bin" / "python").string(),
                "-I",
                "-m",
                "pip",
                "install",
                "--quiet",
                "--disable-pip-version-check",
                "--only-binary=:all:"};
    append(pip, requirements);
    run_installer(pip);
  } catch (const Error& error) {
    std::filesystem::remove_all(folder);
    fail("cannot install {}: {}", target.text, error.what());
  }
  write_file(receipt_of(target), join(requirements, "\n"));
}

}  // namespace

InstallLock::InstallLock(const Path& folder) {
  std::filesystem::create_directories(folder.parent_path());
  file_.reset(open((folder.string() + ".lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0644));
  while (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (interrupted()) throw Interrupted{};
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

void run_installer(const Strings& command) {
  Process process(command);
  const Completion completion = process.complete(Clock::now() + kInstallPatience);
  OPDIFF_REQUIRE(completion.ending.empty() && !completion.timed_out, "`{}` failed with {}\n{}",
                 join(command, " "), completion.timed_out ? "a timeout" : completion.ending,
                 trimmed(process.take_output()));
}

std::string release_of(const TargetName& target) {
  return target.version.empty() ? target.backend->version : target.version;
}

Strings requirements_of(const TargetName& target) {
  const Backend& backend = *target.backend;
  const std::string version = release_of(target);
  Strings requirements;
  if (backend.kind != Backend::Kind::kNative) requirements = {wheel_of(target) + "==" + version};
  const bool numpy_1 = strverscmp(version.c_str(), backend.numpy_2_since.c_str()) < 0;
  append(requirements, numpy_1 ? Strings{"numpy==1.26.4", "ml_dtypes==0.5.3"}
                               : Strings{"numpy==2.4.6", "ml_dtypes==0.7.0"});
  append(requirements, backend.requirements);
  return requirements;
}

Path environment_of(const TargetName& target) {
  return cache_folder() / (wheel_of(target) + "-" + release_of(target));
}

bool is_installed(const TargetName& target) {
  return std::filesystem::exists(environment_of(target) / "bin" / "python") &&
         std::filesystem::exists(receipt_of(target)) &&
         read_file(receipt_of(target)) == join(requirements_of(target), "\n");
}

TargetName located(TargetName target) {
  if (own_python().empty() || target.backend->kind != Backend::Kind::kPython ||
      !target.version.empty() || target.options.contains("package") ||
      target.options.contains("python"))
    return target;
  Process search({own_python(), "-c",
                  "import importlib.util, sys; del sys.path[0]; sys.exit(not "
                  "importlib.util.find_spec(sys.argv[1]))",
                  target.backend->import_name});
  if (search.wait(Clock::now() + kInstallPatience).empty())
    target.options.emplace("python", own_python());
  return target;
}

std::string prepare_python(const TargetName& target) {
  if (!own_python().empty() && target.option("python") == own_python())
    fmt::print(stderr, "Using the {} that is installed in {}\n", target.backend->package,
               own_python());
  if (target.options.contains("python")) return target.option("python");
  if (!is_installed(target)) install(target);
  return (environment_of(target) / "bin" / "python").string();
}

}  // namespace opdiff
