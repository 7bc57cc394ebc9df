#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>

// Notes are remarks for the user that are no part of a result, such as "Installing onnxruntime".
// Like a log, they go to one handler for the whole process, and are dropped if none is set.
namespace opdiff {

// The handler gets one line at a time, without a line break. It may be called from any thread.
// Set it while no other function of opdiff is running.
void set_note_handler(std::function<void(const std::string&)> handler);

void send_note(const std::string& line);

template <class... Args>
void notify(fmt::format_string<Args...> line, Args&&... args) {
  send_note(fmt::vformat(line, fmt::make_format_args(args...)));
}

}  // namespace opdiff
