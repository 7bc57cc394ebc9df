#include "harness/api/given_data_sets.h"

#include "harness/api/inputs.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "reference_ops/interpreter/evaluator.h"
#include "targets/formats/limits.h"
#include "targets/formats/npy.h"
#include "targets/formats/npz.h"
#include "targets/formats/onnx/test_layout.h"

namespace opdiff::api {
namespace {

constexpr size_t kMostCombinationsOfShapes = 10'000;

bool is_folder(const Path& path) {
  std::error_code absent;
  return std::filesystem::is_directory(path, absent);
}

bool has_suffix(const Path& path, std::string_view suffix) {
  return lower_case(path.extension().string()) == suffix;
}

// Its data sets in ONNX's layout, or else its files with this suffix.
std::vector<Path> data_sets_or_files_in(const Path& folder, std::string_view suffix) {
  std::vector<Path> paths = data_sets_in(folder);
  if (!paths.empty()) return paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (has_suffix(entry, suffix) && !entry.path().filename().string().starts_with('.'))
      paths.push_back(entry);
  }
  std::ranges::sort(paths);
  return paths;
}

NamedTensors read_one_set(const Path& path, const Graph& graph, Notes notes) {
  if (is_folder(path)) {
    NamedTensors inputs = read_data_set(path, graph);
    within(path.string(), [&] { bind_inputs(graph, inputs); });
    return inputs;
  }
  const std::string name = has_suffix(path, ".npy") ? required_inputs(graph).at(0).name + "=" : "";
  return read_inputs({name + path.string()}, graph, notes);
}

Strings names_in(const NamedTensors& tensors) {
  Strings names;
  for (const auto& tensor : tensors) names.push_back(tensor.first);
  return names;
}

// `options` has what all the sets share.
GivenDataSets sets_at(const std::vector<Path>& paths, const Graph& graph,
                      const CallOptions& options) {
  const NamedTensors shared = read_inputs(options.inputs, graph);
  const ShapeChoices shapes = parse_shapes(options.shapes);
  const Strings names_of_first = names_in(read_one_set(paths[0], graph, Notes::kSent));
  const auto read = [=, &graph](size_t set) {
    NamedTensors own = read_one_set(paths[set], graph, Notes::kLeftOut);
    return within(paths[set].string(), [&] {
      OPDIFF_REQUIRE(names_in(own) == names_of_first, "it has the inputs {}, but {} has {}",
                     join(names_in(own), ", "), paths[0].filename().string(),
                     join(names_of_first, ", "));
      for (const auto& input : shared)
        OPDIFF_REQUIRE(own.insert(input).second, "--input gives '{}' too", input.first);
      ModelInputs inputs = complete_inputs(graph, std::move(own), shapes);
      check_growth(graph, inputs.tensors);
      return inputs;
    });
  };
  GivenDataSets given;
  for (const Path& path : paths) given.sets.names.push_back(path.filename().string());
  given.sets.inputs = [read](size_t set) { return read(set).tensors; };
  given.paths = paths;
  given.generated = read(0).generated;
  return given;
}

// Each way to take one of the values that every name is given, as --shape arguments.
std::vector<Strings> combinations_of(const Strings& arguments, const Graph& graph) {
  std::map<std::string, Strings> choices;
  for (const std::string& argument : arguments) {
    const auto [name, lengths] = *parse_shapes({argument}).begin();
    if (port_and_file(name + "=", graph.inputs).first || lengths.size() < 2) {
      choices[name].push_back(argument);
      continue;
    }
    for (const int64_t length : lengths)
      choices[name].push_back(fmt::format("{}={}", name, length));
  }
  std::vector<Strings> combinations(1);
  for (const auto& choice : choices) {
    OPDIFF_REQUIRE(combinations.size() * choice.second.size() <= kMostCombinationsOfShapes,
                   "the values of --shape have more than {} combinations",
                   kMostCombinationsOfShapes);
    for (const Strings& before : std::exchange(combinations, {})) {
      for (const std::string& argument : choice.second)
        combinations.emplace_back(before).push_back(argument);
    }
  }
  return combinations;
}

GivenDataSets sets_of_shapes(const std::vector<Strings>& combinations, const Graph& graph,
                             const CallOptions& options) {
  const NamedTensors shared = read_inputs(options.inputs, graph);
  const auto make = [=, &graph](size_t set) {
    ModelInputs inputs = complete_inputs(graph, shared, parse_shapes(combinations[set]));
    check_growth(graph, inputs.tensors);
    return inputs;
  };
  GivenDataSets given;
  for (const Strings& shapes : combinations) given.sets.names.push_back(join(shapes, " "));
  given.sets.inputs = [make](size_t set) { return make(set).tensors; };
  for (size_t set = 0; set < std::min(combinations.size(), kDataSetsAtOnce); ++set) {
    for (const std::string& input : make(set).generated) {
      if (!contains(given.generated, input)) given.generated.push_back(input);
    }
  }
  OPDIFF_REQUIRE(given.generated.size() > make(0).generated.size(),
                 "--shape has several values, but they change no generated input");
  return given;
}

std::string titles_of_outputs(const Graph& graph) {
  Strings titles;
  for (const Port& port : graph.outputs) titles.push_back(port.title());
  return join(titles, ", ");
}

// The outputs in a data set's folder, a .npz file, or a file of one tensor. `only` is the output
// that the user named. Without `takes_unnamed`, an array counts only by its name.
NamedTensors read_outputs(const Path& path, const Graph& graph, const Port* only,
                          bool takes_unnamed) {
  const std::vector<Port> ports = only ? std::vector{*only} : graph.outputs;
  NamedTensors outputs;
  if (is_folder(path)) {
    outputs = read_stored_outputs(path, graph);
  } else if (has_suffix(path, ".npz")) {
    const auto arrays = read_npz(path);
    for (size_t k = 0; k < arrays.size(); ++k) {
      const std::string& name = arrays[k].first;
      const bool goes_by_order = takes_unnamed && arrays.size() == ports.size() &&
                                 (only || name == fmt::format("arr_{}", k));
      for (const Port& port : ports) {
        if (port.name != name && port.alias != name && !(goes_by_order && &port == &ports[k]))
          continue;
        outputs.emplace(port.name, within(fmt::format("{}: array '{}'", path.string(), name),
                                          [&] { return read_npy(arrays[k].second, port.type); }));
      }
    }
  } else if (takes_unnamed && ports.size() == 1 && (only || std::filesystem::exists(path))) {
    outputs.emplace(ports[0].name, read_tensor_file(path, ports[0]));
  }
  OPDIFF_REQUIRE(!outputs.empty(), "--expect {} names none of the model's outputs, which are: {}",
                 path.string(), titles_of_outputs(graph));
  return outputs;
}

// Each set's outputs have the name that its inputs have, in `folder`.
void expect_from_folder(GivenDataSets& given, const Graph& graph, const Path& folder) {
  OPDIFF_REQUIRE(!given.paths.empty(), "--expect is a folder, so the inputs must be one too");
  for (const std::string& name : given.sets.names) {
    OPDIFF_REQUIRE(std::filesystem::exists(folder / name),
                   "--expect {} has no {}, to go with the inputs of that name", folder.string(),
                   name);
  }
  const bool holds_inputs =
      std::filesystem::equivalent(folder / given.sets.names[0], given.paths[0]);
  given.sets.expected = [=, &graph, names = given.sets.names](size_t set) {
    return read_outputs(folder / names[set], graph, nullptr, !holds_inputs);
  };
  given.sets.expected(0);
}

}  // namespace

