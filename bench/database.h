#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include "reference_ops/core/error.h"
#include "targets/platform/files.h"

namespace opdiff {

// An SQLite file of one of opdiff's formats.
class Database {
 public:
  struct Kind {
    const char* title;  // "history"
    int application_id;
    int version;
    const char* schema;
  };

  // Throws if the file is another program's, or a later release's.
  Database(const Kind& kind, Path path, bool may_create);

  // Runs `action` in one transaction. An error names the file.
  template <class Action>
  void write(const Action& action) {
    read([&] {
      SQLite::Transaction transaction(*file_, SQLite::TransactionBehavior::IMMEDIATE);
      action();
      transaction.commit();
    });
  }
  template <class Action>
  auto read(const Action& action) const {
    try {
      return action();
    } catch (const SQLite::Exception& error) {
      fail("the {} {}: {}", title_, path_.string(), error.what());
    }
  }

  [[nodiscard]] bool has_table(const char* name) const { return file_->tableExists(name); }
  void execute(const char* statements) { file_->exec(statements); }
  template <class... Values>
  [[nodiscard]] SQLite::Statement query(const char* text, const Values&... values) const {
    SQLite::Statement statement(*file_, text);
    [[maybe_unused]] int place = 0;
    (statement.bind(++place, values), ...);
    return statement;
  }
  template <class... Values>
  int64_t insert(const char* text, const Values&... values) {
    query(text, values...).exec();
    return file_->getLastInsertRowid();
  }

 private:
  std::string title_;
  Path path_;
  std::unique_ptr<SQLite::Database> file_;
};

}  // namespace opdiff
