#pragma once

#include "harness/findings/store/store.h"
#include "harness/report/run_report.h"
#include "targets/platform/process.h"

namespace opdiff {

// Keeps a campaign's results in its folder as they come.
class Recorder {
 public:
  // Unless it `resumes`, a new store takes the place of an earlier one.
  Recorder(const RunReport& run, bool resumes);

  // What an earlier run of the campaign has left of this target, if anything.
  [[nodiscard]] std::optional<Results> earlier(size_t target) const;

  // Stores what finish_diagnoses made of the earlier results, and reads them again.
  Results renumber(size_t target, const Results& results, const Ints& new_places);
  // Saves at once if there is a new finding, and otherwise about once a second.
  void update(size_t target, Results& results);
  void finish(size_t target, Results& results);

 private:
  void save(size_t target, Results& results, size_t first_finding, bool is_finished);

  const RunReport& run_;
  std::optional<FileLock> lock_;
  std::optional<ResultStore> store_;  // absent while another run has the folder
  size_t findings_saved_ = 0;
  Clock::time_point next_save_{};
  Clock::time_point next_whole_save_{};
};

}  // namespace opdiff
