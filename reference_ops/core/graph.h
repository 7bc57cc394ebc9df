#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "reference_ops/core/error.h"
#include "reference_ops/core/tensor.h"

namespace opdiff {

using Floats = std::vector<float>;
using Strings = std::vector<std::string>;

struct Graph;
using Subgraph = std::shared_ptr<const Graph>;

// Stands for a kind of attribute that no operator here takes.
struct OtherAttribute {
  friend bool operator==(OtherAttribute, OtherAttribute) = default;
};

using Attribute = std::variant<int64_t, float, std::string, Ints, Floats, Strings, Tensor, Subgraph,
                               OtherAttribute>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

std::string_view kind_of(const Attribute& attribute);  // "a list of ints"
std::string attribute_text(const Attribute& attribute);

struct Node {
  std::string op_type;  // outside ONNX's default domain: "domain.OpType"; in TFLite: "tfl.NAME"
  Strings inputs;       // "" leaves an optional one out
  Strings outputs;
  Attributes attributes{};
  std::string name{};
  int64_t origin = -1;          // its place in a user's file; negative if it is not from there
  int version = 0;              // of a TFLite operator; 0: the one that the converter would write
  int options_type = 0;         // of a TFLite operator's options, as its file gives it
  bool calls_function = false;  // one of the model's own

  friend bool operator==(const Node&, const Node&) = default;

  [[nodiscard]] bool has_input(size_t slot) const {
    return slot < inputs.size() && !inputs[slot].empty();
  }
  [[nodiscard]] bool has_output(size_t slot) const {
    return slot < outputs.size() && !outputs[slot].empty();
  }

  // Null if absent; throws if of another kind.
  template <class T>
  [[nodiscard]] const T* find(std::string_view attribute) const {
    const auto found = attributes.find(attribute);
    if (found == attributes.end()) return nullptr;
    OPDIFF_REQUIRE(std::holds_alternative<T>(found->second), "attribute {} must be {}, but is {}",
                   attribute, kind_of(T{}), kind_of(found->second));
    return &std::get<T>(found->second);
  }
  template <class T>
  [[nodiscard]] T get(std::string_view attribute, const T& otherwise) const {
    const T* value = find<T>(attribute);
    return value ? *value : otherwise;
  }
  template <class T>
  [[nodiscard]] const T& required(std::string_view attribute) const {
    const T* value = find<T>(attribute);
    if (!value) fail("attribute {} is required, but absent", attribute);
    return *value;
  }
};

struct Dimension {
  std::optional<int64_t> length;
  std::string symbol{};  // may be empty where the length is unknown
  friend bool operator==(const Dimension&, const Dimension&) = default;
};

// A graph's input or output, as declared.
struct Port {
  std::string name;
  ElementType type = ElementType::kFloat32;
  std::optional<std::vector<Dimension>> dimensions{};  // absent: any rank
  bool has_type = true;                                // an output may be left to inference
  std::string alias{};                                 // its name in a TFLite signature

  friend bool operator==(const Port&, const Port&) = default;
  static Port like(std::string name, const Tensor& tensor);
  [[nodiscard]] bool accepts(const Tensor& tensor) const;
  [[nodiscard]] std::string title() const {
    return alias.empty() || alias == name ? name : alias + " (" + name + ")";
  }
  [[nodiscard]] std::string describe() const;  // "float32[batch,3]"
};

// real = scale · (q − zero_point), with one of each, or one for each index of `axis`.
struct Quantization {
  Floats scales{};  // empty: not quantised
  Ints zero_points{};
  int64_t axis = 0;

  friend bool operator==(const Quantization&, const Quantization&) = default;
};

// What a TFLite file says of a tensor.
struct Declaration {
  ElementType type = ElementType::kFloat32;
  Shape shape{};
  Quantization quantization{};
  Ints signature{};  // the shape, with -1 where a length may change; empty if none does

  int64_t origin = -1;       // its number in the file
  bool is_resource = false;  // a variable's handle, which has no type or shape

  [[nodiscard]] Port as_port(std::string name) const;
};

// A state that lives from call to call. It starts as a real zero.
struct Variable {
  std::string name;
  std::string updated;  // the value that the next call finds in it
};

enum class Format { kOnnx, kTflite };
constexpr std::string_view name_of(Format format) {
  return format == Format::kOnnx ? "onnx" : "tflite";
}
constexpr std::string_view title_of(Format format) {
  return format == Format::kOnnx ? "ONNX" : "TFLite";
}

// The names of TFLite's operators begin with this, as do those of its stages in a case line.
constexpr std::string_view kTflitePrefix = "tfl.";
constexpr Format format_of(std::string_view op) {
  return op.starts_with(kTflitePrefix) ? Format::kTflite : Format::kOnnx;
}
constexpr std::string_view without_prefix(std::string_view op) {
  return op.substr(format_of(op) == Format::kTflite ? kTflitePrefix.size() : 0);
}

// TFLite has no opsets. Its operators are lowered to the ONNX operators of this one.
constexpr int kOpsetOfTflite = 19;

struct Graph {
  int opset = 0;
  std::vector<Port> inputs;  // one that is also a constant has that as its default
  std::vector<Port> outputs;
  NamedTensors constants;
  std::vector<Node> nodes;  // each after those that it reads from
  Format format = Format::kOnnx;
  // TFLite only.
  std::map<std::string, Declaration, std::less<>> declared{};
  std::vector<Variable> variables{};
  int64_t origin = 0;  // the subgraph's number in the file

  // The values in a user's model that no Tensor can hold, such as strings and sequences.
  std::set<std::string, std::less<>> opaque{};

  [[nodiscard]] const Declaration& declaration(std::string_view name) const;
};

}  // namespace opdiff
