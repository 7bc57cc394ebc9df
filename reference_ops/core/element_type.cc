#include "reference_ops/core/element_type.h"

#include <algorithm>
#include <array>
#include <cfloat>

#include "reference_ops/core/error.h"

namespace opdiff {
namespace {

using enum ElementType;
using Specials = FloatFormat::Specials;
constexpr TypeKind kFloat = TypeKind::kFloat;
constexpr int kStringNumber = 8;

constexpr std::array<TypeInfo, 27> kTypes{{
    {kFloat32, "float32", kFloat, 32, {8, 23, 127, FLT_MAX}},
    {kUint8, "uint8", TypeKind::kUnsigned, 8},
    {kInt8, "int8", TypeKind::kSigned, 8},
    {kUint16, "uint16", TypeKind::kUnsigned, 16},
    {kInt16, "int16", TypeKind::kSigned, 16},
    {kInt32, "int32", TypeKind::kSigned, 32},
    {kInt64, "int64", TypeKind::kSigned, 64},
    {kBool, "bool", TypeKind::kBool, 8},
    {kFloat16, "float16", kFloat, 16, {5, 10, 15, 65504}},
    {kFloat64, "float64", kFloat, 64, {11, 52, 1023, DBL_MAX}},
    {kUint32, "uint32", TypeKind::kUnsigned, 32},
    {kUint64, "uint64", TypeKind::kUnsigned, 64},
    {kComplex64, "complex64", TypeKind::kComplex, 64},
    {kComplex128, "complex128", TypeKind::kComplex, 128},
    {kBfloat16, "bfloat16", kFloat, 16, {8, 7, 127, 0x1.fep127}},
    {kFloat8E4m3fn, "float8e4m3fn", kFloat, 8, {4, 3, 7, 448, Specials::kNanIsAllOnes}},
    {kFloat8E4m3fnuz, "float8e4m3fnuz", kFloat, 8, {4, 3, 8, 240, Specials::kNanIsMinusZero}},
    {kFloat8E5m2, "float8e5m2", kFloat, 8, {5, 2, 15, 57344}},
    {kFloat8E5m2fnuz, "float8e5m2fnuz", kFloat, 8, {5, 2, 16, 57344, Specials::kNanIsMinusZero}},
    {kUint4, "uint4", TypeKind::kUnsigned, 4},
    {kInt4, "int4", TypeKind::kSigned, 4},
    {kFloat4E2m1, "float4e2m1", kFloat, 4, {2, 1, 1, 6, Specials::kNone}},
    {kFloat8E8m0, "float8e8m0", kFloat, 8, {8, 0, 127, 0x1p127, Specials::kUnsignedPowers}},
    {kUint2, "uint2", TypeKind::kUnsigned, 2},
    {kInt2, "int2", TypeKind::kSigned, 2},
    {kFloat6E2m3, "float6e2m3", kFloat, 6, {2, 3, 1, 7.5, Specials::kNone}},
    {kFloat6E3m2, "float6e3m2", kFloat, 6, {3, 2, 3, 28, Specials::kNone}},
}};

}  // namespace

int64_t TypeInfo::lowest() const {
  return kind == TypeKind::kSigned ? -static_cast<int64_t>(highest()) - 1 : 0;
}

uint64_t TypeInfo::highest() const {
  if (kind == TypeKind::kBool) return 1;
  return UINT64_MAX >> (64 - bits + (kind == TypeKind::kSigned ? 1 : 0));
}

double TypeInfo::round(double value) const {
  if (is_float()) return format.round(value);
  if (kind == TypeKind::kBool) return value != 0 ? 1 : 0;
  if (std::isnan(value)) return 0;
  // Adding zero turns -0 into 0.
  return std::clamp(std::nearbyint(value), static_cast<double>(lowest()),
                    static_cast<double>(highest())) +
         0.0;
}

std::span<const TypeInfo> all_types() { return kTypes; }

const TypeInfo& info(ElementType type) {
  const int number = static_cast<int>(type);
  return kTypes.at(number - (number < kStringNumber ? 1 : 2));
}

std::optional<ElementType> type_named(std::string_view name) {
  for (const TypeInfo& type : kTypes) {
    if (type.name == name) return type.type;
  }
  return std::nullopt;
}

ElementType type_numbered(int64_t number) {
  OPDIFF_REQUIRE(number != kStringNumber, "string tensors are not supported");
  OPDIFF_REQUIRE(number >= 1 && number <= static_cast<int>(kTypes.back().type),
                 "unknown element type {}", number);
  return static_cast<ElementType>(number);
}

}  // namespace opdiff
