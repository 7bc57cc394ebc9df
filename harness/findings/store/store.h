#pragma once

#include <functional>

#include "harness/findings/store/records.h"
#include "targets/platform/files.h"

namespace opdiff {

class Database;

// What a store has of one target.
struct StoredTarget {
  Json about = Json::object();
  Results results;
  std::vector<Json> cards;  // each entry of the log, as the report of its own run gave it
  AccuracyPolicy policy{};
};

// One campaign, or one shard of it, in an SQLite file. docs/formats.md has the schema.
class ResultStore {
 public:
  // `settings` are stored if the file is new. Without them, it must exist.
  explicit ResultStore(const Path& path, const Json& settings = {});
  ~ResultStore();

  [[nodiscard]] Json settings() const;
  // The number of targets that the campaign has begun.
  [[nodiscard]] int64_t targets() const;
  [[nodiscard]] Json about(int64_t target) const;
  // `policy` serves where the store has none.
  [[nodiscard]] StoredTarget load(int64_t target, const AccuracyPolicy& policy = {}) const;
  void for_each_case(int64_t target, const std::function<void(const CaseRecord&)>& take) const;

  // Writes, in one transaction, the results' unsaved cases, their state, and the entries of their
  // log from `first` on.
  void save(int64_t target, const Json& about, const Results& results, const AccuracyPolicy& policy,
            size_t first, const std::function<Json(size_t)>& card);

 private:
  std::unique_ptr<Database> database_;
};

}  // namespace opdiff
