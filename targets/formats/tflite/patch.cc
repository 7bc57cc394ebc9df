#include "targets/formats/tflite/patch.h"

#include <algorithm>
#include <set>

#include "reference_ops/core/collections.h"
#include "targets/formats/tflite/table_writer.h"

namespace opdiff::tfl {
namespace {

using flatbuffers::FieldIndexToOffset;
using flatbuffers::Offset;

// The width of each field of a table, in bytes; 0 for an offset.
using FieldWidths = std::vector<int>;
const FieldWidths kModelFields{4, 0, 0, 0, 0, 0, 0, 0, 0, 0};
const FieldWidths kSubgraphFields{0, 0, 0, 0, 0, 4};
const FieldWidths kOperatorFields{4, 0, 0, 1, 0, 0, 1, 0, 0, 8, 8, 1, 0, 4};
constexpr size_t kFileAlignment = 64;
// Its plan has an entry for each tensor, and a place in the arena that an edit would spoil.
constexpr std::string_view kOfflinePlan = "OfflineMemoryAllocation";

class Patcher {
 public:
  explicit Patcher(const Patch& patch)
      : patch_(patch),
        model_(*file::GetModel(patch.file.data())),
        graph_(*model_.subgraphs()->Get(patch.number)) {
    tables_.out.Align(kFileAlignment);
    tables_.out.PreAlign(patch.file.size(), kFileAlignment);
    padding_ = tables_.out.GetSize();
    tables_.out.PushBytes(reinterpret_cast<const uint8_t*>(patch.file.data()), patch.file.size());
    start_ = tables_.out.GetSize();
    tables_.buffers = old_list(model_.buffers());
    tables_.graphs = old_list(model_.subgraphs());
    for (size_t k = 0; model_.operator_codes() && k < model_.operator_codes()->size(); ++k) {
      const file::OperatorCode* code = model_.operator_codes()->Get(k);
      tables_.codes.push_back({std::max<int>(code->code(), code->short_code()), code->version(),
                               flatbuffers::GetString(code->custom_name())});
    }
  }

  std::string write() {
    OPDIFF_REQUIRE(!patch_.is_whole || patch_.file.find(kOfflinePlan) == std::string_view::npos,
                   "it has an offline memory plan, which would not fit the new tensors");
    const Offset<file::Subgraph> graph = subgraph();
    const bool calls = std::ranges::any_of(patch_.after.nodes, calls_subgraphs);
    if (!patch_.is_whole && !calls) tables_.graphs.resize(1);
    tables_.graphs[replaced_] = graph;
    // 1, 2 and 4 are the codes, subgraphs and buffers; 5 to 7 are metadata and signatures.
    std::map<int, uint32_t> fields{{1, operator_codes(patch_.is_whole || calls)},
                                   {2, tables_.out.CreateVector(tables_.graphs).o},
                                   {4, tables_.out.CreateVector(tables_.buffers).o}};
    if (!patch_.is_whole) fields.insert({{5, 0}, {6, 0}, {7, 0}});
    if (patch_.is_whole && model_.signatures() &&
        (patch_.after.inputs != patch_.before.inputs ||
         patch_.after.outputs != patch_.before.outputs))
      fields[7] = signatures();
    file::FinishModelBuffer(tables_.out, Offset<file::Model>(copy(&model_, kModelFields, fields)));
    // Without the padding, since an archive of labels may end the old file.
    std::string bytes(reinterpret_cast<const char*>(tables_.out.GetBufferPointer()),
                      tables_.out.GetSize() - padding_);
    move_outside_data(bytes);
    return bytes;
  }

 private:
  static bool calls_subgraphs(const Node& node) {
    return is_one_of(node.op_type, {"tfl.WHILE", "tfl.IF", "tfl.CALL_ONCE", "tfl.CALL"}) ||
           node.op_type.starts_with("tfl.STABLEHLO");
  }

