#pragma once

#include <nlohmann/json_fwd.hpp>

#include "harness/report/run_report.h"

namespace opdiff {

class ResultStore;

// Saves a campaign's results to the store in its folder as they come.
class Recorder {
 public:
  // Unless it `resumes`, an earlier store is renamed, and a new one is started.
  Recorder(const RunReport& run, bool resumes);
  ~Recorder();

  // What an earlier run of the campaign has left of this target, if anything.
  [[nodiscard]] std::optional<Results> earlier(size_t target) const;

  // Saves at once if there is a new finding, and otherwise about once a second.
  void update(size_t target, Results& results);
  void finish(size_t target, Results& results);

 private:
  void save(size_t target, Results& results, bool is_finished);

  const RunReport& run_;
  std::optional<FileLock> lock_;
  std::unique_ptr<ResultStore> store_;  // null while another run has the folder
  size_t entries_saved_ = 0;
  size_t findings_saved_ = 0;
  Clock::time_point next_save_{};
};

// The version of the generator that the stored campaign of this run goes on with.
int generator_to_resume(const RunReport& run);

// The settings that choose and judge a campaign's cases, in one line. It is the same for all of its
// shards, and empty for a run of given cases.
std::string campaign_of(const RunReport& run);
std::string campaign_of(nlohmann::ordered_json stored_settings);

}  // namespace opdiff
