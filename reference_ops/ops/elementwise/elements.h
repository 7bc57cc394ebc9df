#pragma once

#include <bit>

#include "reference_ops/numerics/bound.h"
#include "reference_ops/numerics/decide.h"

// Quick access to single elements of any type, for loops that are written once for all types.
namespace opdiff::elementwise {

// Holds every value of every integer type.
using Whole = __int128;

Whole whole_at(const Tensor& tensor, int64_t position);

// Tensor::real_at, with the types of large tensors inline. The tensor must outlive it.
class RealReader {
 public:
  explicit RealReader(const Tensor& tensor)
      : tensor_(tensor), type_(tensor.type()), data_(tensor.bytes().data()) {}

  double operator[](int64_t i) const {
    if (type_ == ElementType::kFloat32) return reinterpret_cast<const float*>(data_)[i];
    if (type_ == ElementType::kInt8) return static_cast<int8_t>(data_[i]);
    if (type_ == ElementType::kUint8 || type_ == ElementType::kBool)
      return static_cast<uint8_t>(data_[i]);
    if (type_ == ElementType::kInt32) return reinterpret_cast<const int32_t*>(data_)[i];
    return tensor_.real_at(i);
  }

 private:
  const Tensor& tensor_;
  ElementType type_;
  const char* data_;
};

// A new tensor, whose every element must be set before it is taken.
class RealWriter {
 public:
  RealWriter(ElementType type, const Shape& shape)
      : tensor_(Tensor::unwritten(type, shape)), type_(type), data_(tensor_.writable_bytes()) {}

  // As Tensor::set_real.
  void set(int64_t i, double value) {
    if (type_ == ElementType::kFloat32) {
      reinterpret_cast<float*>(data_)[i] = std::isnan(value) ? NAN : static_cast<float>(value);
    } else if (type_ == ElementType::kBool) {
      data_[i] = value != 0 ? 1 : 0;
    } else {
      tensor_.set_real(i, value);
    }
  }
  // The value must be one that the type holds.
  void set_held(int64_t i, double value) {
    if (type_ != ElementType::kInt8 && type_ != ElementType::kUint8) return set(i, value);
    data_[i] = static_cast<char>(static_cast<int>(value));
  }
  Tensor take() { return std::move(tensor_); }

 private:
  Tensor tensor_;
  ElementType type_;
  char* data_;
};

inline bool is_point(Interval x) { return x.low == x.high; }
// A range whose ends are the same infinity stands for just that value. Interval counts it as
// unbounded, so code that does not ask loses nothing but tightness.
inline bool is_infinity(Interval x) { return is_point(x) && std::isinf(x.low); }
// Whether the ends of the range can be compared with others.
inline bool is_ordered(Interval x) { return x.bounded() || is_infinity(x); }

// A quick test that ErrorModel::load changes nothing. Zero, which follows every Relu at random,
// gets no branch of its own.
inline bool is_held_as_it_is(Interval x, const ErrorModel& model) {
  const double size = x.magnitude();
  return std::max(x.low, -x.high) >= std::min(model.flushed, size == 0 ? 0 : DBL_MAX) &&
         x.high - x.low + size <= model.largest && model.operand == 0;
}

// As model.store(widen(x, error), roundings), but in one step, and an exact zero does not stay one.
// Each end of x may itself have been rounded twice.
inline Interval stored(Interval x, double error, const ErrorModel& model, double roundings = 1) {
  const double size = x.magnitude() + error;
  const double by = error + (roundings * model.storage + 4 * DBL_EPSILON) * size + model.flushed;
  const Interval result{x.low - by, x.high + by};
  return size <= model.largest && result.bounded() ? result : Interval::unbounded();
}

// The ends of a product of two bounded ranges, each rounded once.
inline Interval product_ends(Interval a, Interval b) {
  const double first = a.low * b.low;
  const double second = a.low * b.high;
  const double third = a.high * b.low;
  const double fourth = a.high * b.high;
  return {std::min(std::min(first, second), std::min(third, fourth)),
          std::max(std::max(first, second), std::max(third, fourth))};
}

// The ranges of an operand as an implementation may hold it. Integers are held as they are. So are
// a certain infinity and an exact NaN, unless the storage is narrower than the type.
class RangeReader {
 public:
  RangeReader(const Bound& bound, const ErrorModel& model)
      : bound_(bound),
        values_(bound.nominal()),
        model_(model),
        is_float_(bound.nominal().type_info().is_float()) {}

  Interval operator[](int64_t i) const {
    if (!is_float_) return bound_.range(i);
    const Interval x = bound_.exact() ? Interval::point(values_[i]) : bound_.range(i);
    return is_held_as_it_is(x, model_) ? x : unusual(x, i);
  }

