#pragma once

#include "fuzz/generate/family.h"

// The words that `--op` takes: a family, a group of families, `all`, or an operator's own name.
namespace opdiff {

// The core families, the groups and `all`. An operator's name is not among them.
Strings op_words();
// The one spelling of a word that a user typed. Throws if it stands for nothing.
std::string parse_op_word(std::string_view typed);

// Families that share one part of a campaign, so that a group of fifty does not crowd out the rest.
using FamilyGroup = std::vector<const Family*>;

// What the words draw in this format, or the core families if there is no word. For an operator's
// name it is a copy of its family that draws nothing else.
const std::vector<FamilyGroup>& groups_named(const Strings& words, Format format);
// The stages that those cases are about.
std::vector<const StageKind*> stages_named(const Strings& words, Format format);
// The values of Spec::family() that count for the word. Empty if the format has no such case.
Strings families_counted_for(const std::string& word, Format format);

}  // namespace opdiff
