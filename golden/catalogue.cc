#include "golden/catalogue.h"

#include <set>

#include "fuzz/case/line.h"
#include "golden/embedded.h"
#include "reference_ops/interpreter/evaluator.h"
#include "targets/formats/model_file.h"
#include "targets/formats/onnx/test_layout.h"
#include "targets/platform/system.h"

namespace opdiff {
namespace {

constexpr std::string_view kCasesFile = "cases.txt";
constexpr std::string_view kDigestsFile = "digests.txt";
constexpr size_t kLongestStem = 60;

std::optional<Path> folder_in_checkout() {
  const Path folder = path_of_this_program().parent_path().parent_path() / "golden" / "catalogue";
  return std::filesystem::is_directory(folder) ? std::optional(folder) : std::nullopt;
}

BuiltCase computed(Case test) {
  std::vector<Tensors> expected = evaluate_calls(test.graph, test.calls);
  return {std::move(test), std::move(expected), {}};
}

// A later release may know more profiles than the catalogue has digests for.
std::string differing_keys(const Digests& recorded, const Digests& now) {
  Strings keys;
  for (const auto& [key, digest] : recorded) {
    if (!now.contains(key) || now.at(key) != digest) keys.push_back(key);
  }
  return join(keys, ", ");
}

std::string name_from(std::string_view stem, const Digests& digests) {
  std::string name = lower_case(stem.substr(0, kLongestStem));
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return fmt::format("{}-{:.4}{:.4}", name, digests.at("inputs"), digests.at("outputs"));
}

}  // namespace

Catalogue::Catalogue(std::optional<Path> folder, Access access)
    : folder_(folder ? std::move(folder) : folder_in_checkout()) {
  const bool may_be_new = access == Access::kCreateOrChange;
  std::error_code shows_on_writing;
  if (folder_ && may_be_new) std::filesystem::create_directories(*folder_, shows_on_writing);
  if (folder_) lock_.emplace(*folder_, access != Access::kRead);
  const auto has = [&](std::string_view file) {
    return !folder_ || std::filesystem::exists(*folder_ / file);
  };
  const auto text = [&](std::string_view file) {
    return folder_ ? read_file(*folder_ / file)
                   : std::string(golden_file(fmt::format("catalogue/{}", file)));
  };
  const bool is_new = may_be_new && !has(kCasesFile) && !has(kDigestsFile);
  cases_text_ = is_new ? fmt::format("{}\n", kCasesHeader) : text(kCasesFile);
  entries_ =
      within(fmt::format("{}/{}", title(), kCasesFile), [&] { return parse_entries(cases_text_); });
  const std::string digests = has(kDigestsFile) ? text(kDigestsFile) : "";
  if (!digests.empty())
    digests_ =
        within(fmt::format("{}/{}", title(), kDigestsFile), [&] { return parse_digests(digests); });
  if (access == Access::kRead) lock_.reset();
}

GoldenEntries Catalogue::entries(const Strings& patterns) const {
  const std::string where = fmt::format("{}/{}", title(), kDigestsFile);
  OPDIFF_REQUIRE(digests_.damaged.empty(), "{}: {}", where, digests_.damaged.front());
  for (const GoldenEntry& entry : entries_) {
    OPDIFF_REQUIRE(digests_.by_name.contains(entry.name),
                   "entry {} is missing from {}; `opdiff golden regen` computes it", entry.name,
                   where);
  }
  std::set<std::string_view> names;
  for (const GoldenEntry& entry : entries_) names.insert(entry.name);
  for (const auto& digests : digests_.by_name) {
    OPDIFF_REQUIRE(
        names.contains(digests.first),
        "entry {} is missing from {}/{}; if it was removed on purpose, run `opdiff golden regen`",
        digests.first, title(), kCasesFile);
  }
  GoldenEntries chosen;
  std::ranges::copy_if(entries_, std::back_inserter(chosen), [&](const GoldenEntry& entry) {
    return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
             return matches_pattern(entry.name, pattern);
           });
  });
  OPDIFF_REQUIRE(!chosen.empty(), "{} has no entry{}", title(),
                 patterns.empty() ? "" : " that matches " + join(patterns, " or "));
  return chosen;
}

