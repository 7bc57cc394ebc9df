#include "bench/history.h"

#include "bench/database.h"

namespace opdiff {
namespace {

constexpr Database::Kind kHistory{"history", 0x6f706462 /* "opdb" */, 1, R"(
CREATE TABLE runs(id INTEGER PRIMARY KEY, machine TEXT NOT NULL, target TEXT NOT NULL,
                  version TEXT NOT NULL, label TEXT NOT NULL, time TEXT NOT NULL);
CREATE TABLE measurements(id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs,
                          name TEXT NOT NULL, outcome TEXT NOT NULL, note TEXT NOT NULL);
CREATE TABLE figures(measurement INTEGER NOT NULL REFERENCES measurements, process INTEGER NOT NULL,
                     metric TEXT NOT NULL, value REAL NOT NULL CHECK (value > 0),
                     PRIMARY KEY (measurement, process, metric));
CREATE INDEX measurements_of_run ON measurements(run);)"};

std::vector<Figures> stored_figures(const Database& database, int64_t measurement) {
  SQLite::Statement rows = database.query(
      "SELECT process, metric, value FROM figures WHERE measurement = ?", measurement);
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

History::History(const Path& path, bool may_write) {
  OPDIFF_REQUIRE(may_write || std::filesystem::exists(path),
                 "there is no history at {}; `opdiff bench run` makes one", path.string());
  database_ = std::make_unique<Database>(kHistory, path, may_write);
}

History::~History() = default;

void History::add(const std::vector<BenchRun>& runs) {
  database_->write([&] {
    for (const BenchRun& run : runs) {
      const int64_t run_id =
          database_->insert("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?)", run.machine,
                            run.target, run.version, run.label, run.time);
      for (const Measurement& each : run.measurements) {
        const int64_t id = database_->insert("INSERT INTO measurements VALUES (NULL, ?, ?, ?, ?)",
                                             run_id, each.name, each.outcome, each.note);
        for (int64_t process = 0; process < std::ssize(each.processes); ++process) {
          for (const auto& [metric, value] : each.processes[process])
            database_->insert("INSERT INTO figures VALUES (?, ?, ?, ?)", id, process,
                              std::string(name_of(metric)), value);
        }
      }
    }
  });
}

std::vector<BenchRun> History::runs() const {
  return database_->read([&] {
    std::vector<BenchRun> all;
    SQLite::Statement runs = database_->query(
        "SELECT machine, target, version, label, time, id FROM runs ORDER BY unixepoch(time), id");
    while (runs.executeStep()) {
      BenchRun& run = all.emplace_back(runs.getColumns<BenchRun, 5>());
      SQLite::Statement rows = database_->query(
          "SELECT name, outcome, note, id FROM measurements WHERE run = ? ORDER BY id",
          runs.getColumn(5).getInt64());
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
