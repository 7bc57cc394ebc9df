#pragma once

#include <memory>

#include "bench/figures.h"
#include "targets/platform/files.h"

namespace opdiff {

class Database;

// Benchmark runs in one SQLite file. docs/formats.md has the schema.
class History {
 public:
  // Throws if the file is another program's, or a later release's.
  History(const Path& path, bool may_write);
  ~History();

  // Adds the runs in one transaction.
  void add(const std::vector<BenchRun>& runs);
  // The oldest first.
  [[nodiscard]] std::vector<BenchRun> runs() const;

 private:
  std::unique_ptr<Database> database_;
};

}  // namespace opdiff
