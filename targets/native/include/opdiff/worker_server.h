#pragma once

// Part of worker.h, and no interface of its own: the loop that answers opdiff.

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "worker_stack.h"
#include "worker_wire.h"

namespace opdiff::worker {
namespace detail {

class Server {
 public:
  Server(Backend backend, bool timed) : backend_(std::move(backend)), timed_(timed) {}

  Envelope answer(Envelope request) {
    switch (request.kind) {
      case kLoad:
        run_ = nullptr;
        model_ = ListingReader(request.text).model(request);
        memory_before_ = peak_bytes();
        return figures({seconds([&] { run_ = backend_.load(model_); })});
      case kRun:
        inputs_ = std::move(request.tensors);
        return timed_ ? figures({seconds([&] { run_(inputs_); })})
                      : Envelope{kDone, "", "", run_(inputs_)};
      case kUnload:
        run_ = nullptr;
        return {};
      case kRepeat:
        return repeat(request.text);
      case kMemory:
        return figures({peak_bytes() - memory_before_});
      default:
        return {kRefused};
    }
  }

 private:
  static double seconds(const std::function<void()>& action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  static double peak_bytes() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return 1024.0 * static_cast<double>(usage.ru_maxrss);
  }

  [[nodiscard]] Envelope figures(const std::vector<double>& values) const {
    if (!timed_) return {};
    const std::string data(reinterpret_cast<const char*>(values.data()), 8 * values.size());
    return {kDone, "", "", {{kFloat64, {static_cast<int64_t>(values.size())}, data}}};
  }

  Envelope repeat(const std::string& text) {
    double left = 0;
    int core = 0;
    std::istringstream(text) >> left >> core;
    cpu_set_t cores{};
    CPU_SET(core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
    std::vector<double> times;
    do {
      times.push_back(seconds([&] { run_(inputs_); }));
    } while ((left -= times.back()) > 0);
    return figures(times);
  }

  Backend backend_;
  bool timed_;
  Model model_;
  Run run_;
  std::vector<Tensor> inputs_;
  double memory_before_ = 0;
};

}  // namespace detail

inline int serve(int argc, char** argv, const std::function<Backend(const Options&)>& start) {
  using namespace detail;
  // Backends print, and some read: keep both off the protocol.
  FILE* requests = fdopen(dup(STDIN_FILENO), "rb");
  FILE* replies = fdopen(dup(STDOUT_FILENO), "wb");
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  setvbuf(stdout, nullptr, _IONBF, 0);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  print_stack_at_crash();

  const auto reply = [&](const std::function<Envelope()>& answer) {
    Envelope envelope;
    try {
      envelope = answer();
    } catch (const Limitation& error) {
      envelope = {kLimited, error.what()};
    } catch (const std::exception& error) {
      envelope = {dynamic_cast<const Fallback*>(&error) ? kFallback : kRefused, error.what()};
    }
    const std::string bytes = Encoder().message(envelope);
    fwrite(bytes.data(), 1, bytes.size(), replies);
    fflush(replies);
    return envelope.kind;
  };
  Options options;
  for (const std::string& argument : std::vector<std::string>(argv + 1, argv + argc))
    options[argument.substr(0, argument.find('='))] = argument.substr(argument.find('=') + 1);
  const bool timed = options.erase("--timed") > 0;
  Backend backend;
  if (reply([&] { return Envelope{kReady, (backend = start(options)).version}; }) != kReady)
    return 1;
  Server server(std::move(backend), timed);
  for (uint32_t length = 0; fread(&length, sizeof length, 1, requests) == 1;) {
    std::string bytes(length, '\0');
    if (fread(bytes.data(), 1, length, requests) != length) return 1;
    reply([&] { return server.answer(Decoder(bytes).envelope()); });
  }
  return 0;
}

}  // namespace opdiff::worker
