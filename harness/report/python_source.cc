#include "harness/report/python_source.h"

#include <zlib.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <cfloat>

#include "reference_ops/core/text.h"
#include "targets/formats/model_file.h"
#include "targets/formats/npy.h"
#include "targets/formats/onnx/model.h"
#include "targets/formats/operator_schemas.h"
#include "targets/setup/script_lines.h"

namespace opdiff {
namespace {

constexpr size_t kSourceColumns = 100;
// Past these, a script is too long whatever the values are, so they are not formatted at all.
constexpr int64_t kMostElementsInSource = 3000;
constexpr size_t kMostModelBytesInSource = 100'000;

std::string comma_separated(const Strings& items) {
  return join(items, std::string{',', PythonSource::kBreak});
}

template <class Values, class Write>
std::string python_list(const Values& values, const Write& write) {
  Strings items;
  for (const auto& value : values) items.push_back(write(value));
  return "[" + comma_separated(items) + "]";
}

std::string tensor_proto_type(ElementType type) {
  if (type == ElementType::kFloat32) return "TensorProto.FLOAT";
  if (type == ElementType::kFloat64) return "TensorProto.DOUBLE";
  std::string name(name_of(type));
  for (char& c : name) c = static_cast<char>(std::toupper(c));
  return "TensorProto." + name;
}

// The fewest digits that round to the value. Converters differ in how they round to 8 bits or less.
std::string shortest_float(double value, const TypeInfo& type) {
  for (int digits = 1; type.is_wide_float() && digits < DBL_DECIMAL_DIG; ++digits) {
    const double near = std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
    if (type.round(near) == value) return python_float(near);
  }
  return python_float(value);
}

// Whether a NaN has other bits than np.nan gets in its type.
bool has_unusual_nan(const Tensor& tensor) {
  if (!tensor.type_info().is_float()) return false;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (std::isnan(tensor.real_at(i)) &&
        (!numpy_has(tensor.type()) ||
         tensor.bits_at(i) != Tensor::from_reals(tensor.type(), {}, {NAN}).bits_at(0)))
      return true;
  }
  return false;
}

std::string value_info(const Port& port) {
  if (!port.has_type)
    return fmt::format("helper.make_empty_tensor_value_info({})", python_string(port.name));
  const auto length = [](const Dimension& dimension) {
    return dimension.length           ? std::to_string(*dimension.length)
           : dimension.symbol.empty() ? "None"
                                      : python_string(dimension.symbol);
  };
  Strings lengths;
  if (port.dimensions) std::ranges::transform(*port.dimensions, back_inserter(lengths), length);
  return fmt::format("helper.make_tensor_value_info({}, {}, {})", python_string(port.name),
                     tensor_proto_type(port.type),
                     port.dimensions ? "[" + join(lengths, ", ") + "]" : "None");
}

// Whether helper.make_node can write the node from plain keyword arguments.
bool has_plain_arguments(const Node& node) {
  const auto schema = operator_schemas().find(node.op_type);
  if (schema == operator_schemas().end()) return false;
  const auto is_plain = []<class T>(const T& value) {
    if constexpr (std::is_same_v<T, Ints> || std::is_same_v<T, Floats> ||
                  std::is_same_v<T, Strings>)
      return !value.empty();  // an empty list would have no type
    return !std::is_same_v<T, Subgraph> && !std::is_same_v<T, OtherAttribute>;
  };
  return std::ranges::all_of(node.attributes, [&](const auto& attribute) {
    return schema->second.attributes.contains(attribute.first) &&
           std::visit(is_plain, attribute.second);
  });
}

std::string compressed_base64(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  OPDIFF_REQUIRE(compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                           reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(),
                           Z_BEST_COMPRESSION) == Z_OK,
                 "the model cannot be compressed");
  namespace iterators = boost::archive::iterators;
  using Digits = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  return std::string(Digits(packed.data()), Digits(packed.data() + size)) +
         std::string((3 - size % 3) % 3, '=');
}

}  // namespace

void PythonSource::add(const std::string& lines) {
  if (lines.empty()) lines_.emplace_back();
  for (const std::string& line : split(lines, '\n')) {
    const std::string indent(line.find_first_not_of(' ') + 4, ' ');
    const Strings parts = split(line, kBreak);
    for (size_t k = 0; k < parts.size(); ++k) {
      if (k > 0 && lines_.back().size() + 1 + parts[k].size() <= kSourceColumns) {
        lines_.back() += " " + parts[k];
      } else {
        lines_.push_back(k > 0 ? indent + parts[k] : parts[k]);
      }
    }
  }
}

std::string PythonSource::dtype(ElementType type) {
  if (numpy_has(type))
    return type == ElementType::kBool ? "bool" : fmt::format("np.{}", name_of(type));
  add_import("from onnx import TensorProto, helper");
  return fmt::format("helper.tensor_dtype_to_np_dtype({})", tensor_proto_type(type));
}

