#include "targets/backend.h"

#include <toml++/toml.h>

#include "reference_ops/core/text.h"
#include "targets/files.h"
#include "targets/worker/embedded.h"

namespace opdiff {
namespace {

Strings strings_in(toml::node_view<const toml::node> list) {
  Strings strings;
  if (!list) return strings;
  for (const toml::node& entry : *list.as_array()) strings.push_back(entry.value_or(std::string()));
  return strings;
}

auto settings_in(toml::node_view<const toml::node> table) {
  std::map<std::string, std::string, std::less<>> settings;
  if (!table) return settings;
  for (const auto& [key, value] : *table.as_table())
    settings.emplace(key.str(), value.value_or(std::string()));
  return settings;
}

void add_formats(Backend& backend, const Strings& names) {
  for (const std::string& name : names)
    backend.formats.push_back(name == "onnx" ? Format::kOnnx : Format::kTflite);
  if (names.empty()) backend.formats.push_back(Format::kOnnx);
  if (names.size() > 1)
    backend.options["format"] = {"of the cases; " + names[0] + " unless given", names, false,
                                 false};
}

Backend read_backend(const Path& path, std::string_view text) {
  const toml::table table = toml::parse(text);
  const Path folder =
      table.contains("like")
          ? path.parent_path().replace_filename(table["like"].value_or(std::string()))
          : path.parent_path();
  const toml::table adapted = toml::parse(embedded_files().at((folder / "backend.toml").string()));
  const auto word = [&](std::string_view key) { return table[key].value_or(std::string()); };
  const Strings precisions{"f32", "f16", "bf16"};
  Backend backend{word("name"),
                  word("summary"),
                  word("package"),
                  word("version"),
                  strings_in(table["requirements"]),
                  word("numpy_2_since"),
                  word("precision_cure"),
                  {{"python", {"your own interpreter, in place of the pinned environment"}},
                   {"package", {"another wheel of the same backend"}},
                   {"precision", {"the precision of stored values and activations", precisions}},
                   {"accumulator", {"the precision of sums", precisions}},
                   {"activation", {"the precision of activations alone", precisions}}},
                  std::string(embedded_files().at((folder / "adaptor.py").string()))};
  add_formats(backend, strings_in(table["formats"]));
  backend.import_name = word("import");
  backend.prints_its_errors = table["prints_its_errors"].value_or(false);
  backend.fixed_options = settings_in(table["fixed"]);
  backend.default_options = settings_in(table["defaults"]);
  if (const toml::table* options = adapted["options"].as_table()) {
    for (const auto& entry : *options) {
      const toml::table& option = *entry.second.as_table();
      backend.options.insert_or_assign(
          std::string(entry.first.str()),
          BackendOption{option["help"].value_or(std::string()), strings_in(option["values"]),
                        option["required"].value_or(false), false});
    }
  }
  return backend;
}

}  // namespace

std::span<const Backend> all_backends() {
  static const std::vector<Backend> backends = [] {
    std::vector<Backend> found;
    for (const auto& [path, text] : embedded_files()) {
      if (path.ends_with("/backend.toml")) found.push_back(read_backend(path, text));
    }
    return found;
  }();
  return backends;
}

const Backend& backend_named(std::string_view name) {
  Strings names;
  for (const Backend& backend : all_backends()) {
    if (backend.name == name) return backend;
    names.push_back(backend.name);
  }
  fail("there is no target '{}'; the targets are: {}", name, join(names, ", "));
}

}  // namespace opdiff