  [[nodiscard]] int64_t position_of(const void* old) const {
    return static_cast<const char*>(old) - patch_.file.data();
  }
  [[nodiscard]] uint32_t offset_of(const void* old) const { return start_ - position_of(old); }

  template <class Table>
  [[nodiscard]] std::vector<Offset<Table>> old_list(
      const flatbuffers::Vector<Offset<Table>>* list) const {
    std::vector<Offset<Table>> offsets;
    for (size_t k = 0; list && k < list->size(); ++k) offsets.emplace_back(offset_of(list->Get(k)));
    return offsets;
  }

  // A table like the old one, with the offsets in `changed`; 0 leaves a field out.
  uint32_t copy(const void* old, const FieldWidths& widths,
                const std::map<int, uint32_t>& changed) {
    const auto& table = *static_cast<const flatbuffers::Table*>(old);
    const int count = flatbuffers::ReadScalar<flatbuffers::voffset_t>(table.GetVTable()) / 2 - 2;
    const flatbuffers::uoffset_t start = tables_.out.StartTable();
    for (const auto& [id, offset] : changed)
      tables_.out.AddOffset(FieldIndexToOffset(id), Offset<void>(offset));
    for (int id = 0; id < count; ++id) {
      const flatbuffers::voffset_t place = FieldIndexToOffset(id);
      if (!table.CheckField(place) || changed.contains(id)) continue;
      const bool is_known = id < std::ssize(widths);
      // Nothing says whether it is a number or an offset, so it cannot be moved.
      OPDIFF_REQUIRE(
          is_known || !patch_.is_whole,
          "a table that must change has field {}, which opdiff does not know and could not keep",
          id);
      if (is_known) copy_field(table, place, widths[id]);
    }
    return tables_.out.EndTable(start);
  }

  void copy_field(const flatbuffers::Table& table, flatbuffers::voffset_t place, int width) {
    const auto lies_inside = [&](const void* at, int64_t bytes) {
      return position_of(at) >= 0 && position_of(at) + bytes <= std::ssize(patch_.file);
    };
    OPDIFF_REQUIRE(lies_inside(table.GetAddressOf(place), width == 0 ? 4 : width) &&
                       (width > 0 || lies_inside(table.GetPointer<const char*>(place), 4)),
                   "the TFLite model is cut short or damaged");
    if (width == 0)
      tables_.out.AddOffset(place, Offset<void>(offset_of(table.GetPointer<const char*>(place))));
    if (width == 1) tables_.out.AddElement(place, table.GetField<uint8_t>(place, 0));
    if (width == 4) tables_.out.AddElement(place, table.GetField<uint32_t>(place, 0));
    OPDIFF_REQUIRE(width != 8 || table.GetField<uint64_t>(place, 0) == 0,
                   "custom options outside the FlatBuffer cannot be moved");
  }

  // Old tensors keep their numbers, and new ones follow.
  std::vector<Offset<file::Tensor>> tensors() {
    const Graph& after = patch_.after;
    std::vector<Offset<file::Tensor>> all = old_list(graph_.tensors());
    const auto states = TableWriter::overwritten(after);
    for (const auto& entry : after.declared) {
      const std::string& name = entry.first;
      if (std::ranges::any_of(states, [&](const auto& state) { return state.first == name; }))
        continue;
      const bool is_old = entry.second.origin >= 0 && (!after.constants.contains(name) ||
                                                       patch_.before.constants.contains(name));
      indices_[name] = static_cast<int32_t>(is_old ? entry.second.origin : std::ssize(all));
      if (!is_old) all.push_back(tables_.tensor(after, name));
    }
    for (const auto& [updated, state] : states) indices_[updated] = indices_.at(state);
    return all;
  }

