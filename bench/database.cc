#include "bench/database.h"

namespace opdiff {

Database::Database(const Kind& kind, Path path, bool may_create)
    : title_(kind.title), path_(std::move(path)) {
  constexpr int kBusyMilliseconds = 60'000;
  const Path file = std::filesystem::absolute(path_);
  if (may_create) std::filesystem::create_directories(file.parent_path());
  read([&] {
    file_ = std::make_unique<SQLite::Database>(
        file.string(), SQLite::OPEN_READWRITE | (may_create ? SQLite::OPEN_CREATE : 0),
        kBusyMilliseconds);
    const auto number = [&](const char* query) { return file_->execAndGet(query).getInt(); };
    if (may_create) {
      write([&] {
        if (number("SELECT count(*) FROM sqlite_master") == 0)
          file_->exec(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {};",
                                  kind.schema, kind.application_id, kind.version));
      });
    }
    OPDIFF_REQUIRE(number("PRAGMA application_id") == kind.application_id,
                   "{} is not a {} of opdiff's", path_.string(), title_);
    OPDIFF_REQUIRE(number("PRAGMA user_version") == kind.version,
                   "{} is a {} of version {}, and this opdiff reads version {}", path_.string(),
                   title_, number("PRAGMA user_version"), kind.version);
  });
}

}  // namespace opdiff
