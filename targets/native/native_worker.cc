#include "targets/native/native_worker.h"

#include <nlohmann/json.hpp>

#include "targets/formats/model_file.h"
#include "targets/native/listing.h"
#include "targets/platform/notes.h"
#include "targets/setup/environment.h"
#include "targets/worker/embedded.h"

namespace opdiff {
namespace {

// The files that build the backend's worker, by their paths in its build folder.
TextMap worker_sources(const Backend& backend) {
  TextMap sources;
  for (const auto& [path, text] : embedded_files()) {
    const bool is_header = path.starts_with("native/include/");
    if (is_header) sources.emplace(path.substr(path.find("opdiff/")), text);
    if (path.starts_with(backend.folder + "/") && !path.ends_with(".toml"))
      sources.emplace(Path(path).filename().string(), text);
  }
  return sources;
}

std::string build_worker(const TargetName& target) {
  const std::string python = prepare_python(target);
  const TextMap sources = worker_sources(*target.backend);
  Strings arguments{"--version=" + release_of(target),
                    "--cache=" + environment_of(target).string()};
  if (target.options.contains("sdk"))
    arguments.push_back("--sdk=" + std::filesystem::absolute(target.option("sdk")).string());
  if (target.options.contains("compiler"))
    arguments.push_back("--compiler=" + target.option("compiler"));
  const size_t digest = std::hash<nlohmann::json>()({sources, arguments});
  const Path folder = environment_of(target) / fmt::format("worker-{:016x}", digest);
  const Path program = folder / (target.backend->name + "_worker");
  const InstallLock lock(folder);
  if (std::filesystem::exists(program)) return program.string();
  notify("Building the worker of {}, once: {}", target.backend->name, folder.string());
  for (const auto& [name, text] : sources) write_file(folder / name, text);
  arguments.insert(arguments.begin(), {python, "-I", (folder / "build.py").string()});
  arguments.push_back("--output=" + program.string() + ".part");
  within("cannot build the worker of " + target.text, [&] { run_installer(arguments); });
  std::filesystem::rename(program.string() + ".part", program);
  return program.string();
}

}  // namespace

std::string prepare_native_worker(TargetName& target) {
  if (target.options.contains("program")) return target.option("program");
  std::string program = build_worker(target);
  if (!target.place.is_remote()) return program;
  target.place.copy.push_back(program);
  return "./" + Path(program).filename().string();
}

Strings native_command(const TargetName& target, const std::string& program, bool timed) {
  Strings command{program};
  if (timed) command.emplace_back("--timed");
  for (const auto& [key, value] : target.adaptor_options()) {
    if (key != "program")
      command.push_back((key.starts_with("worker.") ? key.substr(7) : key) + "=" + value);
  }
  return command;
}

TextMap native_replay_files(const TargetName& target, const std::string& program,
                            const Case& test) {
  Message load = native_load_request(test);
  load.model = model_of(test);
  const bool is_relative = !target.place.is_remote() && program.find('/') != std::string::npos;
  const nlohmann::json replay{
      {"command",
       target.place.launching(native_command(
           target, is_relative ? std::filesystem::absolute(program).string() : program, false))}};
  TextMap files{
      {"adaptor.py", embedded_text("native/replay.py")},
      {"opdiff_arrays.py", embedded_text("worker/python/opdiff_arrays.py")},
      {"opdiff_wire.py", embedded_text("worker/python/opdiff_wire.py")},
      {"load.bin", encode(load)},
      {"replay.json", replay.dump(2, ' ', false, nlohmann::json::error_handler_t::replace)}};
  if (target.backend->package.empty()) return files;
  for (const auto& [name, text] : worker_sources(*target.backend)) files["worker/" + name] = text;
  return files;
}

}  // namespace opdiff
