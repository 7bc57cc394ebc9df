#include "targets/recipe/recipe.h"

#include "reference_ops/core/collections.h"
#include "targets/formats/toml_table.h"

namespace opdiff {
namespace {

constexpr int64_t kRecipeVersion = 1;

Regex regex_in(const TomlTable& table, std::string_view key, const std::string& text) {
  try {
    return Regex(text);
  } catch (const Error& error) {
    table.reject(key, fmt::format("has the bad pattern '{}': {}", text, error.what()));
  }
}

Recipe::Expectation expectation_in(const TomlTable& table) {
  table.allow_only({"line", "if", "otherwise", "says"});
  const std::string line = table.required_text("line");
  const std::string otherwise = table.required_text("otherwise");
  if (!is_one_of(otherwise, {"fallback", "inconclusive"}))
    table.reject("otherwise", "must be fallback or inconclusive");
  return {{otherwise == "fallback" ? std::optional(Failure::Kind::kFallback) : std::nullopt, line,
           regex_in(table, "line", line)},
          table.words("if"),
          table.has("says") ? table.required_text("says")
                            : fmt::format("it prints no line that matches '{}'", line)};
}

Recipe::Stage stage_in(const TomlTable& table, std::string name) {
  if (!is_one_of(table.text("on"), {"", "host", "board"}))
    table.reject("on", "must be host or board");
  Recipe::Stage stage{
      std::move(name), {}, table.words("if"), table.text("on") == "board", table.text("makes")};
  for (const TomlTable& part : table.tables("command", "then")) {
    part.allow_only({"if", "then"});
    stage.command.push_back({part.texts("then"), part.words("if")});
  }
  if (stage.command.empty()) table.reject("command", "is required");
  for (const TomlTable& expected : table.tables("expect"))
    stage.expectations.push_back(expectation_in(expected));
  return stage;
}

Recipe::Files files_in(const TomlTable& table, bool may_join) {
  const std::string layout = table.text("layout");
  if (!is_one_of(layout, {"", "raw", "npy", may_join ? "joined" : ""}))
    table.reject("layout", may_join ? "must be raw, npy or joined" : "must be raw or npy");
  if (!is_one_of(table.text("type"), {"", "float32"})) table.reject("type", "can only be float32");
  if (table.texts("file").empty()) table.reject("file", "is required");
  using enum Recipe::Layout;
  return {table.texts("file"),
          layout == "npy"      ? kNpy
          : layout == "joined" ? kJoined
                               : kRaw,
          table.has("type")};
}

void read_layouts(const TomlTable& file, Recipe& recipe) {
  if (file.has("input")) {
    const TomlTable input = file.table("input");
    input.allow_only({"file", "layout", "type", "echo"});
    recipe.input = files_in(input, false);
    recipe.echo = input.text("echo");
  }
  if (file.has("output")) {
    const TomlTable output = file.table("output");
    output.allow_only({"file", "layout", "type", "optional"});
    recipe.output = files_in(output, true);
    recipe.may_lack_outputs = output.flag("optional");
  }
  const TomlTable lists = file.table("lists");
  for (const std::string& name : lists.keys()) {
    const TomlTable list = lists.table(name);
    list.allow_only({"of", "each", "between"});
    if (!is_one_of(list.text("of"), {"inputs", "outputs"}))
      list.reject("of", "must be inputs or outputs");
    recipe.lists[name] = {list.text("of") == "outputs", list.texts("each"),
                          list.has("between") ? std::optional(list.text("between")) : std::nullopt};
  }
  recipe.texts = file.words("texts");
}

}  // namespace

Recipe Recipe::parse(std::string_view text) {
  const TomlTable file = TomlTable::parse(text);
  file.require_version("recipe", kRecipeVersion);
  file.allow_only({"recipe",        "name",     "kind",     "summary", "package", "version",
                   "numpy_2_since", "stand_in", "formats",  "types",   "opset",   "timeout",
                   "options",       "defaults", "identify", "input",   "output",  "lists",
                   "texts",         "patterns", "stage"});
  Recipe recipe;
  const TomlTable identify = file.table("identify");
  identify.allow_only({"command", "on", "pattern"});
  if (file.has("identify")) recipe.identify = stage_in(identify, "identify");
  recipe.version_pattern = regex_in(
      identify, "pattern", identify.has("pattern") ? identify.text("pattern") : R"(\d+(?:\.\d+)+)");
  for (const TomlTable& stage : file.tables("stage")) {
    stage.allow_only({"name", "command", "if", "on", "makes", "expect"});
    recipe.stages.push_back(stage_in(stage, stage.required_text("name")));
  }
  if (recipe.stages.empty()) file.reject("[[stage]]", "is required");
  read_layouts(file, recipe);
  const TomlTable patterns = file.table("patterns");
  patterns.allow_only({"crash", "refused", "fallback", "limitation", "lines_after"});
  using enum Failure::Kind;
  for (const auto& [key, kind] :
       {std::pair{"crash", kCrash}, {"refused", kRefused}, {"fallback", kFallback}}) {
    for (const std::string& pattern : patterns.texts(key))
      recipe.patterns.push_back({kind, pattern, regex_in(patterns, key, pattern)});
  }
  for (const std::string& pattern : patterns.texts("limitation"))
    recipe.patterns.push_back({std::nullopt, pattern, regex_in(patterns, "limitation", pattern)});
  recipe.lines_after_a_match = patterns.integer("lines_after");
  return recipe;
}

}  // namespace opdiff
