#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "reference_ops/core/float_format.h"

namespace opdiff {

// Every fixed-size type, numbered as in ONNX files.
enum class ElementType : int {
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
  kComplex64 = 14,
  kComplex128 = 15,
  kBfloat16 = 16,
  kFloat8E4m3fn = 17,
  kFloat8E4m3fnuz = 18,
  kFloat8E5m2 = 19,
  kFloat8E5m2fnuz = 20,
  kUint4 = 21,
  kInt4 = 22,
  kFloat4E2m1 = 23,
  kFloat8E8m0 = 24,
  kUint2 = 25,
  kInt2 = 26,
  kFloat6E2m3 = 27,
  kFloat6E3m2 = 28,
};

enum class TypeKind { kFloat, kSigned, kUnsigned, kBool, kComplex };

struct TypeInfo {
  ElementType type;
  std::string_view name;
  TypeKind kind;
  int bits;
  FloatFormat format{};  // floats only

  // In memory, a type narrower than a byte takes the low bits of one.
  [[nodiscard]] int bytes() const { return (bits + 7) / 8; }
  [[nodiscard]] bool is_float() const { return kind == TypeKind::kFloat; }
  [[nodiscard]] bool is_integer() const {
    return kind == TypeKind::kSigned || kind == TypeKind::kUnsigned;
  }
  // float16, bfloat16, float32 or float64: the types that arithmetic is done in.
  [[nodiscard]] bool is_wide_float() const { return is_float() && bits >= 16; }
  // The range of an integer or bool.
  [[nodiscard]] int64_t lowest() const;
  [[nodiscard]] uint64_t highest() const;
  // The nearest value of the type, ties to even. Integers saturate, and NaN gives them 0.
  [[nodiscard]] double round(double value) const;
};

std::span<const TypeInfo> all_types();
const TypeInfo& info(ElementType type);
inline std::string_view name_of(ElementType type) { return info(type).name; }
std::optional<ElementType> type_named(std::string_view name);
// Throws for strings and for numbers that name no type.
ElementType type_numbered(int64_t number);

}  // namespace opdiff
