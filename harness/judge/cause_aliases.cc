#include "harness/judge/cause_aliases.h"

#include <array>
#include <map>

#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

struct Aliases {
  std::map<std::string, std::string, std::less<>> by_id;
  std::map<std::string, std::string, std::less<>> ids;
};

const Aliases& aliases() {
  static const Aliases all = [] {
    const std::array<std::pair<std::string_view, std::string_view>, 1> files{{
#include <cause_aliases.inc>
    }};
    Aliases read;
    for (const std::string& line : split(files[0].second, '\n')) {
      const size_t space = line.find(' ');
      if (space == std::string::npos || line.starts_with('#')) continue;
      read.by_id.emplace(line.substr(0, space), line.substr(space + 1));
      read.ids.emplace(line.substr(space + 1), line.substr(0, space));
    }
    return read;
  }();
  return all;
}

}  // namespace

std::string_view alias_of(std::string_view id) {
  const auto found = aliases().by_id.find(id);
  return found == aliases().by_id.end() ? id : found->second;
}

std::string_view id_with_alias(std::string_view alias) {
  const auto found = aliases().ids.find(alias);
  return found == aliases().ids.end() ? std::string_view() : found->second;
}

}  // namespace opdiff
