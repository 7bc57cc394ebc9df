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

  // Without a folder, it opens the catalogue of the checkout in which this program was built, or
  // else the copy inside the program. If it may be changed, it is locked while this object lives.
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
  // Adds an entry, and returns its name. If an entry already has the same case, that one's name is
  // returned. An entry without a name gets one made from `stem`. `stored` is the model of an entry
  // that has no case line.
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
