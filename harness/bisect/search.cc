#include "harness/bisect/search.h"

namespace opdiff {
namespace {

// The middle of the longest row of untried releases. Skipped releases often come in a row, so this
// leaves their neighbours for last.
std::optional<size_t> next_release(const ReleaseVerdicts& verdicts, const ReleaseRange& range) {
  std::optional<size_t> next;
  size_t longest = 1;
  size_t tried = range.last_good;
  for (size_t place = tried + 1; place <= range.first_bad; ++place) {
    if (!verdicts[place]) continue;
    if (place - tried > longest) {
      longest = place - tried;
      next = tried + longest / 2;
    }
    tried = place;
  }
  return next;
}

}  // namespace

ReleaseRange search_releases(ReleaseVerdicts& verdicts,
                             const std::function<ReleaseVerdict(size_t)>& judge) {
  ReleaseRange range{0, verdicts.size() - 1};
  while (const std::optional<size_t> place = next_release(verdicts, range)) {
    const ReleaseVerdict::State state = verdicts[*place].emplace(judge(*place)).state;
    if (state == ReleaseVerdict::State::kGood) range.last_good = *place;
    if (state == ReleaseVerdict::State::kBad) range.first_bad = *place;
  }
  return range;
}

}  // namespace opdiff
