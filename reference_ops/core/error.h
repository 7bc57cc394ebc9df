#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace opdiff {

// Bad input: an invalid model, file, case line or target. Anything else thrown is our own bug.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A tensor would have more than kMaxElements elements.
class SizeLimitError : public Error {
 public:
  using Error::Error;
};

// Not inline, so that formatting and throwing are compiled once and not at every check.
[[noreturn]] void throw_error(fmt::string_view message, fmt::format_args args);

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw_error(message, fmt::make_format_args(args...));
}

// Runs `action`, and puts `where` in front of the message of any Error from it.
template <class Action>
decltype(auto) within(const std::string& where, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const Error& error) {
    fail("{}: {}", where, error.what());
  }
}

}  // namespace opdiff

// Active in every build type. A macro, so that the message is built only on failure.
#define OPDIFF_REQUIRE(condition, ...) ((condition) ? void() : ::opdiff::fail(__VA_ARGS__))
