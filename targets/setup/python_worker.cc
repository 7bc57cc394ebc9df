#include "targets/setup/python_worker.h"

#include <nlohmann/json.hpp>

#include "targets/worker/embedded.h"

namespace opdiff {
namespace {

constexpr const char* kCrashStackLibrary =
#include <crash_stack_library.inc>
    ;

std::string python_file(std::string_view name) {
  return embedded_text(fmt::format("worker/python/{}.py", name));
}

}  // namespace

Strings python_worker_command(const std::string& python) {
  return {python, "-u", "-c", python_file("bootstrap")};
}

std::string python_setup_line(const TargetName& target, bool timed) {
  nlohmann::json modules = nlohmann::json::array();
  // Each module comes after those that it imports.
  for (const char* name : {"opdiff_arrays", "opdiff_platform", "opdiff_respawn", "opdiff_timing",
                           "opdiff_wire", "opdiff_worker"}) {
    modules.push_back({name, python_file(name)});
  }
  const nlohmann::json setup{{"modules", modules},
                             {"adaptor", embedded_text(target.backend->folder + "/adaptor.py")},
                             {"options", target.adaptor_options()},
                             {"timed", timed},
                             {"crash_stack", kCrashStackLibrary}};
  return setup.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace opdiff
