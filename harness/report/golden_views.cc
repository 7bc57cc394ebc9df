#include "harness/report/golden_views.h"

#include "harness/report/json.h"

namespace opdiff {
namespace {

std::string entries_text(int64_t count) {
  return fmt::format("{} {}", count, count == 1 ? "entry" : "entries");
}

std::string changes_summary(const GoldenChanges& report) {
  const int64_t changes = std::ssize(report.changes);
  if (!report.verified)
    return fmt::format("{} changed in {}.", entries_text(changes), report.catalogue);
  const std::string entries = entries_text(*report.verified);
  return report.passed() ? fmt::format("Every bit of {} is as its digests say, in {}.", entries,
                                       report.catalogue)
                         : fmt::format("Failed: the digests differ in {} of {}, in {}.", changes,
                                       entries, report.catalogue);
}

}  // namespace

View view_of(const GoldenChanges& report) {
  std::string text;
  Json json;
  if (report.verified) json["entries"] = *report.verified;
  json["changed"] = Json::array();
  for (const Catalogue::Change& change : report.changes) {
    json["changed"].push_back({{"name", change.name}, {"what", change.what}});
    text += printable_line(fmt::format("  {}: {}", change.name, change.what));
  }
  return {text + printable_line(changes_summary(report)), json_text(json)};
}

View view_of(const GoldenList& report) {
  std::string text;
  Json listed = Json::array();
  for (const GoldenEntry& entry : report.entries) {
    listed.push_back({{"name", entry.name}, {"case", entry.source}});
    text += printable_line(fmt::format("{}: {}", entry.name, entry.source));
  }
  return {text, json_text({{"entries", listed}})};
}

View view_of(const GoldenAddition& report) {
  return {printable_line(fmt::format("It is the entry {} in {}.", report.name, report.catalogue)),
          json_text({{"name", report.name}})};
}

View view_of(const GoldenExport& report) {
  std::string text;
  for (const auto& [path, count] : report.written)
    text += printable_line(fmt::format("{}: {}", path, counted(count, "case")));
  if (!report.not_in_header.empty())
    text += fmt::format(
        "The header leaves out {} whose fixed limits are too wide, or not of float32, int8, uint8 "
        "or int16.\n",
        counted(std::ssize(report.not_in_header), "case"));
  if (!report.too_large.empty())
    text += fmt::format("The header leaves out {} of over {} bytes; see --header-case-bytes.\n",
                        counted(std::ssize(report.too_large), "case"), report.header_case_bytes);
  if (!report.not_in_profile.empty())
    text += fmt::format("The profile {} cannot compute {}.\n", report.profile,
                        counted(std::ssize(report.not_in_profile), "case"));
  return {text, json_text({{"written", report.written},
                           {"not_in_header", report.not_in_header},
                           {"too_large_for_header", report.too_large},
                           {"not_in_profile", report.not_in_profile}})};
}

}  // namespace opdiff
