#include <schema_generated.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"
#include "reference_ops/ops/recurrent/tflite/states.h"
#include "targets/formats/packing.h"
#include "targets/formats/tflite/builtins.h"
#include "targets/formats/tflite/model.h"

namespace opdiff {
namespace {

namespace file = tfl::file;
using tfl::OptionField;

constexpr size_t kMaxNesting = 8;

constexpr std::string_view kDamaged = "the TFLite model is cut short or damaged";

// An absent vector is an empty one.
template <class T>
size_t size_of(const flatbuffers::Vector<T>* list) {
  return list ? list->size() : 0;
}

// Copied as bytes, since the verifier does not check that the entries are aligned.
template <class To, class From>
std::vector<To> numbers(const flatbuffers::Vector<From>* list) {
  std::vector<From> entries(size_of(list));
  if (!entries.empty()) std::memcpy(entries.data(), list->Data(), entries.size() * sizeof(From));
  return {entries.begin(), entries.end()};
}

template <class T>
const T& entry(const flatbuffers::Vector<flatbuffers::Offset<T>>* list, int64_t index,
               std::string_view what) {
  OPDIFF_REQUIRE(index >= 0 && index < static_cast<int64_t>(size_of(list)),
                 "it refers to {} {}, but there are {}", what, index, size_of(list));
  return *list->Get(index);
}

Quantization read_quantization(const file::Quantization* given, const Shape& shape) {
  if (!given || size_of(given->scale()) == 0) return {};
  OPDIFF_REQUIRE(given->details_tag() == 0,
                 "custom, blockwise and multi-axis quantisation are not supported");
  Quantization result{numbers<float>(given->scale()), numbers<int64_t>(given->zero_point()),
                      given->axis()};
  const int64_t count = std::ssize(result.scales);
  OPDIFF_REQUIRE(std::ssize(result.zero_points) == count, "it has {} scales, but {} zero points",
                 count, result.zero_points.size());
  // Some converters name the weights' axis on their bias too.
  if (count == 1 || shape.size() == 1) result.axis = 0;
  OPDIFF_REQUIRE(count == 1 || (result.axis >= 0 && result.axis < std::ssize(shape) &&
                                shape[result.axis] == count),
                 "it has {} scales on axis {}, but shape {}", count, result.axis, to_text(shape));
  return result;
}

// What the subgraphs of one file share.
class ModelReader {
 public:
  ModelReader(std::string_view bytes, bool is_lenient)
      : is_lenient_(is_lenient),
        bytes_(bytes),
        verifier_(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()) {
    OPDIFF_REQUIRE(has_tflite_identifier(bytes),
                   "it is not a TFLite model: bytes 4 to 7 must be TFL3");
    OPDIFF_REQUIRE(file::VerifyModelBuffer(verifier_), "{}", kDamaged);
    OPDIFF_REQUIRE(model().version() == 3, "the schema version must be 3, but is {}",
                   model().version());
  }

  [[nodiscard]] const file::Model& model() const { return *file::GetModel(bytes_.data()); }
  [[nodiscard]] bool is_lenient() const { return is_lenient_; }
  // Whether a caller runs the subgraph, and not a node.
  [[nodiscard]] bool is_entry(int64_t index) const {
    const auto* all = model().signatures();
    return index == 0 ||
           (all && std::any_of(all->begin(), all->end(), [&](const file::Signature* signature) {
              return signature->subgraph() == index;
            }));
  }

  Graph read_graph(int64_t index);

  // Null for a tensor without data. Tensors that share a buffer share their bytes.
  std::optional<Tensor> constant(uint32_t buffer, const Declaration& declared) {
    if (buffer == 0) return std::nullopt;
    const file::Buffer& stored = entry(model().buffers(), buffer, "buffer");
    std::string_view data;
    if (size_of(stored.data()) > 0) {
      data = {reinterpret_cast<const char*>(stored.data()->data()), stored.data()->size()};
    } else if (stored.offset() > 1) {
      OPDIFF_REQUIRE(
          stored.offset() <= bytes_.size() && stored.size() <= bytes_.size() - stored.offset(),
          "{}", kDamaged);
      data = bytes_.substr(stored.offset(), stored.size());
    }
    if (data.empty()) return std::nullopt;
    const auto [known, is_new] = constants_.try_emplace({buffer, declared.type});
    if (is_new) known->second = unpack(info(declared.type), declared.shape, std::string(data));
    return known->second.reshaped(declared.shape);
  }