std::optional<GivenDataSets> given_data_sets(const Graph& graph, const Path& model,
                                             const CallOptions& options) {
  CallOptions rest = options;
  const size_t folders =
      std::erase_if(rest.inputs, [](const auto& each) { return is_folder(each); });
  const std::vector<Strings> combinations = combinations_of(options.shapes, graph);
  const size_t sources = folders + (combinations.size() > 1 ? 1 : 0);
  OPDIFF_REQUIRE(
      sources == 0 || (sources == 1 && !options.calls),
      "give only one of these: a folder of inputs, several values of --shape, or --calls");
  if (combinations.size() > 1) return sets_of_shapes(combinations, graph, options);
  if (folders == 1) {
    const Path folder =
        *std::ranges::find_if(options.inputs, [](const auto& each) { return is_folder(each); });
    std::vector<Path> paths = data_sets_or_files_in(folder, ".npz");
    const bool has_one_input = required_inputs(graph).size() == 1;
    if (paths.empty() && has_one_input) paths = data_sets_or_files_in(folder, ".npy");
    OPDIFF_REQUIRE(!paths.empty(), "the folder {} has no test_data_set_0 and no {} file",
                   folder.string(), has_one_input ? ".npz or .npy" : ".npz");
    return sets_at(paths, graph, rest);
  }
  if (!is_folder(model)) return std::nullopt;
  const std::vector<Path> paths = data_sets_or_files_in(model, ".npz");
  if (paths.empty()) return std::nullopt;
  GivenDataSets given = sets_at(paths, graph, rest);
  given.sets.are_one_sequence = !graph.variables.empty() && is_folder(paths[0]);
  return given;
}

GivenDataSets data_sets_of(const std::vector<NamedTensors>& calls) {
  GivenDataSets given;
  for (size_t call = 0; call < calls.size(); ++call)
    given.sets.names.push_back(fmt::format("call {}", call + 1));
  given.sets.inputs = [calls](size_t call) { return calls[call]; };
  given.sets.are_one_sequence = true;
  return given;
}

void add_expected_outputs(GivenDataSets& given, const Graph& graph, const Strings& arguments) {
  if (arguments.size() == 1 && is_folder(arguments[0])) {
    expect_from_folder(given, graph, arguments[0]);
    return;
  }
  std::map<std::string, Tensors> values;
  for (const std::string& argument : arguments) {
    const auto [port, file] = port_and_file(argument, graph.outputs);
    OPDIFF_REQUIRE(!is_folder(file), "a folder must be the only --expect, and takes no name");
    for (const auto& [name, value] : read_outputs(file, graph, port, true))
      values[name].push_back(value);
  }
  std::vector<NamedTensors> calls(given.sets.names.size());
  for (const auto& [name, tensors] : values) {
    OPDIFF_REQUIRE(
        tensors.size() == calls.size(),
        "--expect must give the output '{}' once for each call, but has it {} of {} times", name,
        tensors.size(), calls.size());
    for (size_t call = 0; call < calls.size(); ++call) calls[call].emplace(name, tensors[call]);
  }
  given.sets.expected = [calls](size_t call) { return calls[call]; };
}

}  // namespace opdiff::api
