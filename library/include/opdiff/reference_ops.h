// Bit-exact references of ONNX and TFLite operators. Link with opdiff::reference_ops.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#define OPDIFF_EXPORT __attribute__((visibility("default")))

namespace opdiff {

// An invalid operation, array or option. The message names the rule and the values.
class OPDIFF_EXPORT InvalidInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// ONNX's numbers. Those of its other fixed-size types work too.
enum class DataType : int {
  kFloat32 = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kBool = 9,
  kFloat16 = 10,
  kFloat64 = 11,
  kUint32 = 12,
  kUint64 = 13,
  kBfloat16 = 16,
};

template <class T>
constexpr DataType data_type_of() {
  using enum DataType;
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8);
  if (std::is_same_v<T, bool>) return kBool;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? kFloat32 : kFloat64;
  if (std::is_signed_v<T>)
    return sizeof(T) == 1 ? kInt8 : sizeof(T) == 2 ? kInt16 : sizeof(T) == 4 ? kInt32 : kInt64;
  return sizeof(T) == 1 ? kUint8 : sizeof(T) == 2 ? kUint16 : sizeof(T) == 4 ? kUint32 : kUint64;
}

// A row-major tensor. An element narrower than a byte takes one.
struct Array {
  DataType type = DataType::kFloat32;
  std::vector<int64_t> shape{};
  std::vector<std::byte> bytes{};
  // TFLite only: real = scale * (value - zero_point), with one of each, or one for each row.
  std::vector<float> scales{};
  std::vector<int64_t> zero_points{};

  template <class T>
  static Array of(std::vector<int64_t> shape, const std::vector<T>& values) {
    const std::span<const std::byte> all = std::as_bytes(std::span(values));
    return {data_type_of<T>(), std::move(shape), {all.begin(), all.end()}};
  }

  // T must be the array's type. For a type that C++ lacks, use `bytes`.
  template <class T>
  [[nodiscard]] std::span<const T> values() const {
    if (data_type_of<T>() != type) throw InvalidInput("values<T>() needs the array's own type");
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  template <class T>
  [[nodiscard]] std::span<T> values() {
    const std::span<const T> own = static_cast<const Array&>(*this).values<T>();
    return {const_cast<T*>(own.data()), own.size()};
  }
};

using AttributeValue = std::variant<int64_t, float, std::string, std::vector<int64_t>,
                                    std::vector<float>, std::vector<std::string>>;

// One node, with its inputs, outputs and attributes as its format defines them.
struct Operation {
  std::string type;                            // "LSTM", or in TFLite "tfl.RESIZE_BILINEAR"
  std::vector<std::optional<Array>> inputs{};  // by position; unset where left out
  std::map<std::string, AttributeValue> attributes{};
  int opset = 22;
  // A TFLite LSTM's last outputs are its new h and c.
  std::vector<Array> outputs{};
  std::vector<Array> intermediates{};  // of an int8 LSTM; only their quantisation counts

  // Null if it is left out.
  [[nodiscard]] const Array* input(size_t position) const {
    if (position >= inputs.size()) return nullptr;
    const std::optional<Array>& given = inputs[position];
    return given ? &*given : nullptr;
  }

  template <class T>
  [[nodiscard]] T attribute(const std::string& name, std::type_identity_t<T> otherwise = {}) const {
    const auto found = attributes.find(name);
    if (found == attributes.end()) return otherwise;
    if (!std::holds_alternative<T>(found->second))
      throw InvalidInput("attribute " + name + " is of another type");
    return std::get<T>(found->second);
  }
};

// Every output of the operation. Floats are correctly rounded, and TFLite's integers follow
// `profile`, such as "tflm". A TFLite output has the type and quantisation of the one in
// `operation.outputs`, or else of the first input.
OPDIFF_EXPORT std::vector<Array> reference(const Operation& operation,
                                           const std::string& profile = "");

}  // namespace opdiff
