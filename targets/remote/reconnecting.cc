#include "targets/remote/reconnecting.h"

#include <thread>

#include "targets/platform/interrupt.h"
#include "targets/platform/notes.h"
#include "targets/remote/shell.h"

namespace opdiff {
namespace {

constexpr Seconds kLongestAbsence{180};
constexpr int kMostLossesInOneCase = 3;

template <class Inner>
class Connection {
 public:
  Connection(std::string name, std::function<std::unique_ptr<Inner>()> make)
      : name_(std::move(name)), make_(std::move(make)) {}

  Inner& connected() {
    const Clock::time_point deadline = after(kLongestAbsence);
    for (Seconds pause{0.25}; !inner_; pause = std::min(2 * pause, Seconds(8))) {
      try {
        std::unique_ptr<Inner> fresh = make_();
        version_ = fresh->version();
        inner_ = std::move(fresh);
        has_answered_ = true;
      } catch (const LostConnection& lost) {
        // An Error would be held against one case, but this must end the whole run.
        if (!has_answered_ || Clock::now() > deadline)
          throw std::runtime_error(fmt::format("cannot reach {}: {}", name_, lost.message));
        for (const auto end = after(pause); Clock::now() < end && !interrupted();)
          std::this_thread::sleep_for(std::chrono::milliseconds(50));
        if (interrupted()) throw Interrupted{};
      }
    }
    return *inner_;
  }

  std::string version() {
    connected();
    return version_;
  }

  // Throws a Failure if the action itself keeps taking the board down.
  template <class Action>
  auto attempt(const Action& action) {
    for (int losses = 1;; ++losses) {
      try {
        return action(connected(), losses > 1);
      } catch (const LostConnection& lost) {
        drop();
        notify("The connection to {} is lost. Connecting again.", name_);
        if (losses < kMostLossesInOneCase) continue;
        throw Failure{Failure::Kind::kCrash, "load or run",
                      "a lost connection to the board, on each of three tries", lost.message};
      }
    }
  }

  void drop() { inner_.reset(); }

 private:
  std::string name_;
  std::function<std::unique_ptr<Inner>()> make_;
  std::unique_ptr<Inner> inner_;
  std::string version_;
  bool has_answered_ = false;
};

class ReconnectingTarget final : public Target, Connection<Target> {
 public:
  using Connection::Connection;

  Execution execute(const Case& test, Seconds timeout) override {
    try {
      return attempt([&](Target& target, bool) { return target.execute(test, timeout); });
    } catch (const Failure& failure) {
      return {{}, failure};
    }
  }
  void restart() override { drop(); }
  std::string version() override { return Connection::version(); }
};

class ReconnectingStopwatch final : public Stopwatch, Connection<Stopwatch> {
 public:
  using Connection::Connection;

  std::string version() override { return Connection::version(); }
  Opening open(const Case& test) override {
    case_ = test;
    return attempt([&](Stopwatch& watch, bool) { return watch.open(case_); });
  }
  std::vector<double> repeat(Seconds duration, int core) override {
    return attempt([&](Stopwatch& watch, bool is_new) {
      if (is_new) watch.open(case_);
      return watch.repeat(duration, core);
    });
  }
  int64_t peak_bytes() override {
    return attempt([&](Stopwatch& watch, bool is_new) {
      if (is_new) watch.open(case_);
      return watch.peak_bytes();
    });
  }

 private:
  Case case_;
};

}  // namespace

std::unique_ptr<Target> reconnecting(const std::string& name,
                                     std::function<std::unique_ptr<Target>()> make) {
  return std::make_unique<ReconnectingTarget>(name, std::move(make));
}

std::unique_ptr<Stopwatch> reconnecting(const std::string& name,
                                        std::function<std::unique_ptr<Stopwatch>()> make) {
  return std::make_unique<ReconnectingStopwatch>(name, std::move(make));
}

}  // namespace opdiff
