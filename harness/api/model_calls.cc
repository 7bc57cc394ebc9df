#include "harness/api/model_calls.h"

#include "fuzz/inputs/made_up_values.h"
#include "harness/api/inputs.h"
#include "targets/formats/limits.h"

namespace opdiff::api {
namespace {

// The second call shows whether the state is kept, and the third whether it is updated.
constexpr size_t kUsualCallsWithState = 3;

using ValuesByInput = std::map<std::string, Tensors>;

ValuesByInput given_values(const Strings& arguments, const Graph& graph) {
  ValuesByInput given;
  for (const std::string& argument : arguments) {
    for (const auto& [name, value] : read_inputs({argument}, graph)) given[name].push_back(value);
  }
  return given;
}

size_t number_of_calls(const ValuesByInput& given, const Graph& graph, std::optional<int> wanted) {
  OPDIFF_REQUIRE(wanted.value_or(1) >= 1, "--calls must be at least 1, but is {}", *wanted);
  size_t calls = given.empty() && !graph.variables.empty() ? kUsualCallsWithState : 1;
  for (const auto& input : given) calls = std::max(calls, input.second.size());
  if (wanted) calls = *wanted;
  for (const auto& [name, values] : given) {
    OPDIFF_REQUIRE(values.size() == 1 || values.size() == calls,
                   "input '{}' is given {} times, but must be given once, or once for each call, "
                   "of which there are {}",
                   name, values.size(), calls);
  }
  return calls;
}

}  // namespace

ModelCalls chosen_calls(const Graph& graph, const CallOptions& options) {
  const ValuesByInput given = given_values(options.inputs, graph);
  const size_t count = number_of_calls(given, graph, options.calls);
  NamedTensors first;
  for (const auto& [name, values] : given) first.emplace(name, values[0]);
  const ModelInputs inputs = complete_inputs(graph, first, parse_shapes(options.shapes));
  const ValueUses uses(graph);
  std::vector<NamedTensors> calls(count, inputs.tensors);
  for (size_t call = 1; call < count; ++call) {
    for (auto& [name, value] : calls[call]) {
      const auto own = given.find(name);
      // The values follow from the name, so each call gets a name of its own.
      value = own != given.end() ? own->second[call % own->second.size()]
                                 : values_for_use(fmt::format("{}#{}", name, call), value.type(),
                                                  value.shape(), uses.of(name));
    }
  }
  for (const NamedTensors& call : calls) check_growth(graph, call);
  return {std::move(calls), inputs.generated};
}

bool chooses_calls(const CallOptions& options) {
  return !options.inputs.empty() || !options.shapes.empty() || options.calls;
}

}  // namespace opdiff::api
