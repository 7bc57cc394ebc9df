#include "targets/setup/environment.h"

#include <thread>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/platform/folders.h"
#include "targets/platform/interrupt.h"
#include "targets/platform/notes.h"
#include "targets/platform/process.h"
#include "targets/platform/system.h"

namespace opdiff {
namespace {

constexpr std::chrono::hours kInstallTimeout{1};

// The receipt lists what was installed. It is written last, so that an interrupted install is never
// taken for a complete one.
Path receipt_of(const TargetName& target) { return environment_of(target) / kReceiptName; }

// The wheel's command sets this to the interpreter that opdiff is installed in.
std::string own_python() {
  const char* python = std::getenv("OPDIFF_PYTHON");
  return python ? python : "";
}

bool needs_numpy_1(const TargetName& target) {
  return is_older_version(release_of(target), target.backend->numpy_2_since);
}

Strings for_release(const Strings& requirements, const TargetName& target) {
  const std::string release = release_of(target);
  Strings filled;
  for (const std::string& requirement : requirements) {
    filled.push_back(fmt::format(fmt::runtime(requirement), fmt::arg("version", release),
                                 fmt::arg("patch", release.substr(release.rfind('.') + 1))));
  }
  return filled;
}

// What pip is asked for. `arrays` are the requirements for NumPy and ml_dtypes.
Strings requirements_with(const TargetName& target, Strings arrays) {
  Strings requirements;
  if (target.backend->kind != Backend::Kind::kNative)
    requirements = {wheel_of(target) + "==" + release_of(target)};
  append(requirements, std::move(arrays));
  append(requirements, for_release(target.backend->requirements, target));
  return requirements;
}

Strings pinned_requirements(const TargetName& target) {
  return requirements_with(target, needs_numpy_1(target)
                                       ? Strings{"numpy==1.26.4", "ml_dtypes==0.5.3"}
                                       : Strings{"numpy==2.4.6", "ml_dtypes==0.7.0"});
}

// The requirements in a valid receipt, which may name any NumPy that the release can use.
std::optional<Strings> installed_requirements(const TargetName& target) {
  if (!std::filesystem::exists(environment_of(target) / "bin" / "python") ||
      !std::filesystem::exists(receipt_of(target)))
    return std::nullopt;
  const Strings installed = split(read_file(receipt_of(target)), '\n');
  const Strings wanted =
      requirements_with(target, {needs_numpy_1(target) ? "numpy==1." : "numpy==", "ml_dtypes=="});
  const auto fits = [](const std::string& own, const std::string& asked) {
    return asked.ends_with('=') || asked.ends_with('.') ? own.starts_with(asked) : own == asked;
  };
  return std::ranges::equal(installed, wanted, fits) ? std::optional(installed) : std::nullopt;
}

// -I: a package on PYTHONPATH must not pass for an installed one.
Strings python_command(const Path& folder, Strings arguments) {
  arguments.insert(arguments.begin(), {(folder / "bin" / "python").string(), "-I"});
  return arguments;
}

Strings pip_command(const Path& folder, const std::string& action, Strings arguments) {
  arguments.insert(arguments.begin(), {"-m", "pip", action, "--quiet",
                                       "--disable-pip-version-check", "--only-binary=:all:"});
  return python_command(folder, std::move(arguments));
}

// Says which versions of Python the release has wheels for. Empty if it has none at all, or has one
// for the environment's own Python.
std::string python_needed_by(const TargetName& target, const Path& folder) {
  // Workers need 3.8, and NumPy 1 has no wheels after 3.12.
  const int newest = needs_numpy_1(target) ? 12 : 15;
  std::map<int, Process> downloads;
  for (int minor = 8; minor <= newest; ++minor) {
    const std::string version = fmt::format("3.{}", minor);
    downloads.try_emplace(minor, pip_command(folder, "download",
                                             {"--no-deps", "--python-version", version, "--dest",
                                              (folder / version).string(),
                                              wheel_of(target) + "==" + release_of(target)}));
  }
  Strings versions;
  for (auto& [minor, download] : downloads) {
    const Completion completion = download.complete(Clock::now() + kInstallTimeout);
    if (completion.ending.empty() && !completion.timed_out)
      versions.push_back(fmt::format("3.{}", minor));
  }
  const std::string own = trimmed(run_installer(
      python_command(folder, {"-c", "import sys; print('%d.%d' % sys.version_info[:2])"})));
  if (versions.empty() || contains(versions, own)) return "";
  return fmt::format(
      "it needs Python {}, but this is Python {}. Set OPDIFF_PYTHON to such an interpreter",
      join(versions, " or "), own);
}

// Gives the exact requirements that it installed.
Strings install_packages(const TargetName& target, const Path& folder) {
  try {
    run_installer(pip_command(folder, "install", pinned_requirements(target)));
    return pinned_requirements(target);
  } catch (const Error&) {
    // Some releases rule out the pinned NumPy, and some Pythons have no wheel of it.
    const Strings loose =
        requirements_with(target, {needs_numpy_1(target) ? "numpy<2" : "numpy<3", "ml_dtypes"});
    run_installer(pip_command(folder, "install", loose));
  }
  const std::string chosen = run_installer(python_command(
      folder, {"-c",
               "from importlib.metadata import version\n"
               "for name in 'numpy', 'ml_dtypes': print(f'{name}=={version(name)}')"}));
  return requirements_with(target, split(trimmed(chosen), '\n'));
}

void install(const TargetName& target) {
  const Path folder = environment_of(target);
  const InstallLock lock(folder);
  if (is_installed(target)) return;
  const bool is_native = target.backend->kind == Backend::Kind::kNative;
  notify("Installing {} into a virtual environment, once: {}",
         is_native ? "NumPy" : pinned_requirements(target)[0], folder.string());
  bool has_pip = false;
  try {
    run_installer({base_python(), "-I", "-m", "venv", "--clear", folder.string()});
    has_pip = true;
    for (const std::string& requirement : bare_requirements_of(target))
      run_installer(pip_command(folder, "install", {"--no-deps", requirement}));
    write_file(receipt_of(target), join(install_packages(target, folder), "\n"));
  } catch (const Error& error) {
    const std::string needed = has_pip && !is_native ? python_needed_by(target, folder) : "";
    std::filesystem::remove_all(folder);
    fail("cannot install {}: {}", target.text, needed.empty() ? error.what() : needed);
  }
}

// It looks at every use, since earlier releases of opdiff left these packages in.
void remove_unwanted_packages(const TargetName& target) {
  const Path folder = environment_of(target);
  for (const std::string& package : target.backend->removed_packages) {
    const auto has_it = [&](const Path& python) {
      return std::filesystem::exists(python / "site-packages" / package);
    };
    if (std::ranges::none_of(std::filesystem::directory_iterator(folder / "lib"), has_it)) continue;
    const InstallLock lock(folder);
    run_installer(python_command(folder, {"-m", "pip", "uninstall", "--quiet", "--yes", package}));
  }
}

}  // namespace

InstallLock::InstallLock(const Path& folder) {
  std::filesystem::create_directories(folder.parent_path());
  const FileLock& lock = lock_.emplace(folder.string() + ".lock");
  while (!lock.try_lock()) {
    if (interrupted()) throw Interrupted{};
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

std::string run_installer(const Strings& command) {
  Process process(command);
  const Completion completion = process.complete(Clock::now() + kInstallTimeout);
  OPDIFF_REQUIRE(completion.ending.empty() && !completion.timed_out, "`{}` failed with {}\n{}",
                 join(command, " "), completion.timed_out ? "a timeout" : completion.ending,
                 trimmed(process.take_output()));
  return completion.log;
}

Path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache && *cache != '\0') return std::filesystem::absolute(Path(cache) / "opdiff");
  const char* home = std::getenv("HOME");
  if (!home) fail("set XDG_CACHE_HOME or HOME, to say where backends may be installed");
  return Path(home) / ".cache" / "opdiff";
}

std::string base_python() { return own_python().empty() ? "python3" : own_python(); }

std::string wheel_of(const TargetName& target) {
  const std::string package = target.option("package");
  return package.empty() ? target.backend->package : package;
}

std::string release_of(const TargetName& target) {
  return target.version.empty() ? target.backend->version : target.version;
}

Strings requirements_of(const TargetName& target) {
  return installed_requirements(target).value_or(pinned_requirements(target));
}

Strings bare_requirements_of(const TargetName& target) {
  return for_release(target.backend->bare_requirements, target);
}

Path environment_of(const TargetName& target) {
  return cache_folder() / (wheel_of(target) + "-" + release_of(target));
}

bool is_installed(const TargetName& target) { return installed_requirements(target).has_value(); }

TargetName located(TargetName target) {
  if (own_python().empty() || target.backend->kind != Backend::Kind::kPython ||
      !target.version.empty() || target.options.contains("package") ||
      target.options.contains("python"))
    return target;
  Process search({own_python(), "-c",
                  "import importlib.util, sys; del sys.path[0]; sys.exit(not "
                  "importlib.util.find_spec(sys.argv[1]))",
                  target.backend->import_name});
  if (search.wait(Clock::now() + kInstallTimeout).empty())
    target.options.emplace("python", own_python());
  return target;
}

std::string prepare_python(const TargetName& target) {
  if (!own_python().empty() && target.option("python") == own_python())
    notify("Using the {} that is installed in {}", target.backend->package, own_python());
  if (target.options.contains("python")) return target.option("python");
  if (!is_installed(target)) install(target);
  remove_unwanted_packages(target);
  keep_in_use(environment_of(target));
  return (environment_of(target) / "bin" / "python").string();
}

}  // namespace opdiff