  Attributes read_options(const file::Operator& op, std::string_view name) {
    const tfl::OptionsTable& known = tfl::options_of(name);
    Attributes attributes;
    if (!op.options() || op.options_tag() == 0 || known.fields.empty()) return attributes;
    OPDIFF_REQUIRE(op.options_tag() == known.tag,
                   "its options must be of type {}, but are of type {}", known.tag,
                   op.options_tag());
    for (const OptionField& field : known.fields) {
      std::optional<Attribute> value =
          read_field(*reinterpret_cast<const flatbuffers::Table*>(op.options()), field);
      if (value) attributes.emplace(field.name, std::move(*value));
    }
    return attributes;
  }

 private:
  template <class T>
  T scalar(const flatbuffers::Table& table, flatbuffers::voffset_t place, T otherwise) {
    OPDIFF_REQUIRE(table.VerifyField<T>(verifier_, place, sizeof(T)), "{}", kDamaged);
    return table.GetField<T>(place, otherwise);
  }

  std::optional<Attribute> read_field(const flatbuffers::Table& table, const OptionField& field) {
    using enum OptionField::Kind;
    const flatbuffers::voffset_t place = flatbuffers::FieldIndexToOffset(field.id);
    if (field.kind == kInts) {
      using List = const flatbuffers::Vector<int32_t>*;
      OPDIFF_REQUIRE(table.VerifyOffset(verifier_, place) &&
                         verifier_.VerifyVector(table.GetPointer<List>(place)),
                     "{}", kDamaged);
      const Ints list = numbers<int64_t>(table.GetPointer<List>(place));
      return list.empty() ? std::nullopt : std::optional<Attribute>(list);
    }
    if (field.kind == kText) {
      using Text = const flatbuffers::String*;
      OPDIFF_REQUIRE(table.VerifyOffset(verifier_, place) &&
                         verifier_.VerifyString(table.GetPointer<Text>(place)),
                     "{}", kDamaged);
      return flatbuffers::GetString(table.GetPointer<Text>(place));
    }
    if (field.kind == kFloat) {
      const float value = scalar(table, place, 0.0F);
      return value == 0 ? std::nullopt : std::optional<Attribute>(value);
    }
    const int64_t value = field.kind == kByte ? scalar<uint8_t>(table, place, field.otherwise)
                                              : scalar<int32_t>(table, place, field.otherwise);
    if (field.kind == kSubgraph) return std::make_shared<const Graph>(read_graph(value));
    if (value == field.otherwise) return std::nullopt;
    if (field.words.empty()) return value;
    OPDIFF_REQUIRE(value < std::ssize(field.words), "{} has the unknown value {}", field.name,
                   value);
    return std::string(field.words[value]);
  }

  bool is_lenient_;
  std::string_view bytes_;
  flatbuffers::Verifier verifier_;
  std::map<std::pair<uint32_t, ElementType>, Tensor> constants_;
  Ints open_;  // the subgraphs that are being read
  size_t graphs_read_ = 0;
};

class GraphReader {
 public:
  GraphReader(ModelReader& owner, const file::Subgraph& source) : owner_(owner), source_(source) {
    graph_.format = Format::kTflite;
    graph_.opset = kOpsetOfTflite;
  }

  Graph read(int64_t number) && {
    const bool is_main = owner_.is_entry(number);
    for (size_t k = 0; k < size_of(source_.tensors()); ++k) {
      const file::Tensor& tensor = *source_.tensors()->Get(k);
      names_.push_back(free_name(flatbuffers::GetString(tensor.name()), k));
      try {
        within(fmt::format("tensor '{}'", names_.back()), [&] { declare(tensor, names_.back()); });
      } catch (const Error&) {
        if (!owner_.is_lenient()) throw;
        graph_.declared[names_.back()].is_resource = tensor.type() == tfl::kResourceType;
        graph_.opaque.insert(names_.back());
      }
      graph_.declared.at(names_.back()).origin = static_cast<int64_t>(k);
    }
    graph_.inputs = ports(source_.inputs(), is_main);
    for (size_t k = 0; k < size_of(source_.operators()); ++k) {
      within(fmt::format("operator {}", k), [&] { add_node(*source_.operators()->Get(k), k); });
    }
    graph_.outputs = ports(source_.outputs(), is_main);
    for (const auto& [index, first] : first_names_)
      graph_.variables.push_back({first, names_[index]});
    OPDIFF_REQUIRE(is_main || graph_.variables.empty(),
                   "variable tensors in a loop are not supported");
    add_empty_constants();
    if (is_main) add_aliases(number);
    return std::move(graph_);
  }

 private:
  // Names in a file may be absent, or alike.
  [[nodiscard]] std::string free_name(std::string name, size_t number) const {
    while (name.empty() || graph_.declared.contains(name)) name += fmt::format("#{}", number);
    return name;
  }

  [[nodiscard]] const std::string& name_at(int64_t index) const {
    entry(source_.tensors(), index, "tensor");
    return names_[index];
  }