std::string PythonSource::array(const Tensor& tensor) {
  OPDIFF_REQUIRE(tensor.size() <= kMostElementsInSource, "the case is too large");
  const TypeInfo& type = tensor.type_info();
  std::string text;
  if (type.kind == TypeKind::kComplex) {
    const Tensor parts =
        Tensor::from_bytes(type.bits == 64 ? ElementType::kFloat32 : ElementType::kFloat64,
                           {2 * tensor.size()}, std::string(tensor.bytes()));
    text = fmt::format("{}.view({})", array(parts), dtype(type.type));
  } else if (has_unusual_nan(tensor)) {
    const auto bits = [&](int64_t i) { return fmt::format("{:#x}", tensor.bits_at(i)); };
    text = fmt::format("np.array({},{}np.uint{}).view({})", python_list(iota(tensor.size()), bits),
                       kBreak, 8 * type.bytes(), dtype(type.type));
  } else {
    const auto number = [&](int64_t i) {
      return type.is_float()                  ? shortest_float(tensor.real_at(i), type)
             : type.kind == TypeKind::kSigned ? std::to_string(tensor.int_at(i))
                                              : std::to_string(tensor.bits_at(i));
    };
    text = fmt::format("np.array({},{}{})", python_list(iota(tensor.size()), number), kBreak,
                       dtype(type.type));
  }
  if (tensor.rank() == 1) return text;
  return fmt::format("{}.reshape({})", text,
                     tensor.rank() == 0 ? "()" : join(tensor.shape(), ", "));
}

std::string PythonSource::arrays(const std::vector<std::pair<std::string, Tensor>>& named) {
  Strings entries;
  for (const auto& [name, tensor] : named)
    entries.push_back(fmt::format("{}: {}", python_string(name), array(tensor)));
  if (entries.size() < 2) return "{" + join(entries, "") + "}";
  return "{\n    " + join(entries, ",\n    ") + ",\n}";
}

std::string PythonSource::attribute(const Attribute& value) {
  const auto item = []<class T>(const T& each) {
    if constexpr (std::is_same_v<T, float>) {
      return shortest_float(each, info(ElementType::kFloat32));
    } else if constexpr (std::is_same_v<T, int64_t>) {
      return std::to_string(each);
    } else {
      return python_string(each);
    }
  };
  return std::visit(
      [&]<class T>(const T& each) -> std::string {
        if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
          return item(each);
        } else if constexpr (std::is_same_v<T, Tensor>) {
          add_import("from onnx import numpy_helper");
          return fmt::format("numpy_helper.from_array({})", array(each));
        } else if constexpr (requires { each.begin(); }) {
          return python_list(each, item);
        } else {
          fail("an attribute is {}", kind_of(value));
        }
      },
      value);
}

void PythonSource::add_graph(const Graph& graph) {
  add_import("from onnx import TensorProto, helper");
  Strings nodes;
  for (const Node& node : graph.nodes) {
    Strings arguments{python_string(node.op_type), python_list(node.inputs, python_string),
                      python_list(node.outputs, python_string)};
    for (const auto& [name, value] : node.attributes)
      arguments.push_back(name + "=" + attribute(value));
    nodes.push_back(fmt::format("helper.make_node({})", comma_separated(arguments)));
  }
  add(nodes.size() == 1 ? "nodes = [" + nodes[0] + "]"
                        : "nodes = [\n    " + join(nodes, ",\n    ") + ",\n]");
  Strings arguments{R"(nodes, "case")", python_list(graph.inputs, value_info),
                    python_list(graph.outputs, value_info)};
  if (!graph.constants.empty()) {
    add_import("from onnx import numpy_helper");
    add("constants = " + arrays({graph.constants.begin(), graph.constants.end()}));
    arguments.emplace_back(
        "[numpy_helper.from_array(array, name) for name, array in constants.items()]");
  }
  add(fmt::format("graph = helper.make_graph({})", comma_separated(arguments)));
  add(fmt::format(R"(opset = helper.make_opsetid("", {}))", graph.opset));
  add(fmt::format(
      "model = helper.make_model(graph, opset_imports=[opset], ir_version={}).SerializeToString()",
      ir_version_for(graph.opset)));
}

void PythonSource::add_bytes(const std::string& bytes) {
  OPDIFF_REQUIRE(bytes.size() <= kMostModelBytesInSource, "the case is too large");
  add_import("import base64");
  add_import("import zlib");
  const std::string digits = compressed_base64(bytes);
  add(R"(model = zlib.decompress(base64.b64decode(""")");
  for (size_t at = 0; at < digits.size(); at += kSourceColumns)
    add(digits.substr(at, kSourceColumns));
  add(R"py(""")))py");
}

bool PythonSource::add_model(const Case& test) {
  const bool is_plain = test.graph.format == Format::kOnnx && test.model_bytes.empty() &&
                        std::ranges::all_of(test.graph.nodes, has_plain_arguments);
  if (is_plain) {
    add_graph(test.graph);
  } else {
    add_bytes(model_of(test));
  }
  return is_plain;
}

void PythonSource::add_import(const std::string& line) {
  constexpr std::string_view kImport = " import ";
  if (!line.starts_with("from ")) {
    modules_.insert(line);
    return;
  }
  const size_t names = line.find(kImport) + kImport.size();
  for (const std::string& name : split(line.substr(names), ','))
    names_[line.substr(0, names)].insert(trimmed(name));
}

bool PythonSource::needs_onnx() const {
  return modules_.contains("import onnx") || names_.contains("from onnx import ");
}

std::string PythonSource::text() const {
  std::string text = join(modules_, "\n") + "\n";
  for (const auto& [start, names] : names_) text += start + join(names, ", ") + "\n";
  return text + "\n" + join(lines_, "\n") + "\n";
}

std::string python_float(double value) {
  if (std::isnan(value)) return "np.nan";
  if (std::isinf(value)) return value < 0 ? "-np.inf" : "np.inf";
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string python_tuple(const Ints& values) {
  return fmt::format("({}{})", join(values, ", "), values.size() == 1 ? "," : "");
}

}  // namespace opdiff
