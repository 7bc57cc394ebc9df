#include "targets/worker/python_worker.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "reference_ops/core/text.h"
#include "targets/model_file.h"
#include "targets/worker/embedded.h"
#include "targets/worker/message.h"
#include "targets/worker/process.h"

namespace opdiff {
namespace {

constexpr Seconds kStartPatience{120};
constexpr Seconds kExitPatience{5};
constexpr uint32_t kMaxReplyBytes = 2'000'000'000;

Clock::time_point after(Seconds wait) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(wait);
}

std::string python_file(std::string_view name) {
  return std::string(embedded_files().at(fmt::format("worker/python/{}.py", name)));
}

// What bootstrap.py reads: modules in the order in which they import each other.
std::string setup_line(const TargetName& target) {
  nlohmann::json modules = nlohmann::json::array();
  for (const char* name : {"opdiff_arrays", "opdiff_respawn", "opdiff_wire", "opdiff_worker"}) {
    modules.push_back({name, python_file(name)});
  }
  const nlohmann::json setup{{"modules", modules},
                             {"adaptor", target.backend->adaptor},
                             {"options", target.adaptor_options()}};
  return setup.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + "\n";
}

class PythonWorker final : public Target {
 public:
  PythonWorker(TargetName target, std::string python)
      : target_(std::move(target)), python_(std::move(python)) {}

  Execution execute(const Case& test, Seconds patience) override {
    if (!process_) start();
    process_->take_output();
    Message load{Message::Kind::kLoad, "", model_of(test)};
    for (const Port& port : test.graph.outputs) load.names.push_back(port.name);
    load.tensors.resize(load.names.size());
    Execution execution;
    const Reply loaded = ask(encode(load), "load", patience);
    execution.failure = loaded.failure;
    if (!loaded.message.tensors.empty())
      execution.placement = Placement::of(loaded.message.tensors[0]);
    // Whatever the CPU then does says nothing of the delegate.
    if (execution.placement.leaves_any() && !execution.placement.delegates_any()) {
      execution.failure =
          Failure{Failure::Kind::kFallback, "load", execution.placement.first_left()};
    }
    for (const NamedTensors& inputs : test.calls) {
      if (execution.failure) break;
      Message run{Message::Kind::kRun};
      for (const Port& port : test.graph.inputs) {
        if (!inputs.contains(port.name)) continue;
        run.names.push_back(port.name);
        run.tensors.push_back(inputs.at(port.name));
      }
      Reply reply = ask(encode(run), "run", patience);
      execution.failure = std::move(reply.failure);
      execution.outputs.push_back(std::move(reply.message.tensors));
    }
    if (execution.failure) return execution;
    // Memory that the case damaged mostly shows when it is freed, which must not be in the next
    // case.
    execution.failure = ask(encode({Message::Kind::kUnload}), "unload", patience).failure;
    return execution;
  }

  void restart() override { process_.reset(); }

  std::string version() override {
    if (!process_) start();
    return version_;
  }

 private:
  struct Reply {
    Message message{};
    std::optional<Failure> failure{};
  };

  void start() {
    process_.emplace(Strings{python_, "-u", "-c", python_file("bootstrap")});
    const Reply reply = ask(setup_line(target_), "start", kStartPatience);
    if (reply.failure) {
      process_.reset();
      fail("target {} cannot start with {}: {}", target_.text, python_,
           trimmed(reply.failure->message + "\n" + reply.failure->last_output));
    }
    version_ = reply.message.text;
  }

  Reply ask(std::string_view request, const std::string& stage, Seconds patience) {
    using Progress = Process::Progress;
    const Clock::time_point deadline = after(patience);
    std::string bytes;
    uint32_t length = 0;
    Progress progress = process_->send(request, deadline);
    if (progress == Progress::kDone) progress = process_->receive(sizeof length, bytes, deadline);
    if (progress == Progress::kDone) {
      std::memcpy(&length, bytes.data(), sizeof length);
      if (length > kMaxReplyBytes) return lost(Failure::Kind::kCrash, stage, "a garbled reply");
      progress = process_->receive(length, bytes, deadline);
    }
    if (progress == Progress::kTimedOut)
      return lost(Failure::Kind::kTimeout, stage,
                  fmt::format("no answer in {:g} s", patience.count()));
    if (progress == Progress::kEnded) {
      const std::string ending = process_->wait(after(kExitPatience));
      return lost(Failure::Kind::kCrash, stage, ending.empty() ? "exit status 0" : ending);
    }
    try {
      return understand(decode(bytes), stage);
    } catch (const Error& error) {
      return lost(Failure::Kind::kCrash, stage, fmt::format("a garbled reply: {}", error.what()));
    }
  }

  Reply understand(Message message, const std::string& stage) {
    static const std::map<Message::Kind, Failure::Kind> failures{
        {Message::Kind::kRefused, Failure::Kind::kRefused},
        {Message::Kind::kFallback, Failure::Kind::kFallback},
        {Message::Kind::kCrashed, Failure::Kind::kCrash}};
    const auto failure = failures.find(message.kind);
    if (failure == failures.end()) return {std::move(message)};
    Failure failed{failure->second, stage, std::move(message.text), process_->take_output()};
    if (failed.kind == Failure::Kind::kRefused && target_.backend->prints_its_errors) {
      failed.message = trimmed(std::exchange(failed.last_output, "") + failed.message);
    }
    return {{}, std::move(failed)};
  }

  Reply lost(Failure::Kind kind, const std::string& stage, const std::string& message) {
    Failure failure{kind, stage, message, process_->take_output()};
    process_.reset();
    return {{}, std::move(failure)};
  }

  TargetName target_;
  std::string python_;
  std::optional<Process> process_;
  std::string version_;
};

}  // namespace

std::unique_ptr<Target> make_python_worker(const TargetName& target, const std::string& python) {
  return std::make_unique<PythonWorker>(target, python);
}

}  // namespace opdiff
