#include "harness/report/environment_views.h"

#include "harness/report/json.h"

namespace opdiff {
namespace {

using Environments = std::vector<CachedEnvironment>;

std::string megabytes_text(uintmax_t bytes) {
  return fmt::format("{:.0f} MB", static_cast<double>(bytes) / 1e6);
}

uintmax_t bytes_of_all(const Environments& environments) {
  uintmax_t bytes = 0;
  for (const CachedEnvironment& each : environments) bytes += each.bytes;
  return bytes;
}

std::string environments_total(const Environments& environments) {
  return fmt::format("{}, {}", counted(std::ssize(environments), "environment"),
                     megabytes_text(bytes_of_all(environments)));
}

std::string environments_text(const Environments& environments, std::string_view remark = "") {
  std::string text;
  for (const CachedEnvironment& each : environments) {
    text += printable_line(fmt::format("{:<44}{:>9}{}{}", each.name(), megabytes_text(each.bytes),
                                       each.is_pinned ? "  pinned" : "", remark));
  }
  return text;
}

Json environments_json(const Environments& environments) {
  Json list = Json::array();
  for (const CachedEnvironment& each : environments) {
    list.push_back({{"name", each.name()},
                    {"path", each.folder.string()},
                    {"bytes", each.bytes},
                    {"pinned", each.is_pinned}});
  }
  return list;
}

}  // namespace

View view_of(const EnvironmentList& list) {
  const bool can_prune = !std::ranges::all_of(list.environments, &CachedEnvironment::is_pinned);
  return {environments_text(list.environments),
          json_text({{"environments", environments_json(list.environments)},
                     {"bytes", bytes_of_all(list.environments)}}),
          printable(fmt::format(
              "{}, in {}{}", environments_total(list.environments), list.cache.string(),
              can_prune ? ". `opdiff targets prune` removes those that are not pinned." : ""))};
}

View view_of(const Pruning& pruning) {
  return {environments_text(pruning.removed) +
              environments_text(pruning.in_use, "  kept, since opdiff is using it"),
          json_text({{"dry_run", pruning.is_dry_run},
                     {"removed", environments_json(pruning.removed)},
                     {"in_use", environments_json(pruning.in_use)},
                     {"bytes", bytes_of_all(pruning.removed)}}),
          fmt::format("{} {}.", pruning.is_dry_run ? "This would remove" : "Removed",
                      environments_total(pruning.removed))};
}

}  // namespace opdiff