  void declare(const file::Tensor& tensor, const std::string& name) {
    OPDIFF_REQUIRE(!tensor.sparsity() && tensor.external_buffer() == 0,
                   "sparse tensors and external buffers are not supported");
    Declaration declared{tfl::type_of_code(tensor.type()), numbers<int64_t>(tensor.shape())};
    element_count(declared.shape);
    declared.quantization = read_quantization(tensor.quantization(), declared.shape);
    declared.signature = numbers<int64_t>(tensor.shape_signature());
    if (declared.signature.size() != declared.shape.size() || !contains(declared.signature, -1))
      declared.signature.clear();
    const std::optional<Tensor> data = owner_.constant(tensor.buffer(), declared);
    OPDIFF_REQUIRE(!data || !tensor.is_variable(),
                   "a variable tensor must have no data, but has {} bytes", data->bytes().size());
    if (data) graph_.constants.emplace(name, *data);
    if (tensor.is_variable()) first_names_.emplace(names_.size() - 1, name);
    graph_.declared.emplace(name, std::move(declared));
  }

  // The values in a loop may change their shapes.
  [[nodiscard]] std::vector<Port> ports(const flatbuffers::Vector<int32_t>* indices,
                                        bool with_shapes) const {
    std::vector<Port> result;
    for (const int64_t index : numbers<int64_t>(indices)) {
      const Declaration& declared = graph_.declaration(name_at(index));
      result.push_back(with_shapes ? declared.as_port(name_at(index))
                                   : Port{name_at(index), declared.type});
    }
    return result;
  }

  [[nodiscard]] Strings names_of(const flatbuffers::Vector<int32_t>* indices) const {
    Strings names;
    for (const int64_t index : numbers<int64_t>(indices))
      names.push_back(index == -1 ? "" : name_at(index));
    return names;
  }

  void add_node(const file::Operator& op, size_t number) {
    const file::OperatorCode& code =
        entry(owner_.model().operator_codes(), op.code_index(), "operator code");
    const int builtin = std::max<int>(code.code(), code.short_code());
    const std::string name =
        builtin == tfl::kCustomCode
            ? std::string(tfl::kCustomPrefix) + flatbuffers::GetString(code.custom_name())
            : tfl::builtin_name(builtin);
    Node node{std::string(kTflitePrefix) + name, names_of(op.inputs()), names_of(op.outputs()),
              owner_.read_options(op, name), std::to_string(number)};
    if (owner_.is_lenient()) note_source(op, code, number, node);
    if (name.ends_with("LSTM") && size_of(op.intermediates()) > 0)
      node.attributes["intermediates"] = names_of(op.intermediates());
    if (tfl::is_basic_lstm(node) && node.outputs.size() > 2) {
      node.attributes["scratch"] = Strings(node.outputs.begin() + 2, node.outputs.end());
      node.outputs.resize(2);
    }

    add_state_outputs(node, numbers<int64_t>(op.inputs()));
    graph_.nodes.push_back(std::move(node));
  }

  static void note_source(const file::Operator& op, const file::OperatorCode& code, size_t number,
                          Node& node) {
    node.origin = static_cast<int64_t>(number);
    node.version = code.version();
    node.options_type = op.options() ? op.options_tag() : 0;
    const auto has_fields = [](const void* table, int known) {
      return table && flatbuffers::ReadScalar<flatbuffers::voffset_t>(
                          static_cast<const flatbuffers::Table*>(table)->GetVTable()) >
                          flatbuffers::FieldIndexToOffset(known);
    };
    constexpr int kOperatorFields = 9;
    if ((tfl::options_of(without_prefix(node.op_type)).fields.empty() &&
         has_fields(op.options(), 0)) ||
        size_of(op.custom_options()) > 0 || has_fields(&op, kOperatorFields))
      node.attributes.emplace("options", OtherAttribute{});
  }

  const std::string& next_state(int64_t tensor) {
    std::string& name = names_[tensor];
    const Declaration declared = graph_.declaration(name);
    name = free_name(first_names_.at(tensor), graph_.declared.size());
    graph_.declared.emplace(name, declared);
    return name;
  }

  // A recurrent layer overwrites its states. Here each new state is an output, which later nodes
  // read.
  void add_state_outputs(Node& node, const Ints& inputs) {
    const std::vector<size_t> slots = tfl::state_slots(node);
    const size_t results =
        tfl::LstmSlots::of(node).size() == 2 && node.get<int64_t>("merge_outputs", 0) == 0 ? 2 : 1;
    OPDIFF_REQUIRE(slots.empty() || node.outputs.size() == results,
                   "it must have {} outputs, but has {}", results, node.outputs.size());
    for (const size_t slot : slots) {
      OPDIFF_REQUIRE(node.has_input(slot) && first_names_.contains(inputs[slot]),
                     "input {} must be a variable tensor, but is not", slot);
      node.outputs.push_back(next_state(inputs[slot]));
    }
  }

