#include "targets/worker/worker.h"

#include <algorithm>

#include "targets/worker/connection.h"

namespace opdiff {
namespace {

class Worker final : public Target {
 public:
  Worker(const TargetName& target, const std::string& program)
      : worker_(target, program, false), prints_its_errors_(target.backend->prints_its_errors) {}

  Execution execute(const Case& test, Seconds timeout) override {
    Execution execution;
    WorkerConnection::Reply reply = worker_.load(test, timeout, execution.placement);
    for (const NamedTensors& inputs : test.calls) {
      if (!reply.is_done()) break;
      reply = worker_.run(test.graph, inputs, timeout);
      execution.outputs.push_back(std::exchange(reply.message.tensors, {}));
    }
    // Memory that the case damaged mostly shows when it is freed, so unload now, or the next case
    // would be blamed.
    execution.failure = reply.failure ? reply.failure : worker_.unload(timeout).failure;
    // If the delegate took no node, the calls only tested the CPU.
    if (const Placement& placed = execution.placement;
        placed.leaves_any() && !placed.delegates_any())
      return {{}, Failure{Failure::Kind::kFallback, "load", placed.first_left()}, placed};
    if (execution.failure || reply.is_done()) return execution;
    return Execution::limited(test, reply.limitation);
  }

  std::vector<Execution> execute_several(std::span<const Case* const> tests,
                                         Seconds timeout) override {
    if (!worker_.takes_whole_cases()) return {};
    worker_.send_batch(tests);
    std::vector<Execution> executions;
    while (worker_.is_in_batch()) executions.push_back(execute(*tests[executions.size()], timeout));
    // What the backend printed in a batch may be about any of its cases.
    const auto was_refused = [](const Execution& execution) {
      return execution.failure && !execution.failure->ends_process();
    };
    const bool has_printed =
        prints_its_errors_ || std::ranges::any_of(executions, [&](const Execution& each) {
          return each.failure && !each.failure->last_output.empty();
        });
    for (size_t k = 0; has_printed && k < executions.size(); ++k) {
      if (was_refused(executions[k])) executions[k] = execute(*tests[k], timeout);
    }
    return executions;
  }

  void restart() override { worker_.renew(); }
  std::string version() override { return worker_.version(); }

 private:
  WorkerConnection worker_;
  bool prints_its_errors_;
};

class TimedWorker final : public Stopwatch {
 public:
  TimedWorker(const TargetName& target, const std::string& program, Seconds timeout)
      : worker_(target, program, true), timeout_(timeout) {}

  std::string version() override { return worker_.version(); }

  Opening open(const Case& test) override {
    Placement placement;
    const Tensor load = figures_in(worker_.load(test, timeout_, placement));
    if (placement.leaves_any())
      throw Failure{Failure::Kind::kFallback, "load", placement.first_left()};
    const Tensor first = figures_in(worker_.run(test.graph, test.calls.at(0), timeout_));
    return {Seconds(load.real_at(0)), Seconds(first.real_at(0))};
  }

  std::vector<double> repeat(Seconds duration, int core) override {
    const Message request{Message::Kind::kRepeat, fmt::format("{} {}", duration.count(), core)};
    return figures_in(worker_.ask(request, "run", duration + timeout_)).reals();
  }

  int64_t peak_bytes() override {
    return static_cast<int64_t>(
        figures_in(worker_.ask({Message::Kind::kMemory}, "run", timeout_)).real_at(0));
  }

 private:
  static Tensor figures_in(const WorkerConnection::Reply& reply) {
    if (reply.failure) throw Failure(*reply.failure);
    if (!reply.limitation.empty())
      throw Failure{Failure::Kind::kRefused, "run", reply.limitation, "", false, true};
    const Tensors& tensors = reply.message.tensors;
    if (tensors.empty() || tensors.back().size() == 0)
      throw Failure{Failure::Kind::kCrash, "run", "a garbled reply"};
    return tensors.back();
  }

  WorkerConnection worker_;
  Seconds timeout_;
};

}  // namespace

std::unique_ptr<Target> make_worker(const TargetName& target, const std::string& program) {
  return std::make_unique<Worker>(target, program);
}

std::unique_ptr<Stopwatch> make_timed_worker(const TargetName& target, const std::string& program,
                                             Seconds timeout) {
  return std::make_unique<TimedWorker>(target, program, timeout);
}

}  // namespace opdiff
