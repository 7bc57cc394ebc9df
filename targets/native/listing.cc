#include "targets/native/listing.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "reference_ops/core/text.h"
#include "reference_ops/schema/registry.h"
#include "targets/formats/onnx/test_layout.h"
#include "targets/known_values.h"

namespace opdiff {
namespace {

constexpr int kListingVersion = 1;

template <class Items>
std::string counted_list(const Items& items) {
  return fmt::format("{} {} ", items.size(), join(items, " "));
}

std::string in_quotes(const std::string& text) {
  std::ostringstream stream;
  stream << std::quoted(text);
  return stream.str();
}

// Lists the attribute's ints, floats and strings. For any other kind, all three lists are empty.
std::string attribute_listing(const Attribute& attribute) {
  const auto items = [&]<class Item>(const Item&) {
    if (const auto* one = std::get_if<Item>(&attribute)) return std::vector{*one};
    const auto* many = std::get_if<std::vector<Item>>(&attribute);
    return many ? *many : std::vector<Item>{};
  };
  Strings strings = items(std::string());
  std::ranges::transform(strings, strings.begin(), in_quotes);
  return counted_list(items(int64_t{})) + counted_list(items(float{})) + counted_list(strings);
}

class Lister {
 public:
  explicit Lister(const Case& test) : graph_(test.graph), known_(test.graph, test.calls.at(0)) {
    Strings nodes;
    for (const Node& node : graph_.nodes) {
      if (!is_constant_node(node)) nodes.push_back(node_listing(node));
    }
    const std::string inputs = port_numbers(fed_inputs(test));
    const std::string outputs = port_numbers(graph_.outputs);
    request.text = fmt::format("{} {}\n{}{}{}{}", kListingVersion,
                               graph_.format == Format::kOnnx ? graph_.opset : 0,
                               counted_list(values_), counted_list(nodes), inputs, outputs);
  }

  Message request{Message::Kind::kLoad};

 private:
  std::string node_listing(const Node& node) {
    Strings attributes;
    for (const auto& [name, value] : node.attributes)
      attributes.push_back(in_quotes(name) + " " + attribute_listing(value));
    const std::string inputs = numbers(node.inputs);
    return fmt::format("\n{} {}{}{}", in_quotes(node.op_type), inputs, numbers(node.outputs),
                       counted_list(attributes));
  }

  std::string port_numbers(const std::vector<Port>& ports) {
    Strings names;
    for (const Port& port : ports) names.push_back(port.name);
    return numbers(names);
  }

  std::string numbers(const Strings& names) {
    Ints all;
    for (const std::string& name : names) all.push_back(name.empty() ? -1 : number(name));
    return counted_list(all);
  }

  int64_t number(const std::string& name) {
    const auto [entry, is_new] = numbers_.try_emplace(name, std::ssize(values_));
    if (!is_new) return entry->second;
    const std::optional<KnownValues::Form> form = known_.form(name);
    const Tensor* constant = known_.constant(name);
    const Quantization q =
        graph_.declared.contains(name) ? graph_.declaration(name).quantization : Quantization{};
    values_.push_back(fmt::format("\n{} {}{} {}{}{}", form ? static_cast<int>(form->type) : 0,
                                  counted_list(form ? form->shape : Shape{}), constant ? 1 : 0,
                                  counted_list(q.scales), counted_list(q.zero_points), q.axis));
    if (constant) {
      request.names.emplace_back();
      request.tensors.push_back(*constant);
    }
    return entry->second;
  }

  const Graph& graph_;
  KnownValues known_;
  std::map<std::string, int64_t> numbers_;
  Strings values_;
};

}  // namespace

Message native_load_request(const Case& test) { return Lister(test).request; }

}  // namespace opdiff
