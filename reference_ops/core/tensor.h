#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reference_ops/core/element_type.h"
#include "reference_ops/core/shape.h"

namespace opdiff {

// Row-major, little-endian elements. Copies share their bytes until one is written to.
class Tensor {
 public:
  Tensor() : Tensor(ElementType::kFloat32, {0}) {}
  Tensor(ElementType type, Shape shape);  // all bits zero

  // For a result whose every element is about to be written.
  static Tensor unwritten(ElementType type, Shape shape);
  // The same, as working memory: flat, and with no limit on its size.
  static Tensor scratch(ElementType type, int64_t elements);
  // A type and a shape with no elements behind them, for shape inference. Reading one throws.
  static Tensor placeholder(ElementType type, Shape shape);
  static Tensor from_bytes(ElementType type, Shape shape, std::string bytes);
  // Rounds as TypeInfo::round does.
  static Tensor from_reals(ElementType type, Shape shape, const std::vector<double>& values);
  // Wraps round where the integer type is too narrow.
  static Tensor from_ints(ElementType type, Shape shape, const Ints& values);
  static Tensor list(const Ints& values, ElementType type = ElementType::kInt64);

  [[nodiscard]] ElementType type() const { return info_->type; }
  [[nodiscard]] const TypeInfo& type_info() const { return *info_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] int64_t rank() const { return std::ssize(shape_); }
  [[nodiscard]] int64_t size() const { return size_; }
  // False for a placeholder, unless it is empty.
  [[nodiscard]] bool has_elements() const { return bytes_ != nullptr; }
  [[nodiscard]] std::string_view bytes() const {
    return {data(), static_cast<size_t>(size_ * info_->bytes())};
  }
  [[nodiscard]] std::string_view element_bytes(int64_t position) const;
  [[nodiscard]] std::string describe() const;  // "float32[2,3]"

  // These read elements as bits, integers or reals. They throw for complex elements.
  [[nodiscard]] uint64_t bits_at(int64_t position) const;
  [[nodiscard]] int64_t int_at(int64_t position) const;
  [[nodiscard]] double real_at(int64_t position) const;
  [[nodiscard]] Ints ints() const;
  [[nodiscard]] std::vector<double> reals() const;

  // `T` must be the element type.
  template <class T>
  [[nodiscard]] std::span<const T> values() const {
    return {reinterpret_cast<const T*>(data()), static_cast<size_t>(size_)};
  }
  template <class T>
  std::span<T> writable_values() {
    return {reinterpret_cast<T*>(writable_bytes()), static_cast<size_t>(size_)};
  }

  char* writable_bytes();
  void set_bits(int64_t position, uint64_t bits);
  void set_real(int64_t position, double value);

  [[nodiscard]] Tensor reshaped(Shape shape) const;

  // Equal type, shape and bits.
  friend bool operator==(const Tensor& a, const Tensor& b) {
    return a.info_ == b.info_ && a.shape_ == b.shape_ && a.bytes() == b.bytes();
  }

 private:
  Tensor(ElementType type, Shape shape, int64_t size, std::shared_ptr<char> bytes)
      : info_(&info(type)), shape_(std::move(shape)), size_(size), bytes_(std::move(bytes)) {}

  [[nodiscard]] const char* data() const {
    if (!bytes_) fail_without_elements();
    return bytes_.get();
  }
  [[noreturn]] void fail_without_elements() const;

  const TypeInfo* info_;
  Shape shape_;
  int64_t size_;
  std::shared_ptr<char> bytes_;
};

using Tensors = std::vector<Tensor>;
using NamedTensors = std::map<std::string, Tensor, std::less<>>;

}  // namespace opdiff
