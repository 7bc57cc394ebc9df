#include "fuzz/inputs/made_up_values.h"

#include "fuzz/case/values.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

constexpr int64_t kMostSettings = 4;

bool is_short_list(const Shape& shape) {
  return shape.size() <= 1 && element_count(shape) <= kMostSettings;
}

Tensor all_ones(ElementType type, const Shape& shape) {
  return Tensor::from_reals(type, shape, std::vector<double>(element_count(shape), 1));
}

// `draw` gets 62 random bits, and the element's position.
template <class Draw>
Tensor drawn_integers(std::string_view name, ElementType type, const Shape& shape, Draw draw) {
  const Tensor bits = make_values({0, name, 0, "large"}, ElementType::kUint64, shape);
  Ints values(bits.size());
  for (int64_t i = 0; i < bits.size(); ++i)
    values[i] = draw(static_cast<int64_t>(bits.bits_at(i) >> 2), i);
  return Tensor::from_ints(type, shape, values);
}

// Never 0. Where nothing can overflow, every other value is as large as the type allows, since a
// backend that passes integers through floats is right on small ones.
Tensor wide_integer_data(std::string_view name, const TypeInfo& type, const Shape& shape,
                         const ValueUse& use) {
  const int64_t small = type.bits == 64 ? 1000 : 100;
  const bool allows_large = !use.may_overflow && !use.is_divisor;
  return drawn_integers(name, type.type, shape, [&](int64_t bits, int64_t position) {
    const bool is_large = allows_large && position % 2 == 0;
    const int64_t magnitude = 1 + (bits >> 1) % (is_large ? int64_t{1} << (type.bits - 3) : small);
    return type.kind == TypeKind::kSigned && bits % 2 != 0 ? -magnitude : magnitude;
  });
}

}  // namespace

Tensor stand_in_values(std::string_view name, ElementType type, const Shape& shape) {
  const TypeInfo& own = info(type);
  if (own.kind == TypeKind::kComplex ||
      (!is_short_list(shape) && (own.is_float() || (own.is_integer() && own.bits <= 16))))
    return make_values({0, name}, type, shape);
  return all_ones(type, shape);
}

Tensor values_for_use(std::string_view name, ElementType type, const Shape& shape,
                      const ValueUse& use) {
  const TypeInfo& own = info(type);
  const std::string word = lower_case(name);
  const auto is_named = [&](std::string_view part) { return word.find(part) != std::string::npos; };
  if (own.kind == TypeKind::kComplex || use.is_setting) return stand_in_values(name, type, shape);
  if (use.index_limit && own.is_integer()) {
    const auto limit = static_cast<int64_t>(std::min<uint64_t>(*use.index_limit, own.highest()));
    return drawn_integers(name, type, shape, [&](int64_t bits, int64_t) { return bits % limit; });
  }
  if (use.affects_setting || use.is_unknown) return stand_in_values(name, type, shape);
  if (own.is_float())
    return is_short_list(shape) ? make_values({0, name, 0, "positive"}, type, shape)
                                : make_values({0, name}, type, shape);
  // The graph does not show that a mask or a length must leave something to attend to.
  if (is_named("mask") && !shape.empty()) {
    return drawn_integers(name, type, shape, [&](int64_t, int64_t position) {
      return position % shape.back() < shape.back() - shape.back() / 4 ? 1 : 0;
    });
  }
  if (is_named("len")) return all_ones(type, shape);
  if (use.is_exponent)
    return drawn_integers(name, type, shape, [](int64_t bits, int64_t) { return 1 + bits % 3; });
  const bool is_narrow = own.kind == TypeKind::kBool || own.bits <= 16;
  return is_narrow && !use.is_divisor ? make_values({0, name}, type, shape)
                                      : wide_integer_data(name, own, shape, use);
}

}  // namespace opdiff
