#pragma once

#include "targets/platform/process.h"
#include "targets/remote/place.h"

namespace opdiff {

// Thrown when the connection to a board fails. That is no fault of the backend.
struct LostConnection {
  std::string message;
};

// A shell on a board, in a new folder with the place's files. When the connection ends, for any
// reason, the board stops what still runs and deletes the folder.
// Each function throws LostConnection.
class RemoteShell {
 public:
  explicit RemoteShell(const Place& place);

  // A name is a path below the folder.
  void put(const std::string& name, std::string_view bytes);
  std::optional<std::string> get(const std::string& name);
  // Deletes all but the place's files.
  void clear();
  // After a timeout, the shell is of no more use.
  Completion run(const Strings& command, Seconds timeout);
  // The command takes over the connection's stdin and stdout.
  std::unique_ptr<Process> become(const Strings& command) &&;

 private:
  // Gives the script's exit status; nothing if it takes too long.
  std::optional<int64_t> perform(const std::string& script, Seconds timeout);
  std::optional<int64_t> answer(Seconds timeout);
  int64_t quickly(const std::optional<int64_t>& status);
  void require(Process::Progress progress);
  [[noreturn]] void lose();

  std::unique_ptr<Process> process_;
  Strings copied_;
};

// Reads how the command of become() ended from its last output, and removes that report from
// `output`.
std::string remote_ending(std::string& output);

}  // namespace opdiff
