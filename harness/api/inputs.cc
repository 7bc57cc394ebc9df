#include "harness/api/inputs.h"

#include <cmath>

#include "harness/report/evidence.h"
#include "reference_ops/core/text.h"
#include "targets/formats/limits.h"
#include "targets/formats/npy.h"
#include "targets/formats/npz.h"
#include "targets/formats/onnx/test_layout.h"
#include "targets/platform/notes.h"

namespace opdiff::api {
namespace {

std::string required_names(const Graph& graph) {
  Strings names;
  for (const Port& port : required_inputs(graph)) names.push_back(port.title());
  return join(names, ", ");
}

// NumPy's default types are float64 and int64, whatever the model takes.
Tensor converted_for(const Port& port, const Tensor& given, Notes notes) {
  const TypeInfo& from = given.type_info();
  const TypeInfo& to = info(port.type);
  const bool are_floats = from.is_wide_float() && to.is_wide_float();
  if (!port.has_type || from.type == to.type ||
      !(are_floats || (from.is_integer() && to.is_integer())))
    return given;
  Tensor result(to.type, given.shape());
  for (int64_t i = 0; i < given.size(); ++i) {
    are_floats ? result.set_real(i, given.real_at(i)) : result.set_bits(i, given.int_at(i));
    const bool fits = are_floats ? std::isinf(result.real_at(i)) == std::isinf(given.real_at(i))
                                 : result.real_at(i) == given.real_at(i);
    OPDIFF_REQUIRE(fits, "input '{}' must be {}, but is {} and holds {}, which does not fit",
                   port.title(), to.name, from.name, element_text(given, i));
  }
  if (notes == Notes::kSent)
    notify("Note: input '{}' is converted from {} to {}.", port.title(), from.name, to.name);
  return result;
}

// The arrays of the file that are inputs. numpy.savez calls unnamed ones arr_0 and so on.
std::vector<std::pair<const Port*, Tensor>> inputs_in_npz(const std::string& file,
                                                          const Graph& graph, const Port* only,
                                                          Notes notes) {
  const auto arrays = read_npz(file);
  const std::vector<Port> required = required_inputs(graph);
  std::vector<std::pair<const Port*, Tensor>> inputs;
  Strings unused;
  for (size_t k = 0; k < arrays.size(); ++k) {
    const std::string& name = arrays[k].first;
    const bool is_unnamed = name == fmt::format("arr_{}", k) && arrays.size() == required.size();
    const auto port = std::ranges::find_if(graph.inputs, [&](const Port& each) {
      if (only && arrays.size() == 1) return &each == only;
      return each.name == name || each.alias == name ||
             (is_unnamed && each.name == required[k].name);
    });
    if (port == graph.inputs.end() || (only && &*port != only)) {
      unused.push_back(name);
      continue;
    }
    inputs.emplace_back(&*port, within(fmt::format("{}: array '{}'", file, name),
                                       [&] { return read_npy(arrays[k].second, port->type); }));
  }
  OPDIFF_REQUIRE(!inputs.empty(),
                 "no array in {} is named like an input; it has: {}; the inputs are: {}", file,
                 join(unused, ", "), only ? only->title() : required_names(graph));
  // The same file may hold the outputs for --expect.
  std::erase_if(unused, [&](const std::string& name) {
    return port_and_file(name + "=", graph.outputs).first != nullptr;
  });
  if (!unused.empty() && !only && notes == Notes::kSent)
    notify("Note: these arrays in {} are no inputs: {}", file, join(unused, ", "));
  return inputs;
}

}  // namespace

std::pair<const Port*, std::string> port_and_file(const std::string& argument,
                                                  const std::vector<Port>& ports) {
  const Port* best = nullptr;
  size_t length = 0;
  for (const Port& port : ports) {
    for (const std::string& name : {port.name, port.alias}) {
      if (name.size() <= length || !argument.starts_with(name + "=")) continue;
      best = &port;
      length = name.size();
    }
  }
  return {best, best ? argument.substr(length + 1) : argument};
}

NamedTensors read_inputs(const Strings& arguments, const Graph& graph, Notes notes) {
  NamedTensors inputs;
  const auto add = [&](const Port& port, const Tensor& value) {
    OPDIFF_REQUIRE(!inputs.contains(port.name), "input {} is given twice", port.title());
    inputs.emplace(port.name, converted_for(port, value, notes));
  };
  for (const std::string& argument : arguments) {
    const auto [port, file] = port_and_file(argument, graph.inputs);
    if (lower_case(file).ends_with(".npz")) {
      for (const auto& [each, value] : inputs_in_npz(file, graph, port, notes)) add(*each, value);
      continue;
    }
    OPDIFF_REQUIRE(
        port, "--input {} must be a .npz file, or NAME=FILE with one of the model's inputs: {}",
        argument, required_names(graph));
    add(*port, read_tensor_file(file, *port));
  }
  return inputs;
}

ShapeChoices parse_shapes(const Strings& arguments) {
  ShapeChoices choices;
  for (const std::string& argument : arguments) {
    within("--shape " + argument, [&] {
      const size_t equals = argument.rfind('=');
      OPDIFF_REQUIRE(equals != std::string::npos && equals > 0,
                     "it must look like x=1,3,64,64 or batch=2");
      std::string lengths = argument.substr(equals + 1);
      std::ranges::replace(lengths, 'x', ',');
      Shape shape;
      for (const std::string& length : split(lengths, ','))
        shape.push_back(parse_int(trimmed(length)));
      element_count(shape);
      OPDIFF_REQUIRE(choices.emplace(argument.substr(0, equals), shape).second,
                     "that name is given twice");
    });
  }
  return choices;
}

ModelInputs model_inputs(const Graph& graph, const Strings& files, const Strings& shapes) {
  const ShapeChoices choices = parse_shapes(shapes);
  ModelInputs inputs = complete_inputs(graph, read_inputs(files, graph), choices);
  check_growth(graph, inputs.tensors);
  return inputs;
}

}  // namespace opdiff::api
