#include "harness/findings/store/store.h"

#include <SQLiteCpp/VariadicBind.h>

#include "bench/database.h"

namespace opdiff {
namespace {

constexpr Database::Kind kResultStore{"store of results", 0x6f706472 /* "opdr" */, 1, R"(
CREATE TABLE campaign(settings TEXT NOT NULL);
CREATE TABLE targets(target INTEGER PRIMARY KEY, about TEXT NOT NULL, state TEXT NOT NULL);
CREATE TABLE findings(target INTEGER NOT NULL, finding INTEGER NOT NULL, card TEXT NOT NULL,
                      record TEXT NOT NULL, outputs BLOB NOT NULL, PRIMARY KEY (target, finding));
CREATE TABLE cases(target INTEGER NOT NULL, number INTEGER NOT NULL, digest INTEGER NOT NULL,
                   op TEXT NOT NULL, elements INTEGER NOT NULL, outcome TEXT NOT NULL,
                   finding INTEGER NOT NULL, PRIMARY KEY (target, number)) WITHOUT ROWID;)"};

Json json_column(SQLite::Statement& row, int column) {
  return Json::parse(row.getColumn(column).getString());
}

void write_findings(const Database& database, int64_t target, const Results& results, size_t first,
                    const std::function<Json(size_t)>& card) {
  for (size_t place = first; place < results.log.size(); ++place) {
    // The row of an earlier release stays as that wrote it.
    if (results.log[place].diagnosis->stored_words) continue;
    const FindingRecord record = record_of(results.log[place]);
    SQLite::Statement row = database.query("REPLACE INTO findings VALUES (?, ?, ?, ?, ?)", target,
                                           static_cast<int64_t>(place), json_text(card(place), -1),
                                           json_text(record.fields, -1));
    row.bindNoCopy(5, static_cast<const void*>(record.outputs.data()),
                   static_cast<int>(record.outputs.size()));
    row.exec();
  }
}

}  // namespace

ResultStore::ResultStore(const Path& path, const Json& settings)
    : database_(std::make_unique<Database>(kResultStore, path, !settings.is_null())) {
  if (settings.is_null()) return;
  database_->write([&] {
    database_->insert("INSERT INTO campaign SELECT ? WHERE NOT EXISTS (SELECT * FROM campaign)",
                      json_text(settings, -1));
  });
}

ResultStore::~ResultStore() = default;

Json ResultStore::settings() const {
  return database_->read([&] {
    SQLite::Statement row = database_->query("SELECT settings FROM campaign");
    Json settings = row.executeStep() ? json_column(row, 0) : Json();
    if (settings.is_object()) settings.emplace("generator", kGeneratorOfUnmarkedResults);
    return settings;
  });
}

int64_t ResultStore::targets() const {
  return database_->read([&] {
    SQLite::Statement row = database_->query("SELECT count(*) FROM targets");
    row.executeStep();
    return row.getColumn(0).getInt64();
  });
}

Json ResultStore::about(int64_t target) const {
  return database_->read([&] {
    SQLite::Statement row = database_->query("SELECT about FROM targets WHERE target = ?", target);
    row.executeStep();
    return json_column(row, 0);
  });
}

StoredTarget ResultStore::load(int64_t target, const AccuracyPolicy& policy) const {
  StoredTarget stored;
  std::vector<FindingRecord> records;
  database_->read([&] {
    // While this row is open, a campaign that still runs cannot change the others.
    SQLite::Statement row =
        database_->query("SELECT about, state FROM targets WHERE target = ?", target);
    row.executeStep();
    stored.about = json_column(row, 0);
    const Json state = json_column(row, 1);
    restore_state(state, stored.results);
    stored.policy = state.contains("policy") ? restored_policy(state["policy"]) : policy;
    SQLite::Statement findings = database_->query(
        "SELECT card, record, outputs FROM findings WHERE target = ? ORDER BY finding", target);
    while (findings.executeStep()) {
      stored.cards.push_back(json_column(findings, 0));
      records.push_back({json_column(findings, 1), findings.getColumn(2).getString()});
    }
    int64_t next = 0;
    for_each_case(target, [&](const CaseRecord& each) {
      ++stored.results.by_family[each.family].by_size[each.elements][each.outcome];
      if (each.entry < 0 && is_failure(each.outcome)) ++stored.results.undiagnosed[each.outcome];
      for (; next < each.number; ++next) stored.results.gaps.push_back(next);
      ++next;
    });
  });
  for (size_t place = 0; place < records.size(); ++place)
    restore_entry(records[place], stored.cards[place], stored.policy, stored.results.log.at(place));
  return stored;
}

void ResultStore::for_each_case(int64_t target,
                                const std::function<void(const CaseRecord&)>& take) const {
  database_->read([&] {
    SQLite::Statement row = database_->query(
        "SELECT number, digest, op, elements, outcome, finding FROM cases WHERE target = ? "
        "ORDER BY number",
        target);
    while (row.executeStep()) {
      take({row.getColumn(0).getInt64(), row.getColumn(1).getInt64(), row.getColumn(2).getString(),
            row.getColumn(3).getInt64(), outcome_named(row.getColumn(4).getString()),
            row.getColumn(5).getInt64()});
    }
  });
}

void ResultStore::save(int64_t target, const Json& about, const Results& results,
                       const AccuracyPolicy& policy, size_t first,
                       const std::function<Json(size_t)>& card) {
  Json state = state_of(results);
  state["policy"] = policy_record(policy);
  database_->write([&] {
    database_->insert("REPLACE INTO targets VALUES (?, ?, ?)", target, json_text(about, -1),
                      json_text(state, -1));
    write_findings(*database_, target, results, first, card);
    SQLite::Statement row = database_->query("INSERT INTO cases VALUES (?, ?, ?, ?, ?, ?, ?)");
    for (const CaseRecord& each : results.unsaved) {
      SQLite::bind(row, target, each.number, each.digest, each.family, each.elements,
                   std::string(name_of(each.outcome)), each.entry);
      row.exec();
      row.reset();
    }
  });
}

}  // namespace opdiff
