#include "harness/judge/cause_aliases.h"

#include <gtest/gtest.h>

#include <set>

#include "fuzz/faults/hypothesis.h"

namespace opdiff {
namespace {

TEST(Causes, OneIdHasOneText) {
  std::map<std::string, std::string> texts;
  std::map<std::string, std::string> ids;
  for (const FaultHypothesis& hypothesis : all_hypotheses()) {
    const Cause& cause = hypothesis.cause;
    EXPECT_EQ(cause.id.find(' '), std::string::npos) << cause.id;
    EXPECT_EQ(texts.emplace(cause.id, cause.text).first->second, cause.text);
    EXPECT_EQ(ids.emplace(cause.text, cause.id).first->second, cause.id);
  }
}

TEST(Causes, EachOfTheFirstReleaseIsStillThereUnderItsAlias) {
  std::set<std::string> with_alias;
  for (const FaultHypothesis& hypothesis : all_hypotheses()) {
    if (id_with_alias(alias_of(hypothesis.cause.id)) == hypothesis.cause.id)
      with_alias.insert(hypothesis.cause.id);
  }
  EXPECT_EQ(with_alias.size(), 304);
  EXPECT_EQ(alias_of("ignored.input_forget"), "input_forget is ignored");
  EXPECT_EQ(alias_of("a_later_cause"), "a_later_cause");
}

}  // namespace
}  // namespace opdiff
