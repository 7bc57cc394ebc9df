#pragma once

#include "golden/catalogue.h"
#include "harness/report/text.h"

namespace opdiff {

struct GoldenChanges {
  std::string catalogue;  // its title
  std::vector<Catalogue::Change> changes;
  // How many entries were verified. Empty if the digests were rewritten instead.
  std::optional<int64_t> verified{};

  [[nodiscard]] bool passed() const { return !verified || changes.empty(); }
};
View view_of(const GoldenChanges& report);

struct GoldenList {
  GoldenEntries entries;
};
View view_of(const GoldenList& report);

struct GoldenAddition {
  std::string catalogue;
  std::string name;
};
View view_of(const GoldenAddition& report);

struct GoldenExport {
  std::string profile;
  size_t header_case_bytes;
  std::map<std::string, int64_t> written{};  // the number of cases in each folder or file
  // The entries that were left out, by the reason.
  Strings not_in_profile{};
  Strings not_in_header{};
  Strings too_large{};

  [[nodiscard]] bool passed() const { return !written.empty(); }
};
View view_of(const GoldenExport& report);

}  // namespace opdiff
