#include "bench/history.h"

#include <SQLiteCpp/SQLiteCpp.h>

#include <algorithm>

#include "reference_ops/core/error.h"

namespace opdiff {
namespace {

constexpr int kHistoryVersion = 1;
constexpr int kHistoryId = 0x6f706462;  // "opdb"
constexpr int kBusyMilliseconds = 60'000;
constexpr const char* kHistorySchema = R"(
CREATE TABLE runs(id INTEGER PRIMARY KEY, machine TEXT NOT NULL, target TEXT NOT NULL,
                  version TEXT NOT NULL, label TEXT NOT NULL, time TEXT NOT NULL);
CREATE TABLE measurements(id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs,
                          name TEXT NOT NULL, outcome TEXT NOT NULL, note TEXT NOT NULL);
CREATE TABLE figures(measurement INTEGER NOT NULL REFERENCES measurements, process INTEGER NOT NULL,
                     metric TEXT NOT NULL, value REAL NOT NULL CHECK (value > 0),
                     PRIMARY KEY (measurement, process, metric));
CREATE INDEX measurements_of_run ON measurements(run);)";

template <class Action>
auto with_file(const Path& path, Action action) {
  try {
    return action();
  } catch (const SQLite::Exception& error) {
    fail("the history {}: {}", path.string(), error.what());
  }
}

template <class... Values>
int64_t insert_row(SQLite::Database& database, const char* statement, const Values&... values) {
  SQLite::Statement insert(database, statement);
  int place = 0;
  (insert.bind(++place, values), ...);
  insert.exec();
  return database.getLastInsertRowid();
}

std::vector<Figures> stored_figures(SQLite::Database& database, int64_t measurement) {
  SQLite::Statement rows(database,
                         "SELECT process, metric, value FROM figures WHERE measurement = ?");
  rows.bind(1, measurement);
  std::map<int64_t, Figures> by_process;
  while (rows.executeStep()) {
    for (const Metric metric : kMetrics) {
      if (name_of(metric) == rows.getColumn(1).getString())
        by_process[rows.getColumn(0).getInt64()][metric] = rows.getColumn(2).getDouble();
    }
  }
  std::vector<Figures> processes;
  for (auto& entry : by_process) processes.push_back(std::move(entry.second));
  return processes;
}

}  // namespace

History::History(Path path, bool may_write) : path_(std::move(path)) {
  OPDIFF_REQUIRE(may_write || std::filesystem::exists(path_),
                 "there is no history at {}; `opdiff bench run` makes one", path_.string());
  const Path file = std::filesystem::absolute(path_);
  if (may_write) std::filesystem::create_directories(file.parent_path());
  with_file(path_, [&] {
    database_ = std::make_unique<SQLite::Database>(
        file.string(), SQLite::OPEN_READWRITE | (may_write ? SQLite::OPEN_CREATE : 0),
        kBusyMilliseconds);
    const auto number = [&](const char* query) { return database_->execAndGet(query).getInt(); };
    if (may_write) {
      SQLite::Transaction transaction(*database_, SQLite::TransactionBehavior::IMMEDIATE);
      if (number("SELECT count(*) FROM sqlite_master") == 0)
        database_->exec(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {};",
                                    kHistorySchema, kHistoryId, kHistoryVersion));
      transaction.commit();
    }
    OPDIFF_REQUIRE(number("PRAGMA application_id") == kHistoryId, "{} is not a history of opdiff's",
                   path_.string());
    OPDIFF_REQUIRE(number("PRAGMA user_version") == kHistoryVersion,
                   "{} is a history of version {}, and this opdiff reads version {}",
                   path_.string(), number("PRAGMA user_version"), kHistoryVersion);
  });
}

History::~History() = default;

void History::add(const std::vector<BenchRun>& runs) {
  with_file(path_, [&] {
    SQLite::Transaction transaction(*database_, SQLite::TransactionBehavior::IMMEDIATE);
    for (const BenchRun& run : runs) {
      const int64_t run_id = insert_row(*database_, "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?)",
                                        run.machine, run.target, run.version, run.label, run.time);
      for (const Measurement& each : run.measurements) {
        const int64_t id =
            insert_row(*database_, "INSERT INTO measurements VALUES (NULL, ?, ?, ?, ?)", run_id,
                       each.name, each.outcome, each.note);
        for (int64_t process = 0; process < std::ssize(each.processes); ++process) {
          for (const auto& [metric, value] : each.processes[process])
            insert_row(*database_, "INSERT INTO figures VALUES (?, ?, ?, ?)", id, process,
                       std::string(name_of(metric)), value);
        }
      }
    }
    transaction.commit();
  });
}

std::vector<BenchRun> History::runs() const {
  return with_file(path_, [&] {
    std::vector<BenchRun> all;
    SQLite::Statement runs(
        *database_,
        "SELECT machine, target, version, label, time, id FROM runs ORDER BY unixepoch(time), id");
    while (runs.executeStep()) {
      BenchRun& run = all.emplace_back(runs.getColumns<BenchRun, 5>());
      SQLite::Statement rows(
          *database_, "SELECT name, outcome, note, id FROM measurements WHERE run = ? ORDER BY id");
      rows.bind(1, runs.getColumn(5).getInt64());
      while (rows.executeStep()) {
        run.measurements.push_back({rows.getColumn(0).getString(), rows.getColumn(1).getString(),
                                    rows.getColumn(2).getString(),
                                    stored_figures(*database_, rows.getColumn(3).getInt64())});
      }
    }
    return all;
  });
}

}  // namespace opdiff
