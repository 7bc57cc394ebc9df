#include "targets/platform/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "targets/platform/interrupt.h"

namespace opdiff {
namespace {

constexpr size_t kKeptLogBytes = 16 << 20;
constexpr int kPollMilliseconds = 50;
constexpr int kWakeupMilliseconds = 20;
// In the child.
constexpr int kWakeupNumber = 98;
constexpr int kLifelineNumber = 99;

void own_ends(int result, const std::array<int, 2>& ends, Descriptor& first, Descriptor& second) {
  if (result != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  first.reset(ends[0]);
  second.reset(ends[1]);
}

void make_pipe(Descriptor& reader, Descriptor& writer) {
  std::array<int, 2> ends{};
  own_ends(pipe2(ends.data(), O_CLOEXEC), ends, reader, writer);
}

// `passed` pairs our descriptors with their numbers in the child.
pid_t spawn(Strings command, const std::string& folder,
            std::initializer_list<std::pair<int, int>> passed) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [ours, theirs] : passed)
    posix_spawn_file_actions_adddup2(&actions, ours, theirs);
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  // Ctrl-C at the terminal must not look like a crash of the backend.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::vector<char*> arguments;
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  OPDIFF_REQUIRE(error == 0, "cannot start {}: {}", command[0],
                 std::generic_category().message(error));
  return pid;
}

}  // namespace

std::string signal_ending(int signal) {
  const char* name = sigabbrev_np(signal);
  return name ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

std::string exit_ending(int status) {
  return status == 0 ? "" : fmt::format("exit status {}", status);
}

bool is_signal_ending(std::string_view ending) {
  return !ending.empty() && !ending.starts_with("exit status");
}

Process::Process(const Strings& command, const std::string& folder) {
  Descriptor their_channel;
  Descriptor their_log;
  Descriptor their_lifeline;
  // The channel is a socket, since writing to a pipe with no reader would raise SIGPIPE.
  std::array<int, 2> ends{};
  own_ends(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), ends, channel_,
           their_channel);
  make_pipe(log_, their_log);
  make_pipe(their_lifeline, lifeline_);
  wakeup_.reset(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (wakeup_.get() < 0)
    throw std::system_error(errno, std::generic_category(), "cannot make an eventfd");
  pid_ = spawn(command, folder,
               {{their_channel.get(), STDIN_FILENO},
                {their_channel.get(), STDOUT_FILENO},
                {(folder.empty() ? their_log : their_channel).get(), STDERR_FILENO},
                {wakeup_.get(), kWakeupNumber},
                {their_lifeline.get(), kLifelineNumber}});
  fcntl(log_.get(), F_SETFL, O_NONBLOCK);
  // If a backend takes all memory, the kernel should stop it, and nothing else.
  std::ofstream(fmt::format("/proc/{}/oom_score_adj", pid_)) << 1000;
  // When our end closes, even by kill -9, the kernel kills the child's group.
  fcntl(their_lifeline.get(), F_SETOWN, -pid_);
  fcntl(their_lifeline.get(), F_SETSIG, SIGKILL);
  fcntl(their_lifeline.get(), F_SETFL, O_ASYNC);
}

Process::~Process() {
  kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

Process::Progress Process::send(std::string_view bytes, Clock::time_point deadline) {
  while (!bytes.empty()) {
    const ssize_t sent =
        ::send(channel_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN) return Progress::kEnded;
    if (sent > 0) bytes.remove_prefix(sent);
    if (!bytes.empty() && !await(POLLOUT, deadline)) return Progress::kTimedOut;
  }
  return Progress::kDone;
}

Process::Progress Process::receive(size_t count, std::string& bytes, Clock::time_point deadline) {
  bytes.assign(unread_, 0, count);
  unread_.erase(0, count);
  std::array<char, 1 << 16> buffer;
  for (bytes.reserve(count); bytes.size() < count;) {
    if (!await(POLLIN, deadline)) return Progress::kTimedOut;
    const ssize_t got = read(channel_.get(), buffer.data(), buffer.size());
    if (got <= 0) return Progress::kEnded;
    const size_t wanted = std::min<size_t>(got, count - bytes.size());
    bytes.append(buffer.data(), wanted);
    unread_.assign(buffer.data() + wanted, got - wanted);
  }
  return Progress::kDone;
}

void Process::wait_for_wakeup() {
  // The channel is watched only for its end.
  std::array<pollfd, 3> watched{
      {{wakeup_.get(), POLLIN, 0}, {log_.get(), POLLIN, 0}, {channel_.get(), 0, 0}}};
  poll(watched.data(), watched.size(), kWakeupMilliseconds);
}

bool Process::take_wakeup() {
  eventfd_t count = 0;
  return eventfd_read(wakeup_.get(), &count) == 0;
}

std::string Process::wait(Clock::time_point deadline) {
  siginfo_t ending{};
  // WNOWAIT leaves the child a zombie, so its id cannot be reused before the destructor kills its
  // group.
  while (waitid(P_PID, pid_, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 && ending.si_pid == 0) {
    if (interrupted()) throw Interrupted{};
    if (Clock::now() > deadline) return "its output closed";
    collect_output();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return (ending.si_code == CLD_EXITED ? exit_ending : signal_ending)(ending.si_status);
}

Completion Process::complete(Clock::time_point deadline) {
  shutdown(channel_.get(), SHUT_WR);
  std::string log = std::exchange(unread_, "");
  std::array<char, 1 << 16> buffer;
  while (await(POLLIN, deadline)) {
    const ssize_t got = read(channel_.get(), buffer.data(), buffer.size());
    if (got <= 0) return {wait(deadline), std::move(log)};
    log.append(buffer.data(), got);
    if (log.size() > kKeptLogBytes) log.erase(0, kKeptLogBytes / 2);
  }
  return {"", std::move(log), true};
}

std::string Process::take_output(size_t most_bytes) {
  // Read only once, so that a child that never stops printing cannot hold us here.
  collect_output();
  if (output_.size() > most_bytes) output_.erase(0, output_.size() - most_bytes);
  return std::exchange(output_, "");
}

bool Process::await(short event, Clock::time_point deadline) {
  while (Clock::now() < deadline) {
    if (interrupted()) throw Interrupted{};
    std::array<pollfd, 2> watched{{{channel_.get(), event, 0}, {log_.get(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), kPollMilliseconds);
    if (watched[1].revents != 0 && !collect_output()) log_.reset();
    if (watched[0].revents != 0) return true;
  }
  return false;
}

bool Process::collect_output() {
  std::array<char, 1 << 16> buffer;
  const ssize_t got = read(log_.get(), buffer.data(), buffer.size());
  if (got > 0) output_.append(buffer.data(), got);
  if (output_.size() > kLongestOutput) output_.erase(0, output_.size() - kLongestOutput);
  return got != 0;
}

}  // namespace opdiff