  Offset<file::Operator> operation(const Node& node) {
    if (node.origin < 0) {
      const Offset<file::Operator> written = tables_.operation(node, patch_.after, indices_);
      used_codes_.insert(flatbuffers::GetTemporaryPointer(tables_.out, written)->code_index());
      return written;
    }
    const file::Operator& old = *graph_.operators()->Get(node.origin);
    used_codes_.insert(old.code_index());
    const auto is_same = [&](const Strings& names, const flatbuffers::Vector<int32_t>* numbers) {
      return numbers ? std::equal(names.begin(), names.end(), numbers->begin(), numbers->end(),
                                  [&](const std::string& name, int32_t number) {
                                    return number == (name.empty() ? -1 : indices_.at(name));
                                  })
                     : names.empty();
    };
    const Strings results = TableWriter::results_of(node);
    if (is_same(node.inputs, old.inputs()) && is_same(results, old.outputs()))
      return offset_of(&old);
    return copy(
        &old, kOperatorFields,
        {{1, tables_.list(node.inputs, indices_).o}, {2, tables_.list(results, indices_).o}});
  }

  Offset<file::Subgraph> subgraph() {
    const uint32_t all_tensors = tables_.out.CreateVector(tensors()).o;
    std::vector<Offset<file::Operator>> operators;
    for (const Node& node : patch_.after.nodes) operators.push_back(operation(node));
    return copy(&graph_, kSubgraphFields,
                {{0, all_tensors},
                 {1, tables_.list(patch_.after.inputs, indices_).o},
                 {2, tables_.list(patch_.after.outputs, indices_).o},
                 {3, tables_.out.CreateVector(operators).o}});
  }

  // A runtime refuses a code that it lacks, even an unused one. So a used one takes each such
  // place.
  uint32_t operator_codes(bool keeps_subgraphs) {
    for (size_t k = 0; keeps_subgraphs && k < model_.subgraphs()->size(); ++k) {
      if (k == replaced_) continue;
      const auto* operators = model_.subgraphs()->Get(k)->operators();
      for (size_t i = 0; operators && i < operators->size(); ++i)
        used_codes_.insert(operators->Get(i)->code_index());
    }
    std::vector<Offset<file::OperatorCode>> codes = old_list(model_.operator_codes());
    while (codes.size() < tables_.codes.size())
      codes.push_back(tables_.operator_code(codes.size()));
    for (size_t k = 0; k < codes.size() && !used_codes_.empty(); ++k) {
      if (!used_codes_.contains(k)) codes[k] = codes.at(*used_codes_.begin());
    }
    return tables_.out.CreateVector(codes).o;
  }

  uint32_t signatures() {
    std::vector<Offset<file::Signature>> all = old_list(model_.signatures());
    for (size_t k = 0; k < all.size(); ++k) {
      const file::Signature& old = *model_.signatures()->Get(k);
      if (old.subgraph() == replaced_)
        all[k] =
            tables_.signature(patch_.after, indices_, flatbuffers::GetString(old.key()), replaced_);
    }
    return tables_.out.CreateVector(all).o;
  }

  // Data outside the FlatBuffer is found by its distance from the start of the file.
  void move_outside_data(std::string& bytes) const {
    const size_t shift = bytes.size() - patch_.file.size();

    for (size_t k = 0; model_.buffers() && k < model_.buffers()->size(); ++k) {
      const file::Buffer* buffer = model_.buffers()->Get(k);
      if (buffer->offset() <= 1) continue;
      const uint64_t moved = buffer->offset() + shift;
      const auto* field = reinterpret_cast<const flatbuffers::Table*>(buffer)->GetAddressOf(
          file::Buffer::VT_OFFSET);
      std::memcpy(&bytes[shift + position_of(field)], &moved, sizeof moved);
    }
  }

  const Patch& patch_;
  uint32_t replaced_ = patch_.is_whole ? patch_.number : 0;  // the subgraph
  const file::Model& model_;
  const file::Subgraph& graph_;
  TableWriter tables_;
  uint32_t padding_ = 0;
  uint32_t start_ = 0;  // of the old file, from the end of the new one
  TableWriter::Indices indices_;
  std::set<size_t> used_codes_;
};

}  // namespace

std::string apply(const Patch& patch) { return Patcher(patch).write(); }

}  // namespace opdiff::tfl
