#include "targets/remote/shell.h"

#include "reference_ops/core/text.h"
#include "targets/platform/files.h"
#include "targets/platform/posix_shell.h"

namespace opdiff {
namespace {

// This starts each answer, since a login script may print too. The shell reports how a program
// ended, since ssh's exit status cannot tell that from a lost connection.
constexpr std::string_view kMark = "opdiff-status:";
constexpr Seconds kTransferTimeout{600};

}  // namespace

RemoteShell::RemoteShell(const Place& place) : process_(std::make_unique<Process>(place.connect)) {
  const int64_t status = quickly(perform(temporary_folder_script(place.scratch), Seconds(60)));
  OPDIFF_REQUIRE(status == 0, "cannot make a folder on the board: {}",
                 trimmed(process_->take_output()));
  for (const std::string& file : place.copy)
    put(copied_.emplace_back(Path(file).filename().string()), read_file(file));
}

void RemoteShell::put(const std::string& name, std::string_view bytes) {
  // A shell reads ahead, so the bytes wait until it has read this whole command. dd is in every
  // BusyBox and toybox, and `head -c` is not. It stops at a short read, hence the loop.
  const std::string script = fmt::format(
      R"(f={}; mkdir -p "${{f%/*}}"; : >"$f"; echo {}0; )"
      R"(while n=$(({} - $(wc -c <"$f"))) && [ $n -gt 0 ] && )"
      R"(dd bs=$((n < 1048576 ? n : 1048576)) count=1 >>"$f" 2>/dev/null && )"
      R"([ $(({} - $(wc -c <"$f"))) -lt $n ]; do :; done; )"
      R"([ $n -eq 0 ] && chmod +x "$f" || {{ echo "cannot write $f on the board" >&2; exit 1; }})",
      shell_word("./" + name), kMark, bytes.size(), bytes.size());
  quickly(perform(script, kTransferTimeout));
  require(process_->send(bytes, after(kTransferTimeout)));
  quickly(answer(kTransferTimeout));
}

std::optional<std::string> RemoteShell::get(const std::string& name) {
  const std::string file = shell_word("./" + name);
  const int64_t size = quickly(perform(
      fmt::format("if [ -f {0} ]; then echo {1}$(($(wc -c <{0}))); cat {0}; else echo {1}-1; fi",
                  file, kMark),
      kTransferTimeout));
  OPDIFF_REQUIRE(size <= int64_t{kMaxFileBytes},
                 "{} on the board has {} bytes, past the limit of {}", name, size, kMaxFileBytes);
  std::string bytes;
  if (size > 0) require(process_->receive(size, bytes, after(kTransferTimeout)));
  quickly(answer(kTransferTimeout));
  return size < 0 ? std::nullopt : std::optional(bytes);
}

void RemoteShell::clear() {
  std::string kept = "''";
  for (const std::string& name : copied_) kept += "|" + shell_word(name);
  quickly(perform(
      fmt::format(R"(for f in *; do case $f in {}) ;; *) rm -rf "./$f";; esac; done)", kept),
      kTransferTimeout));
}

Completion RemoteShell::run(const Strings& command, Seconds timeout) {
  const std::optional<int64_t> status =
      perform(fmt::format("(exec {}) </dev/null >opdiff.log 2>&1", shell_words(command)), timeout);
  if (!status) return {"", "", true};
  return {ending_of_shell_status(*status), get("opdiff.log").value_or("")};
}

std::unique_ptr<Process> RemoteShell::become(const Strings& command) && {
  quickly(perform(fmt::format(R"(echo {0}0; (exec {1}); echo {0}$? >&2; cd /; rm -rf "$d"; exit)",
                              kMark, shell_words(command)),
                  kTransferTimeout));
  process_->take_output();
  return std::move(process_);
}

std::optional<int64_t> RemoteShell::perform(const std::string& script, Seconds timeout) {
  require(process_->send(fmt::format("{{ {}\necho {}$?; }}\n", script, kMark), after(timeout)));
  return answer(timeout);
}

std::optional<int64_t> RemoteShell::answer(Seconds timeout) {
  const Clock::time_point deadline = after(timeout);
  for (std::string line, byte;;) {
    const Process::Progress progress = process_->receive(1, byte, deadline);
    if (progress == Process::Progress::kTimedOut) return std::nullopt;
    require(progress);
    if (byte != "\n") {
      line += byte;
    } else if (const size_t mark = line.find(kMark); mark != std::string::npos) {
      return parse_int(trimmed(line.substr(mark + kMark.size())));
    }
  }
}

int64_t RemoteShell::quickly(const std::optional<int64_t>& status) {
  if (!status) throw LostConnection{"the board does not answer"};
  return *status;
}

void RemoteShell::require(Process::Progress progress) {
  if (progress != Process::Progress::kDone) lose();
}

void RemoteShell::lose() {
  const std::string ending = process_->wait(after(Seconds(2)));
  const std::string output = trimmed(process_->take_output());
  throw LostConnection{output.empty() ? "the connection ended with " + ending : output};
}

std::string remote_ending(std::string& output) {
  const size_t mark = output.rfind(kMark);
  if (mark == std::string::npos)
    throw LostConnection{output.empty() ? "the connection ended" : trimmed(output)};
  const int64_t status = std::strtol(output.c_str() + mark + kMark.size(), nullptr, 10);
  output.erase(mark);
  return ending_of_shell_status(status);
}

}  // namespace opdiff
