#pragma once

// Part of worker.h, and no interface of its own: opdiff's messages, without FlatBuffers' headers.

#include <cstring>
#include <iomanip>
#include <sstream>

#include "worker.h"

namespace opdiff::worker::detail {

enum Kind : int32_t {
  kReady,
  kLoad,
  kRun,
  kDone,
  kRefused,
  kFallback,
  kCrashed,
  kUnload,
  kRepeat,
  kMemory,
  kRenew,
  kLimited
};

struct Envelope {
  int32_t kind = kDone;
  std::string text{};
  std::string model{};
  std::vector<Tensor> tensors{};
};

// Both tables have four fields of four bytes each.
class Decoder {
 public:
  explicit Decoder(const std::string& bytes) : bytes_(bytes) {}

  [[nodiscard]] Envelope envelope() const {
    Envelope result{number(0, 0), vector(0, 1, 1), vector(0, 2, 1)};
    const size_t list = follow(field(0, 3));
    for (size_t k = 0; k < read<uint32_t>(list); ++k) {
      const size_t pointer = list + 4 + 4 * k;
      const std::string lengths = vector(pointer, 2, 8);
      Tensor tensor{number(pointer, 1), std::vector<int64_t>(lengths.size() / 8),
                    vector(pointer, 3, 1)};
      lengths.copy(reinterpret_cast<char*>(tensor.shape.data()), lengths.size());
      result.tensors.push_back(std::move(tensor));
    }
    return result;
  }

 private:
  template <class T>
  [[nodiscard]] T read(size_t at) const {
    T value{};
    bytes_.copy(reinterpret_cast<char*>(&value), sizeof value, at);
    return value;
  }
  [[nodiscard]] size_t follow(size_t pointer) const { return pointer + read<uint32_t>(pointer); }
  // 0 if it is absent.
  [[nodiscard]] size_t field(size_t pointer, size_t slot) const {
    const size_t table = follow(pointer);
    const size_t vtable = table - read<int32_t>(table);
    const size_t entry = 4 + 2 * slot;
    const size_t offset = entry < read<uint16_t>(vtable) ? read<uint16_t>(vtable + entry) : 0;
    return offset == 0 ? 0 : table + offset;
  }
  [[nodiscard]] int32_t number(size_t pointer, size_t slot) const {
    return field(pointer, slot) == 0 ? 0 : read<int32_t>(field(pointer, slot));
  }
  [[nodiscard]] std::string vector(size_t pointer, size_t slot, size_t width) const {
    if (field(pointer, slot) == 0) return "";
    const size_t start = follow(field(pointer, slot));
    return bytes_.substr(start + 4, read<uint32_t>(start) * width);
  }

  const std::string& bytes_;
};

class Encoder {
 public:
  // With its length in front.
  std::string message(const Envelope& envelope) {
    const size_t fields = table(0);
    write(fields, envelope.kind);
    vector(fields + 4, envelope.text.size(), envelope.text);
    vector(fields + 8, 0, "");
    vector(fields + 12, envelope.tensors.size(), std::string(4 * envelope.tensors.size(), '\0'));
    size_t pointer = bytes_.size() - 4 * envelope.tensors.size();
    for (const Tensor& tensor : envelope.tensors) {
      const size_t array = table(pointer);
      vector(array, 0, std::string(1, '\0'));
      write(array + 4, tensor.type);
      vector(array + 8, tensor.shape.size(),
             {reinterpret_cast<const char*>(tensor.shape.data()), 8 * tensor.shape.size()});
      vector(array + 12, tensor.data.size(), tensor.data);
      pointer += 4;
    }
    bytes_.insert(0, 4, '\0');
    write(0, bytes_.size() - 4);
    return std::move(bytes_);
  }

 private:
  void write(size_t at, size_t value) {
    const auto word = static_cast<uint32_t>(value);
    std::memcpy(&bytes_[at], &word, sizeof word);
  }
  // Starts what `pointer` leads to with this word, placed so that what follows is aligned.
  void link(size_t pointer, size_t first_word) {
    bytes_.append((12 - bytes_.size() % 8) % 8 + 4, '\0');
    write(pointer, bytes_.size() - 4 - pointer);
    write(bytes_.size() - 4, first_word);
  }
  // Gives the place of the first field.
  size_t table(size_t pointer) {
    bytes_.append(bytes_.size() % 2, '\0');
    const size_t vtable = bytes_.size();
    bytes_.append({12, 0, 20, 0, 4, 0, 8, 0, 12, 0, 16, 0});
    link(pointer, 0);
    write(bytes_.size() - 4, bytes_.size() - 4 - vtable);
    return bytes_.append(16, '\0').size() - 16;
  }
  void vector(size_t pointer, size_t count, std::string_view data) {
    link(pointer, count);
    bytes_ += data;
  }

  std::string bytes_{0, 0, 0, 0, 'O', 'P', 'D', '1'};
};

// Of a Load's text: numbers and quoted words. A list is its length, and then its entries.
class ListingReader {
 public:
  explicit ListingReader(const std::string& text) : text_(text) {}

  // Takes the file and the tensors out of `load`.
  Model model(Envelope& load) {
    Model model{std::move(load.model)};
    int version = 0;
    read(version, model.opset);
    if (version != 1) throw std::runtime_error("rebuild the worker with this opdiff's worker.h");
    read(model.values, model.nodes, model.inputs, model.outputs);
    size_t constants = 0;
    for (Value& value : model.values) {
      if (value.is_constant) value.data = std::move(load.tensors.at(constants++).data);
    }
    return model;
  }

 private:
  template <class... Items>
  void read(Items&... items) {
    (take(items), ...);
  }
  template <class Number>
  void take(Number& number) {
    text_ >> number;
  }
  void take(std::string& word) { text_ >> std::quoted(word); }
  // A stream reads no inf or nan.
  void take(float& number) {
    std::string word;
    text_ >> word;
    number = std::strtof(word.c_str(), nullptr);
  }
  template <class Item>
  void take(std::vector<Item>& items) {
    size_t count = 0;
    text_ >> count;
    items.resize(count);
    for (Item& item : items) take(item);
  }
  void take(Value& v) {
    read(v.type, v.shape, v.is_constant, v.scales, v.zero_points, v.quantized_axis);
  }
  void take(std::pair<std::string, Attribute>& named) {
    read(named.first, named.second.ints, named.second.floats, named.second.strings);
  }
  void take(Node& node) {
    std::vector<std::pair<std::string, Attribute>> attributes;
    read(node.op, node.inputs, node.outputs, attributes);
    node.attributes.insert(attributes.begin(), attributes.end());
  }

  std::istringstream text_;
};

}  // namespace opdiff::worker::detail
