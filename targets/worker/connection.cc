#include "targets/worker/connection.h"

#include <cstring>

#include "reference_ops/core/text.h"
#include "targets/formats/model_file.h"
#include "targets/native/listing.h"
#include "targets/native/native_worker.h"
#include "targets/platform/interrupt.h"
#include "targets/remote/shell.h"
#include "targets/setup/python_worker.h"
#include "targets/worker/crash_output.h"

namespace opdiff {
namespace {

constexpr Seconds kStartTimeout{120};
constexpr Seconds kExitTimeout{5};
constexpr uint32_t kMaxReplyBytes = 2'000'000'000;

void append_inputs(Message& request, const Graph& graph, const NamedTensors& inputs) {
  for (const Port& port : graph.inputs) {
    if (!inputs.contains(port.name)) continue;
    request.names.push_back(port.name);
    request.tensors.push_back(inputs.at(port.name));
  }
}

Message python_load_request(const Case& test, bool has_calls) {
  Message request{has_calls ? Message::Kind::kCase : Message::Kind::kLoad};
  for (const Port& port : test.graph.outputs) request.names.push_back(port.name);
  request.tensors.resize(request.names.size());
  if (!has_calls) return request;
  request.text = std::to_string(request.names.size());
  for (const NamedTensors& inputs : test.calls) {
    const size_t before = request.names.size();
    append_inputs(request, test.graph, inputs);
    request.text += fmt::format(" {}", request.names.size() - before);
  }
  return request;
}

}  // namespace

WorkerConnection::WorkerConnection(TargetName target, std::string program, bool timed)
    : target_(std::move(target)), program_(std::move(program)), timed_(timed) {}

void WorkerConnection::launch() {
  const Place& place = target_.place;
  const Strings command = place.launching(is_native() ? native_command(target_, program_, timed_)
                                                      : python_worker_command(program_));
  process_ =
      place.is_remote() ? RemoteShell(place).become(command) : std::make_unique<Process>(command);
}

const std::string& WorkerConnection::version() {
  if (process_) return version_;
  launch();
  const Reply reply =
      exchange(is_native() ? "" : python_setup_line(target_, timed_), "start", kStartTimeout);
  if (!reply.is_done()) {
    process_.reset();
    fail("target {} cannot start with {}: {}", target_.text, program_,
         reply.failure ? trimmed(reply.failure->message + "\n" + reply.failure->last_output)
                       : reply.limitation);
  }
  sends_wakeups_ = process_->take_wakeup();
  return version_ = reply.message.text;
}

WorkerConnection::Reply WorkerConnection::ask(const Message& request, const std::string& stage,
                                              Seconds timeout, std::string_view model) {
  version();
  Reply reply;
  const bool awaits_wakeup = sends_wakeups_ && request.kind == Message::Kind::kCase;
  encode(request, model,
         [&](std::string_view bytes) { reply = exchange(bytes, stage, timeout, awaits_wakeup); });
  return reply;
}

void WorkerConnection::send_batch(std::span<const Case* const> cases) {
  version();
  process_->take_output();
  std::string batch = encode({Message::Kind::kBatch, std::to_string(cases.size())});
  for (const Case* test : cases)
    encode(python_load_request(*test, true), model_of(*test),
           [&](std::string_view bytes) { batch += bytes; });
  batch_ = std::move(batch);
  batched_cases_ = cases.size();
}

WorkerConnection::Reply WorkerConnection::ask_to_load(const Case& test, Seconds timeout) {
  if (batched_cases_ > 0) {
    --batched_cases_;
    const std::string request = std::exchange(batch_, "");
    return exchange(request, "load", timeout, sends_wakeups_ && !request.empty());
  }
  version();
  process_->take_output();
  const Message request =
      is_native() ? native_load_request(test) : python_load_request(test, takes_whole_cases());
  return test.model_bytes.empty() ? ask(request, "load", timeout, model_of(test))
                                  : ask(request, "load", timeout, test.model_bytes);
}

WorkerConnection::Reply WorkerConnection::load(const Case& test, Seconds timeout,
                                               Placement& placement) {
  Reply reply = ask_to_load(test, timeout);
  if (reply.message.tensors.size() > (timed_ ? 1 : 0))
    placement = Placement::of(reply.message.tensors[0]);
  return reply;
}

WorkerConnection::Reply WorkerConnection::run(const Graph& graph, const NamedTensors& inputs,
                                              Seconds timeout) {
  if (takes_whole_cases()) return exchange("", "run", timeout);
  Message request{Message::Kind::kRun};
  append_inputs(request, graph, inputs);
  return ask(request, "run", timeout);
}

WorkerConnection::Reply WorkerConnection::unload(Seconds timeout) {
  return takes_whole_cases() ? exchange("", "unload", timeout)
                             : ask({Message::Kind::kUnload}, "unload", timeout);
}

void WorkerConnection::renew() {
  const bool is_busy = std::exchange(batched_cases_, 0) > 0 || !is_idle_;
  if (process_ &&
      (is_busy || interrupted() || ask({Message::Kind::kRenew}, "start", kExitTimeout).failure))
    process_.reset();
}

WorkerConnection::Reply WorkerConnection::exchange(std::string_view request,
                                                   const std::string& stage, Seconds timeout,
                                                   bool awaits_wakeup) {
  using Progress = Process::Progress;
  Clock::time_point deadline = after(timeout);
  std::string bytes;
  uint32_t length = 0;
  is_idle_ = false;
  if (awaits_wakeup) process_->take_wakeup();
  Progress progress = process_->send(request, deadline);
  if (awaits_wakeup && progress == Progress::kDone) {
    // A reply may be there long before the wakeup, so this wait does not count against it.
    const Clock::duration left = deadline - Clock::now();
    process_->wait_for_wakeup();
    deadline = Clock::now() + left;
  }
  if (progress == Progress::kDone) progress = process_->receive(sizeof length, bytes, deadline);
  if (progress == Progress::kDone) {
    std::memcpy(&length, bytes.data(), sizeof length);
    if (length > kMaxReplyBytes) return lost(Failure::Kind::kCrash, stage, "a garbled reply");
    progress = process_->receive(length, bytes, deadline);
  }
  if (progress == Progress::kTimedOut)
    return lost(Failure::Kind::kTimeout, stage,
                fmt::format("no answer in {:g} s", timeout.count()));
  if (progress == Progress::kEnded) {
    std::string ending = process_->wait(after(kExitTimeout));
    std::string output = process_->take_output(Process::kLongestOutput);
    process_.reset();
    batched_cases_ = 0;
    if (target_.place.is_remote()) ending = remote_ending(output);
    return {{},
            Failure{Failure::Kind::kCrash, stage, ending.empty() ? "exit status 0" : ending,
                    crash_output(output)}};
  }
  is_idle_ = true;
  try {
    return understand(decode(bytes), stage);
  } catch (const Error& error) {
    return lost(Failure::Kind::kCrash, stage, fmt::format("a garbled reply: {}", error.what()));
  }
}

WorkerConnection::Reply WorkerConnection::understand(Message message, const std::string& stage) {
  static const std::map<Message::Kind, Failure::Kind> failures{
      {Message::Kind::kRefused, Failure::Kind::kRefused},
      {Message::Kind::kFallback, Failure::Kind::kFallback},
      {Message::Kind::kCrashed, Failure::Kind::kCrash}};
  if (message.kind == Message::Kind::kLimited)
    return {{}, {}, message.text.empty() ? "the worker cannot pass this case on" : message.text};
  const auto failure = failures.find(message.kind);
  if (failure == failures.end()) return {std::move(message)};
  Failure failed{failure->second, stage, std::move(message.text),
                 failure->second == Failure::Kind::kCrash
                     ? crash_output(process_->take_output(Process::kLongestOutput))
                     : process_->take_output()};
  if (failed.ends_process()) batched_cases_ = 0;
  if (failed.kind == Failure::Kind::kRefused && target_.backend->prints_its_errors) {
    failed.message = trimmed(std::exchange(failed.last_output, "") + failed.message);
  }
  return {{}, std::move(failed)};
}

WorkerConnection::Reply WorkerConnection::lost(Failure::Kind kind, const std::string& stage,
                                               const std::string& message) {
  Failure failure{kind, stage, message, process_->take_output()};
  process_.reset();
  batched_cases_ = 0;
  return {{}, std::move(failure)};
}

}  // namespace opdiff
