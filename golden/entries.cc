#include "golden/entries.h"

#include <set>
#include <sstream>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

constexpr std::string_view kDigestsHeader = "opdiff-golden-digests 1";
constexpr size_t kLongestName = 80;
constexpr size_t kDigestLength = 16;

// The lines after the header that are neither blank nor comments, by their line numbers.
std::map<size_t, std::string> lines_after(std::string_view header, std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::map<size_t, std::string> lines;
  size_t number = 0;
  for (const std::string& raw : split(text, '\n')) {
    ++number;
    if (std::string line = trimmed(raw); !line.empty() && line[0] != '#')
      lines.emplace(number, std::move(line));
  }
  const std::string first = lines.empty() ? "" : lines.extract(lines.begin()).mapped();
  OPDIFF_REQUIRE(first == header,
                 "this release reads files that begin with '{}', but it begins with '{:.60}'",
                 header, first);
  return lines;
}

Digests read_digests(std::istream& words) {
  Digests digests;
  for (std::string word; words >> word;) {
    const Strings parts = split(word, '=');
    OPDIFF_REQUIRE(parts.size() == 2 && parts[1].size() == kDigestLength &&
                       parts[1].find_first_not_of("0123456789abcdef") == std::string::npos &&
                       digests.emplace(parts[0], parts[1]).second,
                   "'{:.60}' is not a new key with {} hexadecimal digits", word, kDigestLength);
  }
  for (const char* key : {"inputs", "outputs"})
    OPDIFF_REQUIRE(digests.contains(key), "it has no digest of its {}", key);
  return digests;
}

}  // namespace

// A name is also that of a folder on any system, and part of a C identifier.
void check_entry_name(std::string_view name) {
  OPDIFF_REQUIRE(
      !name.empty() && name.size() <= kLongestName &&
          name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos,
      "an entry's name is 1 to {} lower-case letters, digits and hyphens, but is '{:.100}'",
      kLongestName, name);
}

GoldenEntries parse_entries(std::string_view text) {
  GoldenEntries entries;
  std::set<std::string> names;
  for (const auto& numbered : lines_after(kCasesHeader, text)) {
    within(fmt::format("line {}", numbered.first), [&] {
      const std::string& line = numbered.second;
      const size_t colon = line.find(':');
      OPDIFF_REQUIRE(colon != std::string::npos, "it must be NAME: CASE, but is '{:.100}'", line);
      const GoldenEntry& entry = entries.emplace_back(
          GoldenEntry{trimmed(line.substr(0, colon)), trimmed(line.substr(colon + 1))});
      check_entry_name(entry.name);
      OPDIFF_REQUIRE(names.insert(entry.name).second, "there are two entries named {}", entry.name);
    });
  }
  return entries;
}

DigestTable parse_digests(std::string_view text) {
  DigestTable table;
  for (const auto& [number, line] : lines_after(kDigestsHeader, text)) {
    std::istringstream words(line);
    std::string name;
    words >> name;
    try {
      OPDIFF_REQUIRE(table.by_name.emplace(name, read_digests(words)).second, "it comes twice");
    } catch (const Error& error) {
      table.damaged.push_back(
          fmt::format("line {}: entry {:.100} is damaged: {}", number, name, error.what()));
    }
  }
  return table;
}

std::string digests_text(const DigestTable& table) {
  std::string text = fmt::format("{}\n", kDigestsHeader);
  for (const auto& [name, digests] : table.by_name) {
    text +=
        fmt::format("{} inputs={} outputs={}", name, digests.at("inputs"), digests.at("outputs"));
    for (const auto& [key, digest] : digests) {
      if (!is_one_of(key, {"inputs", "outputs"})) text += fmt::format(" {}={}", key, digest);
    }
    text += '\n';
  }
  return text;
}

}  // namespace opdiff
