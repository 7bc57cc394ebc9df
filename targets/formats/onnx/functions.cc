#include "targets/formats/onnx/functions.h"

#include <google/protobuf/unknown_field_set.h>

#include <functional>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/error.h"
#include "targets/formats/limits.h"

namespace opdiff {
namespace {

// These fields are newer than some onnx libraries that opdiff builds with, so they go by number.
constexpr int kNodeOverloadField = 8;
constexpr int kFunctionDefaultsField = 11;
constexpr int kFunctionOverloadField = 13;
constexpr int kDeepestCalls = 64;

Strings bytes_of_field(const google::protobuf::MessageLite& message, int number) {
  google::protobuf::UnknownFieldSet fields;
  fields.ParseFromString(message.SerializeAsString());
  Strings values;
  for (int k = 0; k < fields.field_count(); ++k) {
    const google::protobuf::UnknownField& field = fields.field(k);
    if (field.number() == number && field.type() == field.TYPE_LENGTH_DELIMITED)
      values.emplace_back(field.length_delimited());
  }
  return values;
}

std::string overload_of(const google::protobuf::MessageLite& message, int field) {
  const Strings values = bytes_of_field(message, field);
  return values.empty() ? "" : values.back();
}

template <class Attributes>
const onnx::AttributeProto* attribute_named(const Attributes& attributes, const std::string& name) {
  for (const onnx::AttributeProto& attribute : attributes) {
    if (attribute.name() == name) return &attribute;
  }
  return nullptr;
}

void resolve_references(onnx::GraphProto& graph, const onnx::NodeProto& call,
                        const std::vector<onnx::AttributeProto>& defaults) {
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    auto attributes = std::exchange(*node.mutable_attribute(), {});
    for (onnx::AttributeProto& attribute : attributes) {
      if (attribute.has_g()) resolve_references(*attribute.mutable_g(), call, defaults);
      const onnx::AttributeProto* given = &attribute;
      if (!attribute.ref_attr_name().empty()) {
        given = attribute_named(call.attribute(), attribute.ref_attr_name());
        if (!given) given = attribute_named(defaults, attribute.ref_attr_name());
      }
      if (given) (*node.add_attribute() = *given).set_name(attribute.name());
    }
  }
}

// Applies `rename` to the name of every value in the graph and its subgraphs.
void rename_values(onnx::GraphProto& graph, const std::function<void(std::string&)>& rename) {
  for (auto* values : {graph.mutable_input(), graph.mutable_output(), graph.mutable_value_info()}) {
    for (onnx::ValueInfoProto& value : *values) rename(*value.mutable_name());
  }
  for (auto& dense : *graph.mutable_initializer()) rename(*dense.mutable_name());
  for (auto& sparse : *graph.mutable_sparse_initializer())
    rename(*sparse.mutable_values()->mutable_name());
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (std::string& name : *node.mutable_input()) rename(name);
    for (std::string& name : *node.mutable_output()) rename(name);
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) rename_values(*attribute.mutable_g(), rename);
    }
  }
}

}  // namespace

struct LocalFunctions::Expansion {
  const LocalFunctions& functions;
  int64_t calls = 0;
  int64_t nodes = 0;

  void expand(onnx::GraphProto& graph, int depth) {
    OPDIFF_REQUIRE(depth <= kDeepestCalls,
                   "its functions call themselves, or are nested past the limit of {}",
                   kDeepestCalls);
    auto old_nodes = std::exchange(*graph.mutable_node(), {});
    for (onnx::NodeProto& node : old_nodes) {
      OPDIFF_REQUIRE(++nodes <= kMostNodes, "it is past the limit of {} nodes", kMostNodes);
      if (functions.called_by(node)) {
        onnx::GraphProto body = inlined(node);
        expand(body, depth + 1);
        for (onnx::NodeProto& inner : *body.mutable_node()) *graph.add_node() = std::move(inner);
        continue;
      }
      for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
        if (attribute.has_g()) expand(*attribute.mutable_g(), depth + 1);
      }
      *graph.add_node() = std::move(node);
    }
  }

  // The body with the caller's inputs and outputs, and with names of its own for all else.
  onnx::GraphProto inlined(const onnx::NodeProto& call) {
    const onnx::FunctionProto& function = *functions.called_by(call);
    std::map<std::string, std::string> names{{"", ""}};
    for (int slot = 0; slot < std::min(function.input_size(), call.input_size()); ++slot)
      names.emplace(function.input(slot), call.input(slot));
    onnx::GraphProto body = functions.body_of(call);
    std::vector<std::pair<std::string, std::string>> copies;
    for (int slot = 0; slot < std::min(function.output_size(), call.output_size()); ++slot) {
      if (call.output(slot).empty()) continue;
      // A function may return one of its inputs, or one value twice.
      const auto [name, is_new] = names.emplace(function.output(slot), call.output(slot));
      if (!is_new) copies.emplace_back(name->second, call.output(slot));
    }
    const std::string prefix = fmt::format("{}#{}/", function.name(), calls++);
    rename_values(body, [&](std::string& name) {
      name = names.contains(name) ? names.at(name) : prefix + name;
    });
    for (const auto& [from, to] : copies) {
      onnx::NodeProto& copy = *body.add_node();
      copy.set_op_type("Identity");
      copy.add_input(from);
      copy.add_output(to);
    }
    return body;
  }
};

