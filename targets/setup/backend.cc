#include "targets/setup/backend.h"

#include <deque>
#include <mutex>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/formats/toml_table.h"
#include "targets/platform/duration.h"
#include "targets/platform/files.h"
#include "targets/worker/embedded.h"

namespace opdiff {
namespace {

using Kind = Backend::Kind;

constexpr Seconds kToolchainTimeout{300};
constexpr std::array<std::string_view, 4> kKindNames{"python", "native", "recipe", "rules"};

void add_common_options(Backend& backend) {
  const Strings floats{"f32", "f16", "bf16"};
  backend.options = {
      {"precision",
       {"the precision of stored values and activations", {"f32", "f16", "bf16", "int8", "int16"}}},
      {"accumulator", {"the precision of sums", floats}},
      {"activation", {"the precision of activations alone", floats}}};
  if (backend.kind == Kind::kPython) {
    backend.options["python"] = {"your own interpreter, in place of the pinned environment"};
    backend.options["package"] = {"another wheel of the same backend"};
  }
}

void add_formats(Backend& backend, const TomlTable& table) {
  const Strings names = table.texts("formats");
  for (const std::string& name : names) {
    if (!is_one_of(name, {"onnx", "tflite"})) table.reject("formats", "takes onnx and tflite");
    backend.formats.push_back(name == "onnx" ? Format::kOnnx : Format::kTflite);
  }
  if (names.empty()) backend.formats.push_back(Format::kOnnx);
  if (names.size() > 1)
    backend.options["format"] = {"of the cases; " + names[0] + " unless given", names, false,
                                 false};
}

void add_own_options(Backend& backend, const TomlTable& options) {
  for (const std::string& key : options.keys()) {
    const TomlTable option = options.table(key);
    option.allow_only({"help", "values", "required", "path"});
    backend.options[key] = {option.text("help"), option.texts("values"), option.flag("required"),
                            false, option.flag("path")};
  }
}

Backend read_backend(std::string_view text, Kind kind) {
  const TomlTable table = TomlTable::parse(text);
  Backend backend{table.required_text("name"), kind,
                  table.text("summary"),       table.text("package"),
                  table.text("version"),       table.texts("requirements"),
                  table.text("numpy_2_since"), table.text("precision_cure")};
  add_common_options(backend);
  add_formats(backend, table);
  add_own_options(backend, table.table("options"));
  backend.default_options = table.words("defaults");
  backend.fixed_options = table.words("fixed");
  for (const std::string& name : table.texts("types")) {
    const std::optional<ElementType> type = type_named(name);
    if (!type) table.reject("types", "takes names such as float32 and int8");
    backend.types.push_back(*type);
  }
  backend.opset = static_cast<int>(table.integer("opset"));
  if (table.has("timeout")) backend.timeout = parse_duration(table.text("timeout"));
  backend.is_slow = kind == Kind::kRecipe || table.flag("slow");
  if (kind == Kind::kRecipe && !backend.timeout) backend.timeout = kToolchainTimeout;
  backend.import_name = table.text("import");
  backend.prints_its_errors = table.flag("prints_its_errors");
  backend.error_prefixes = table.texts("error_prefixes");
  backend.error_noise = table.texts("error_noise");
  if (!backend.precision_cure.empty()) backend.cures = {backend.precision_cure};
  append(backend.cures, table.texts("cures"));
  backend.bare_requirements = table.texts("bare_requirements");
  backend.removed_packages = table.texts("removed_packages");
  backend.stand_in = table.text("stand_in");
  backend.environment = table.words("environment");
  backend.text = text;
  return backend;
}

Backend read_embedded(const Path& path, std::string_view text) {
  const TomlTable table = TomlTable::parse(text);
  const auto* kind = std::ranges::find(kKindNames, table.text("kind"));
  Backend backend =
      read_backend(text, kind == kKindNames.end() ? Kind::kPython
                                                  : static_cast<Kind>(kind - kKindNames.begin()));
  backend.folder = path.parent_path().string();
  if (!table.has("like")) return backend;
  backend.folder = "backends/" + table.text("like");
  add_own_options(
      backend,
      TomlTable::parse(embedded_files().at(backend.folder + "/backend.toml")).table("options"));
  return backend;
}

}  // namespace

std::span<const Backend> all_backends() {
  static const std::vector<Backend> backends = [] {
    std::vector<Backend> found;
    for (const auto& [path, text] : embedded_files()) {
      if (path.ends_with(".toml")) found.push_back(read_embedded(path, text));
    }
    std::ranges::stable_sort(found, {}, &Backend::kind);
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
  fail("there is no target '{}'; the targets are: {}, and those in opdiff.toml", name,
       join(names, ", "));
}

const Backend& backend_in_file(const std::string& path, Kind kind) {
  static std::mutex guard;
  static std::deque<Backend> backends;
  const std::string text = read_file(path);
  Backend backend = within(path, [&] { return read_backend(text, kind); });
  OPDIFF_REQUIRE(backend.package.empty(), "{}: your own file cannot install a package", path);
  backend.options["file"] = {"its file"};
  const std::scoped_lock lock(guard);
  return backends.emplace_back(std::move(backend));
}

}  // namespace opdiff