  // A constant without elements has no data either.
  void add_empty_constants() {
    std::set<std::string> given;
    for (const Port& port : graph_.inputs) given.insert(port.name);
    for (const Variable& variable : graph_.variables) given.insert(variable.name);
    for (const Node& node : graph_.nodes) {
      for (const std::string& name : node.inputs) {
        if (name.empty() || given.contains(name) || graph_.opaque.contains(name)) continue;
        const Declaration& declared = graph_.declaration(name);
        if (element_count(declared.shape) == 0)
          graph_.constants.emplace(name, Tensor(declared.type, declared.shape));
      }
      given.insert(node.outputs.begin(), node.outputs.end());
    }
  }

  void add_aliases(int64_t number) {
    const auto* signatures = owner_.model().signatures();
    for (size_t k = 0; k < size_of(signatures); ++k) {
      const file::Signature& signature = *signatures->Get(k);
      if (signature.subgraph() != number) continue;
      for (const auto& [aliases, listed] : {std::pair{signature.inputs(), &graph_.inputs},
                                            {signature.outputs(), &graph_.outputs}}) {
        for (size_t i = 0; i < size_of(aliases); ++i) {
          const auto port =
              std::ranges::find(*listed, name_at(aliases->Get(i)->tensor()), &Port::name);
          if (port != listed->end()) port->alias = flatbuffers::GetString(aliases->Get(i)->name());
        }
      }
    }
  }

  ModelReader& owner_;
  const file::Subgraph& source_;
  Graph graph_;
  Strings names_;  // by tensor; a variable's changes as nodes write to it
  std::map<int64_t, std::string> first_names_;  // of the variables
};

Graph ModelReader::read_graph(int64_t index) {
  const file::Subgraph& source = entry(model().subgraphs(), index, "subgraph");
  OPDIFF_REQUIRE(!contains(open_, index), "subgraph {} calls itself", index);
  OPDIFF_REQUIRE(open_.size() <= kMaxNesting, "loops are nested past the limit of {}", kMaxNesting);
  // Loops may share a subgraph, but a small file must not unfold into a huge model.
  OPDIFF_REQUIRE(++graphs_read_ <= 64 * size_of(model().subgraphs()),
                 "subgraphs are shared past the limit of 64 uses for each");
  open_.push_back(index);
  Graph graph = GraphReader(*this, source).read(index);
  graph.origin = index;
  open_.pop_back();
  return graph;
}

}  // namespace

bool has_tflite_identifier(std::string_view bytes) {
  return bytes.size() >= 8 && bytes.substr(4, 4) == file::ModelIdentifier();
}

std::vector<TfliteSignature> tflite_signatures(const std::string& bytes) {
  const ModelReader reader(bytes, true);
  std::vector<TfliteSignature> all;
  for (size_t k = 0; k < size_of(reader.model().signatures()); ++k) {
    const file::Signature& signature = *reader.model().signatures()->Get(k);
    all.push_back({flatbuffers::GetString(signature.key()), signature.subgraph()});
  }
  if (std::ranges::count(all, 0, &TfliteSignature::subgraph) == 0) all.push_back({"", 0});
  std::ranges::stable_sort(all, {}, &TfliteSignature::subgraph);
  return all;
}

int64_t subgraph_of_signature(const std::string& bytes, const std::string& name) {
  Strings names;
  for (const TfliteSignature& signature : tflite_signatures(bytes)) {
    if (name.empty() || signature.name == name) return signature.subgraph;
    if (!signature.name.empty()) names.push_back(signature.name);
  }
  fail("it has no signature '{}'; it has: {}", name, names.empty() ? "none" : join(names, ", "));
}

Case read_tflite(std::string_view bytes, int64_t subgraph) {
  OPDIFF_REQUIRE(bytes.size() < FLATBUFFERS_MAX_BUFFER_SIZE,
                 "it has {} bytes, past the limit of a FlatBuffer", bytes.size());
  // A copy of its own is aligned.
  Case test{{}, {}, std::string(bytes)};
  test.graph = ModelReader(test.model_bytes, false).read_graph(subgraph);
  // A target runs the first subgraph of its file.
  if (subgraph != 0) test.model_bytes.clear();
  return test;
}

Graph read_any_tflite(const std::string& bytes, int64_t subgraph) {
  OPDIFF_REQUIRE(bytes.size() < FLATBUFFERS_MAX_BUFFER_SIZE,
                 "it has {} bytes, past the limit of a FlatBuffer", bytes.size());
  return ModelReader(bytes, true).read_graph(subgraph);
}

}  // namespace opdiff