Path Catalogue::folder_of(const GoldenEntry& entry) const {
  return folder_.value_or("") / "models" / entry.name;
}

std::string Catalogue::title() const {
  return folder_ ? folder_->string() : "the built-in catalogue";
}

BuiltCase Catalogue::compute(const GoldenEntry& entry) const {
  return within("entry " + entry.name, [&] {
    return entry.source == kStoredEntry ? computed(read_test_layout(folder_of(entry)).test)
                                        : build(parse_line(entry.source));
  });
}

void Catalogue::require_intact(const GoldenEntry& entry, const BuiltCase& built) const {
  const std::string keys = differing_keys(digests_of(built), digests_.by_name.at(entry.name));
  OPDIFF_REQUIRE(keys.empty(), "entry {} differs from its digests in: {}", entry.name, keys);
}

std::vector<Catalogue::Change> Catalogue::verify(const GoldenEntries& chosen) const {
  std::vector<Change> changes;
  for (const GoldenEntry& entry : chosen) {
    std::string keys =
        differing_keys(digests_.by_name.at(entry.name), all_digests_of(compute(entry)));
    if (!keys.empty()) changes.push_back({entry.name, std::move(keys)});
  }
  return changes;
}

std::vector<Catalogue::Change> Catalogue::regenerate() {
  const Path file = writable_folder() / kDigestsFile;
  DigestTable fresh;
  std::vector<Change> changes;
  for (const GoldenEntry& entry : entries_) {
    const Digests& now = fresh.by_name[entry.name] = all_digests_of(compute(entry));
    const auto before = digests_.by_name.find(entry.name);
    if (before == digests_.by_name.end()) {
      changes.push_back({entry.name, "new"});
    } else if (before->second != now) {
      const std::string keys = differing_keys(now, before->second);
      changes.push_back({entry.name, keys.empty() ? differing_keys(before->second, now) : keys});
    }
  }
  for (const auto& before : digests_.by_name) {
    if (!fresh.by_name.contains(before.first)) changes.push_back({before.first, "removed"});
  }
  if (!changes.empty() || !digests_.damaged.empty()) write_file(file, digests_text(fresh));
  digests_ = std::move(fresh);
  return changes;
}

std::string Catalogue::add(GoldenEntry entry, std::string_view stem,
                           const std::optional<Case>& stored) {
  const Path folder = writable_folder();
  if (!entries_.empty() || !digests_.by_name.empty()) std::ignore = entries({});
  const Digests digests =
      all_digests_of(stored ? computed(*stored) : build(parse_line(entry.source)));
  for (const GoldenEntry& earlier : entries_) {
    const bool is_same = earlier.source == entry.source &&
                         digests_.by_name.at(earlier.name).at("inputs") == digests.at("inputs");
    if (is_same && (entry.name.empty() || entry.name == earlier.name)) return earlier.name;
    OPDIFF_REQUIRE(earlier.name != entry.name, "another case already has the name {}", entry.name);
  }
  // Lines that differ only in form have the same digests.
  if (entry.name.empty()) {
    entry.name = name_from(stem, digests);
    while (digests_.by_name.contains(entry.name)) entry.name += 'x';
  }
  check_entry_name(entry.name);
  if (stored) {
    OPDIFF_REQUIRE(!std::filesystem::exists(folder_of(entry)),
                   "{} is in the way, and belongs to no entry", folder_of(entry).string());
    // Git would take a small tensor for text, and change its line ends.
    write_file(folder / "models" / ".gitattributes", "* -text\n");
    write_test_layout(folder_of(entry), {*stored, std::vector<Tensors>(stored->calls.size())});
  }
  cases_text_ +=
      fmt::format("{}{}: {}\n", cases_text_.ends_with('\n') ? "" : "\n", entry.name, entry.source);
  digests_.by_name.emplace(entry.name, digests);
  // The cases are written first, so that `golden regen` can finish an interrupted addition.
  write_file(folder / kCasesFile, cases_text_);
  write_file(folder / kDigestsFile, digests_text(digests_));
  return entries_.emplace_back(std::move(entry)).name;
}

Path Catalogue::writable_folder() const {
  if (!folder_) fail("the built-in catalogue cannot be changed; name your own with --dir");
  return *folder_;
}

}  // namespace opdiff