 private:
  // Inlined into every flattened loop, it would take the compiler minutes.
  [[nodiscard, gnu::noinline]] Interval unusual(Interval x, int64_t i) const;

  const Bound& bound_;
  RealReader values_;
  ErrorModel model_;
  bool is_float_;
};

// Gives `range` the sign of `real` if that is certain, since no rounding changes a sign.
inline Interval with_sign_of(Interval real, Interval range) {
  if (!range.bounded()) return Interval::unbounded();
  // Only -0 needs the added zero. Copying signs takes no branch, which random data would miss.
  const double floor = std::min(0.0, std::copysign(DBL_MAX, real.low + 0.0));
  const double ceiling = std::max(0.0, -std::copysign(DBL_MAX, 0.0 - real.high));
  return {std::max(range.low, floor), std::min(range.high, ceiling)};
}

inline Interval absolute(Interval x) {
  if (!x.bounded()) return Interval::unbounded();
  return {std::abs(std::clamp(0.0, x.low, x.high)), x.magnitude()};
}

// Encloses the real value of a short formula of libm functions that gave `value`.
inline Interval around_libm(double value) {
  return widen(Interval::point(value), 32 * DBL_EPSILON * std::abs(value) + DBL_MIN);
}

// As `decide`, with float32 inline.
inline std::optional<double> decide_quickly(Interval enclosure, const TypeInfo& type) {
  if (type.type != ElementType::kFloat32 || !enclosure.bounded()) return decide(enclosure, type);
  const auto low = static_cast<float>(enclosure.low + 0.0);
  const auto high = static_cast<float>(enclosure.high + 0.0);
  if (low != high || std::signbit(low) != std::signbit(high)) return std::nullopt;
  return low;
}

// The result of integer arithmetic.
struct WholeResult {
  uint64_t wrapped = 0;
  double real = 0;   // roughly, before wrapping; NaN if ONNX defines none
  Interval slack{};  // what a backend may add to it, where ONNX does not say how to round

  static WholeResult of(Whole value) {
    return {static_cast<uint64_t>(value), static_cast<double>(value)};
  }
  static WholeResult undefined() { return {0, kNan}; }
  // For a real function of integers. Backends compute it in floats, and truncate or round.
  [[nodiscard]] WholeResult through_floats() const {
    return {wrapped, real, widen({}, 1 + 0x1p-20 * std::abs(real))};
  }
  friend WholeResult operator*(const WholeResult& a, const WholeResult& b) {
    // Any magnitude above 2^64 has overflowed, and a finite one still gives 0 with a factor of 0.
    return {a.wrapped * b.wrapped, std::clamp(a.real * b.real, -0x1p200, 0x1p200)};
  }
};

// Collects such results into a tensor, or into a bound that leaves overflows undefined.
class WholeWriter {
 public:
  WholeWriter(ElementType type, const Shape& shape) : tensor_(type, shape) {}

  // Says that an operand of element i is uncertain, so that it may be anything in `range`.
  void allow(int64_t i, Interval range) { open_.emplace_back(i, range); }
  void set(int64_t i, const WholeResult& result);
  [[nodiscard]] const Tensor& tensor() const { return tensor_; }
  [[nodiscard]] Bound bound() const;

 private:
  Tensor tensor_;
  std::vector<std::pair<int64_t, Interval>> open_;
};

// A list of one bound. Braces would copy its ranges.
inline Bounds only(Bound bound) {
  Bounds bounds;
  bounds.push_back(std::move(bound));
  return bounds;
}

// The bound of integers or bools, which is exact if every range holds one value.
Bound exact_if_certain(Tensor nominal, Intervals ranges);

// Numbers that order the elements of a tensor as their values do. Both zeros get the same, and NaN
// gets kNanKey, the highest.
class OrderKeys {
 public:
  static constexpr Whole kNanKey = Whole{1} << 65;

  explicit OrderKeys(const Tensor& tensor, bool reversed = false)
      : tensor_(tensor),
        values_(tensor),
        is_float_(tensor.type_info().is_float()),
        reversed_(reversed) {}

  Whole operator[](int64_t i) const {
    if (!is_float_) return reversed_ ? -whole_at(tensor_, i) : whole_at(tensor_, i);
    const double value = values_[i];
    if (std::isnan(value)) return kNanKey;
    const auto magnitude = std::bit_cast<int64_t>(std::abs(value));
    return (value < 0) != reversed_ ? -magnitude : magnitude;
  }

 private:
  const Tensor& tensor_;
  RealReader values_;
  bool is_float_;
  bool reversed_;
};

}  // namespace opdiff::elementwise