LocalFunctions::LocalFunctions(const onnx::ModelProto& model) {
  for (const onnx::FunctionProto& proto : model.functions()) {
    Function function{&proto, {}};
    for (const std::string& bytes : bytes_of_field(proto, kFunctionDefaultsField)) {
      OPDIFF_REQUIRE(function.defaults.emplace_back().ParseFromString(bytes),
                     "a default attribute of the function {} is damaged", proto.name());
    }
    functions_.emplace(
        std::tuple(proto.domain(), proto.name(), overload_of(proto, kFunctionOverloadField)),
        std::move(function));
  }
}

const LocalFunctions::Function* LocalFunctions::find(const onnx::NodeProto& node) const {
  // Reading the overload copies the node, so that waits until a function has its name.
  const auto first = functions_.lower_bound({node.domain(), node.op_type(), ""});
  if (first == functions_.end() || first->second.proto->name() != node.op_type()) return nullptr;
  const auto found =
      functions_.find({node.domain(), node.op_type(), overload_of(node, kNodeOverloadField)});
  return found == functions_.end() ? nullptr : &found->second;
}

const onnx::FunctionProto* LocalFunctions::called_by(const onnx::NodeProto& node) const {
  const Function* function = find(node);
  return function ? function->proto : nullptr;
}

onnx::GraphProto LocalFunctions::body_of(const onnx::NodeProto& call) const {
  const Function& function = *find(call);
  onnx::GraphProto body;
  Strings absent;
  for (int slot = 0; slot < function.proto->input_size(); ++slot) {
    if (slot < call.input_size() && !call.input(slot).empty()) {
      body.add_input()->set_name(function.proto->input(slot));
    } else {
      absent.push_back(function.proto->input(slot));
    }
  }
  for (const std::string& name : function.proto->output()) body.add_output()->set_name(name);
  *body.mutable_node() = function.proto->node();
  rename_values(body, [&](std::string& name) {
    if (contains(absent, name)) name.clear();
  });
  resolve_references(body, call, function.defaults);
  return body;
}

void LocalFunctions::check_calls(const onnx::GraphProto& graph) const {
  if (functions_.empty()) return;
  onnx::GraphProto nodes;
  *nodes.mutable_node() = graph.node();
  expand(nodes);
}

void LocalFunctions::expand(onnx::GraphProto& graph) const {
  if (!functions_.empty()) Expansion{*this}.expand(graph, 0);
}

void call_own_function(onnx::NodeProto& call, const onnx::GraphProto& body,
                       onnx::ModelProto& model) {
  const LocalFunctions known(model);
  const onnx::FunctionProto& shared = *known.called_by(call);
  onnx::FunctionProto own = shared;
  for (int copy = 1; known.called_by(call); ++copy)
    call.set_op_type(fmt::format("{}_opdiff_{}", shared.name(), copy));
  own.set_name(call.op_type());
  // The body has the call's attributes in place, and only the inputs that the call gives.
  call.clear_attribute();
  own.clear_attribute();
  own.clear_input();
  for (const onnx::ValueInfoProto& input : body.input()) own.add_input(input.name());
  auto& arguments = *call.mutable_input();
  arguments.erase(std::remove(arguments.begin(), arguments.end(), ""), arguments.end());
  // A function has no initializers.
  own.clear_node();
  for (const onnx::TensorProto& initializer : body.initializer()) {
    onnx::NodeProto& constant = *own.add_node();
    constant.set_op_type("Constant");
    constant.add_output(initializer.name());
    onnx::AttributeProto& value = *constant.add_attribute();
    value.set_name("value");
    value.set_type(onnx::AttributeProto::TENSOR);
    *value.mutable_t() = initializer;
  }
  own.mutable_node()->MergeFrom(body.node());
  *model.add_functions() = std::move(own);
}

}  // namespace opdiff
