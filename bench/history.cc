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

// Release 0.1 lacks these tables, so the first write adds them. It ignores them too, so the version
// stays, and jobs with either release can share one history.
constexpr const char* kAddedTables = R"(
CREATE TABLE IF NOT EXISTS controls(measurement INTEGER PRIMARY KEY REFERENCES measurements,
                                    control TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS ratios(measurement INTEGER NOT NULL REFERENCES measurements,
                                  process INTEGER NOT NULL, metric TEXT NOT NULL,
                                  value REAL NOT NULL CHECK (value > 0),
                                  PRIMARY KEY (measurement, process, metric));
CREATE TABLE IF NOT EXISTS layers(measurement INTEGER NOT NULL REFERENCES measurements,
                                  place INTEGER NOT NULL, name TEXT NOT NULL, seconds REAL NOT NULL,
                                  to_control REAL NOT NULL, PRIMARY KEY (measurement, place));)";

void store_figures(Database& database, const std::string& table, int64_t measurement,
                   const std::vector<Figures>& processes) {
  const std::string statement = fmt::format("INSERT INTO {} VALUES (?, ?, ?, ?)", table);
  for (int64_t process = 0; process < std::ssize(processes); ++process) {
    for (const auto& [metric, value] : processes[process])
      database.insert(statement.c_str(), measurement, process, std::string(name_of(metric)), value);
  }
}

void store_measurement(Database& database, int64_t run, const Measurement& measurement) {
  const int64_t id = database.insert("INSERT INTO measurements VALUES (NULL, ?, ?, ?, ?)", run,
                                     measurement.name, measurement.outcome, measurement.note);
  store_figures(database, "figures", id, measurement.processes);
  store_figures(database, "ratios", id, measurement.to_control);
  if (!measurement.control.empty())
    database.insert("INSERT INTO controls VALUES (?, ?)", id, measurement.control);
  int64_t place = 0;
  for (const LayerTime& layer : measurement.layers)
    database.insert("INSERT INTO layers VALUES (?, ?, ?, ?, ?)", id, place++, layer.name,
                    layer.seconds, layer.to_control);
}

std::vector<Figures> stored_figures(const Database& database, const std::string& table,
                                    int64_t measurement) {
  SQLite::Statement rows = database.query(
      fmt::format("SELECT process, metric, value FROM {} WHERE measurement = ?", table).c_str(),
      measurement);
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

void read_added_tables(const Database& database, int64_t id, Measurement& measurement) {
  SQLite::Statement control =
      database.query("SELECT control FROM controls WHERE measurement = ?", id);
  if (control.executeStep()) {
    measurement.control = control.getColumn(0).getString();
    measurement.to_control = stored_figures(database, "ratios", id);
  }
  SQLite::Statement layers = database.query(
      "SELECT name, seconds, to_control FROM layers WHERE measurement = ? ORDER BY place", id);
  while (layers.executeStep()) measurement.layers.push_back(layers.getColumns<LayerTime, 3>());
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
    database_->execute(kAddedTables);
    for (const BenchRun& run : runs) {
      const int64_t run_id =
          database_->insert("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?)", run.machine,
                            run.target, run.version, run.label, run.time);
      for (const Measurement& each : run.measurements) store_measurement(*database_, run_id, each);
    }
  });
}

std::vector<BenchRun> History::runs() const {
  return database_->read([&] {
    std::vector<BenchRun> all;
    const bool has_added_tables = database_->has_table("controls");
    SQLite::Statement runs = database_->query(
        "SELECT machine, target, version, label, time, id FROM runs ORDER BY unixepoch(time), id");
    while (runs.executeStep()) {
      BenchRun& run = all.emplace_back(runs.getColumns<BenchRun, 5>());
      SQLite::Statement rows = database_->query(
          "SELECT name, outcome, note, id FROM measurements WHERE run = ? ORDER BY id",
          runs.getColumn(5).getInt64());
      while (rows.executeStep()) {
        const int64_t id = rows.getColumn(3).getInt64();
        Measurement& measurement = run.measurements.emplace_back(rows.getColumns<Measurement, 3>());
        measurement.processes = stored_figures(*database_, "figures", id);
        if (has_added_tables) read_added_tables(*database_, id, measurement);
      }
    }
    return all;
  });
}

}  // namespace opdiff
