#include "targets/setup/script_lines.h"

#include <nlohmann/json.hpp>

#include "targets/formats/npy.h"
#include "targets/formats/toml_table.h"
#include "targets/recipe/variables.h"
#include "targets/worker/embedded.h"

namespace opdiff {
namespace {

void set_option_variables(Variables& variables, const TargetName& target) {
  for (const auto& [key, value] : target.backend->fixed_options) variables.set(key, value);
  for (const auto& option : target.backend->options) {
    const std::string& key = option.first;
    const std::string value = target.option(key);
    variables.set(key + "_text", python_string(value));
    variables.set(key + "_is_path", contains(value, '/') || value.ends_with(".py") ? "yes" : "");
    if (!key.ends_with(".KEY")) continue;
    const std::string group = key.substr(0, key.find('.'));
    Strings entries;
    for (const auto& [name, text] : target.options) {
      if (name.starts_with(group + "."))
        entries.push_back(python_string(name.substr(group.size() + 1)) + ": " +
                          python_string(text));
    }
    variables.set(group + "_options", "{" + join(entries, ", ") + "}");
  }
}

void set_case_variables(Variables& variables, const Case& test) {
  const Graph& graph = test.graph;
  variables.set("format", std::string(name_of(graph.format)));
  for (const char* flag : {"packed", "resized", "empty", "symbolic"}) variables.set(flag, "");
  const auto is_fixed = [](const Dimension& dimension) { return dimension.length.has_value(); };
  for (const Port& port : graph.inputs) {
    if (!port.dimensions || !std::ranges::all_of(*port.dimensions, is_fixed))
      variables.set("symbolic", "yes");
  }
  Strings names;
  for (const Port& port : graph.outputs) {
    names.push_back(python_string(port.name));
    if (!numpy_has(port.type)) variables.set("packed", "yes");
    if (port.dimensions && contains(*port.dimensions, Dimension{0})) variables.set("empty", "yes");
  }
  variables.set("outputs", "[" + join(names, ", ") + "]");
  variables.set("output_count", std::to_string(names.size()));
  for (const NamedTensors& inputs : test.calls) {
    for (const auto& [name, tensor] : inputs) {
      if (!numpy_has(tensor.type())) variables.set("packed", "yes");
      if (tensor.size() == 0) variables.set("empty", "yes");
      if (graph.declared.contains(name) && graph.declaration(name).shape != tensor.shape())
        variables.set("resized", "yes");
    }
  }
}

}  // namespace

ScriptLines script_lines(const TargetName& target, const Case& test, std::string_view outcome) {
  const Backend& backend = *target.backend;
  const TomlTable file = TomlTable::parse(backend.kind == Backend::Kind::kPython
                                              ? embedded_text(backend.folder + "/backend.toml")
                                              : "");
  OPDIFF_REQUIRE(file.has("script"), "{} has no Python API", backend.name);
  Variables variables(target);
  set_option_variables(variables, target);
  set_case_variables(variables, test);
  variables.set("outcome", std::string(outcome));
  const auto lines_of = [&](std::string_view key) {
    Strings lines;
    for (const TomlTable& part : file.table("script").tables(key, "then")) {
      if (!variables.meet(part.words("if"))) continue;
      for (const std::string& text : part.texts("then"))
        append(lines, split(variables.fill(text), '\n'));
    }
    return lines;
  };
  const Strings obstacles = lines_of("unless");
  OPDIFF_REQUIRE(obstacles.empty(), "{}", obstacles.front());
  return {lines_of("imports"), lines_of("load"), lines_of("run")};
}

// Python reads every escape that JSON writes here.
std::string python_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace opdiff
