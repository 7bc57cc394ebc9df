#pragma once

#include "golden/digest.h"
#include "targets/platform/files.h"

namespace opdiff {

// Golden cases with the digests of what the reference gives for them.
class Catalogue {
 public:
  // An entry that is no longer as its digests say.
  struct Change {
    std::string name;
    std::string what;  // "new", "removed", or the keys of the digests that differ
  };

  enum class Access { kRead, kChange, kCreateOrChange };

  // Without a folder: the one in the checkout that this program was built in, or else the copy
  // inside the program. One that may be changed is locked for as long as this lives.
  explicit Catalogue(std::optional<Path> folder, Access access = Access::kRead);

  // Those whose names match any of these shell patterns; all if there are none. Throws unless
  // every entry has its digests, and every digest its entry.
  [[nodiscard]] GoldenEntries entries(const Strings& patterns) const;
  [[nodiscard]] Path folder_of(const GoldenEntry& entry) const;
  [[nodiscard]] std::string title() const;

  // Errors name the entry.
  [[nodiscard]] BuiltCase compute(const GoldenEntry& entry) const;
  // Throws if the case or its outputs are not those of the digests.
  void require_intact(const GoldenEntry& entry, const BuiltCase& built) const;
  [[nodiscard]] std::vector<Change> verify(const GoldenEntries& chosen) const;

  std::vector<Change> regenerate();
  // `stored` is for an entry that has no line. Returns the name, which is an earlier entry's if
  // that has the same case. An empty name asks for one made from `stem`.
  std::string add(GoldenEntry entry, std::string_view stem, const std::optional<Case>& stored);

 private:
  [[nodiscard]] Path writable_folder() const;

  std::optional<Path> folder_;
  std::optional<FolderLock> lock_;
  std::string cases_text_;
  GoldenEntries entries_;
  DigestTable digests_;
};

}  // namespace opdiff
