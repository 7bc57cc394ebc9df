#include "targets/platform/posix_shell.h"

#include <cctype>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/platform/process.h"

namespace opdiff {

std::string shell_word(std::string_view text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || contains(std::string_view("@%+=:,./_-"), c);
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return word + "'";
}

std::string shell_words(const Strings& command) {
  Strings words;
  for (const std::string& argument : command) words.push_back(shell_word(argument));
  return join(words, " ");
}

std::string temporary_folder_script(const std::string& parent) {
  // A hung program never notices that its input has closed, so a background loop watches the
  // parent, which is the ssh or adb server's process.
  return "t=" + (parent.empty() ? "${TMPDIR:-/tmp}" : shell_word(parent)) +
         R"(; d=$(mktemp -d "$t/opdiff.XXXXXX") && cd "$d" && {
(trap '' HUP; while kill -0 $PPID || [ -d /proc/$PPID ]; do kill -0 $$ || break; sleep 1; done
rm -rf "$d"; kill -9 -$$) </dev/null >/dev/null 2>&1 &
})";
}

std::string ending_of_shell_status(int64_t status) {
  // A shell reports a signal as 128 plus its number.
  return status > 128 && status < 160 ? signal_ending(static_cast<int>(status - 128))
                                      : exit_ending(static_cast<int>(status));
}

}  // namespace opdiff
