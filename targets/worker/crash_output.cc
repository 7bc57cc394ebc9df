#include "targets/worker/crash_output.h"

#include <cxxabi.h>

#include "reference_ops/core/text.h"
#include "targets/native/include/opdiff/worker_stack.h"
#include "targets/platform/process.h"

namespace opdiff {
namespace {

constexpr size_t kLongestSymbol = 120;

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  const std::string text = plain ? plain.get() : symbol;
  return text.size() > kLongestSymbol ? text.substr(0, kLongestSymbol) + "..." : text;
}

// glibc writes "/lib/libc.so.6(abort+0xd3)[0x7f0a]". Without a symbol, the offset is in the
// library.
std::string native_frame(const std::string& line) {
  const size_t open = line.rfind('(');
  const size_t close = line.rfind(')');
  const size_t sign = line.find_last_of("+-", close);
  if (close == std::string::npos || sign == std::string::npos || open > sign)
    return "(in no library)";
  const std::string symbol = demangled(line.substr(open + 1, sign - open - 1));
  return fmt::format("{}{}{}{}", Path(line.substr(0, open)).filename().string(),
                     symbol.empty() ? "" : ": ", symbol, line.substr(sign, close - sign));
}

// faulthandler writes `  File "/home/a.py", line 3 in run`. Empty for the worker's own code, which
// comes from no file.
std::string python_frame(const std::string& line) {
  const size_t open = line.find('"');
  const size_t close = line.rfind('"');
  const Path file = line.substr(open + 1, close - open - 1);
  return file.extension() == ".py" ? file.filename().string() + line.substr(close + 1) : "";
}

bool is_boilerplate(const std::string& line) {
  constexpr std::array kStarts{"Fatal Python error:", "Stack (most recent", "Extension modules:",
                               "Current thread",      "  Binary file ",     "  <no Python frame>"};
  return line.empty() ||
         std::ranges::any_of(kStarts, [&](const char* start) { return line.starts_with(start); });
}

std::string end_of_output(const std::string& text) {
  return text.substr(text.size() - std::min(text.size(), Process::kShortOutput));
}

}  // namespace

std::string crash_output(const std::string& output) {
  using worker::detail::kStackHeading;
  size_t start = output.rfind(kStackHeading);
  if (start == std::string::npos) start = output.rfind("Fatal Python error:");
  if (start == std::string::npos) return end_of_output(output);
  std::string native;
  std::string python;
  std::string other = output.substr(0, start);
  bool is_in_interpreter = false;
  for (const std::string& line : split(output.substr(start), '\n')) {
    if (line.ends_with(']') && line.find("[0x") != std::string::npos) {
      is_in_interpreter = is_in_interpreter || line.find("(_PyEval_") != std::string::npos;
      if (!is_in_interpreter) native += fmt::format("  {}\n", native_frame(line));
    } else if (line.starts_with("  File \"")) {
      if (const std::string frame = python_frame(line); !frame.empty())
        python += fmt::format("  {}\n", frame);
    } else if (!is_boilerplate(line) && line != trimmed(kStackHeading)) {
      other += line + "\n";
    }
  }
  std::string text = trimmed(end_of_output(other));
  if (!native.empty()) text += fmt::format("{}{}", kStackHeading, native);
  if (!python.empty()) text = trimmed(text) + "\nPython stack, innermost frame first:\n" + python;
  return trimmed(text);
}

}  // namespace opdiff
