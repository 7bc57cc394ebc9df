#pragma once

#include "reference_ops/core/graph.h"

// The two text files of a catalogue. docs/formats.md describes them.
namespace opdiff {

// In place of a case line: the model and its inputs are in a folder of the entry's name.
constexpr std::string_view kStoredEntry = "stored";
constexpr std::string_view kCasesHeader = "opdiff-golden-cases 1";

struct GoldenEntry {
  std::string name;
  std::string source;
};
using GoldenEntries = std::vector<GoldenEntry>;

// By "inputs", "outputs", or the name of a profile.
using Digests = std::map<std::string, std::string, std::less<>>;

struct DigestTable {
  std::map<std::string, Digests, std::less<>> by_name;
  Strings damaged{};  // what is wrong with each line that could not be read
};

void check_entry_name(std::string_view name);
GoldenEntries parse_entries(std::string_view text);
// Throws only for a file of another kind or version.
DigestTable parse_digests(std::string_view text);
std::string digests_text(const DigestTable& table);

}  // namespace opdiff
