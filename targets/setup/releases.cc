#include "targets/setup/releases.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/platform/folders.h"
#include "targets/setup/environment.h"

namespace opdiff {
namespace {

// Debian's Python has no pip of its own, but puts one into each virtual environment.
std::string python_with_pip(const TemporaryFolder& scratch) {
  try {
    run_installer({base_python(), "-I", "-c", "import pip"});
    return base_python();
  } catch (const Error&) {
    run_installer({base_python(), "-I", "-m", "venv", scratch.path().string()});
    return (scratch.path() / "bin" / "python").string();
  }
}

// In pip's order, the newest first. Releases that cannot be installed here are listed too where pip
// sees them, so that a search can say that it skipped them.
Strings listed_releases(const std::string& wheel, bool with_prereleases) {
  constexpr std::string_view kHeading = "Available versions:";
  const TemporaryFolder scratch;
  Strings command{python_with_pip(scratch), "-I", "-m", "pip", "index", "versions", wheel};
  append(command, {"--disable-pip-version-check", "--ignore-requires-python"});
  if (with_prereleases) command.emplace_back("--pre");
  Strings releases;
  for (const std::string& line : split(run_installer(command), '\n')) {
    if (!line.starts_with(kHeading)) continue;
    for (const std::string& word : split(line.substr(kHeading.size()), ','))
      releases.push_back(trimmed(word));
  }
  OPDIFF_REQUIRE(!releases.empty(), "`pip index versions` printed none; is pip set to be quiet?");
  return releases;
}

std::string without_last_zeros(std::string version) {
  while (version.ends_with(".0")) version.resize(version.size() - 2);
  return version;
}

}  // namespace

ReleaseRow releases_from_to(const TargetName& target, const std::string& first,
                            const std::string& last) {
  const std::string wheel = wheel_of(target);
  const bool names_prerelease =
      (first + last).find_first_not_of("0123456789.") != std::string::npos;
  const Strings all = within("cannot list the releases of " + wheel,
                             [&] { return listed_releases(wheel, names_prerelease); });
  const auto place_of = [&](const std::string& version) {
    const auto found = std::ranges::find(all, without_last_zeros(version), without_last_zeros);
    OPDIFF_REQUIRE(found != all.end(), "pip lists no release {} of {} for this Python. It has {}",
                   version, wheel, join(all, ", "));
    return found;
  };
  const auto from = place_of(first);
  const auto to = place_of(last);
  Strings releases(std::min(from, to), std::max(from, to) + 1);
  if (to < from) std::ranges::reverse(releases);
  return {std::move(releases), from < to};
}

}  // namespace opdiff
