#include "reference_ops/numerics/contraction/rounded_sums.h"

#include <array>

#include "reference_ops/core/error.h"
#include "reference_ops/numerics/contraction/blocked.h"
#include "reference_ops/numerics/decide.h"
#include "reference_ops/numerics/real.h"
#include "reference_ops/numerics/simd/dispatch.h"

namespace opdiff {
namespace {

// A sum that keeps what each addition loses (Knuth's TwoSum), and so knows when it is exact.
struct LosslessSum {
  void add(double term) {
    const double next = sum + term;
    const double taken = next - sum;
    const double loss = (sum - (next - taken)) + (term - taken);
    sum = next;
    losses += loss;
    loss_magnitudes += std::abs(loss);
  }

  [[nodiscard]] Interval enclosure(int64_t terms) const {
    if (loss_magnitudes == 0) return Interval::point(sum);
    return widen(outward(sum + losses, sum + losses),
                 static_cast<double>(terms) * DBL_EPSILON * loss_magnitudes);
  }

  double sum = 0;
  double losses = 0;
  double loss_magnitudes = 0;
};

struct SumRounder {
  [[nodiscard]] double by_definition(const Offsets& at, const TermPositions& terms) const {
    return correctly_rounded(type.format, [&](int bits) {
      Real sum(0, bits);
      for (const auto& [in_a, in_b] : terms) sum.add_product(a.real_at(in_a), b.real_at(in_b));
      sum = sums.alpha * sum;
      if (c) sum.add_product(sums.beta, c->real_at(at.c));
      return sum;
    });
  }

  // It is exact, as beta is a float32 and c is no wider.
  [[nodiscard]] double addend(const Offsets& at) const {
    return c ? sums.beta * c->real_at(at.c) : 0;
  }

  // For a sum that lies too near a tie or zero for the bound from the norms.
  [[nodiscard]] double with_care(const SumRow& row, int64_t column) const {
    const Offsets at = row.at(column);
    const std::span<const float> left = a.values<float>();
    const std::span<const float> right = b.values<float>();
    LosslessSum total;
    row.for_each_term(column, [&](int64_t in_a, int64_t in_b) {
      total.add(static_cast<double>(left[in_a]) * right[in_b]);
    });
    // No sum of float32 products overflows a double, so IEEE's rules decide this in any order.
    const double plain = sums.alpha * total.sum + addend(at);
    if (!std::isfinite(plain)) return std::isnan(plain) ? kNan : plain;
    if (sums.alpha == 1) total.add(addend(at));
    Interval enclosure = total.enclosure(sums.terms + 1);
    if (sums.alpha != 1)
      enclosure = Interval::point(sums.alpha) * enclosure + Interval::point(addend(at));
    if (const auto decided = decide(enclosure, type)) return *decided;
    TermPositions terms;
    row.for_each_term(column, [&](int64_t in_a, int64_t in_b) { terms.emplace_back(in_a, in_b); });
    return by_definition(at, terms);
  }

  void round_to_float32(const SumRow& row, float* y) const {
    const ColumnBlock& columns = row.columns;
    std::array<double, ContractionKernels::kColumnBlock> addends;
    std::array<float, ContractionKernels::kColumnBlock> scattered;
    for (int64_t j = 0; j < (columns.shares_c ? 1 : columns.width); ++j)
      addends[j] = j < columns.count ? addend(row.at(j)) : 0;
    float* results = columns.is_consecutive_in_y ? y + row.at(0).y : scattered.data();
    if (kernels.round(
            {row.sums, row.column_norms, columns.count, std::abs(sums.alpha) * row.error_scale,
             sums.alpha, addends.data(), columns.shares_c},
            results)) {
      for (int64_t j = 0; j < columns.count; ++j) {
        if (std::isnan(results[j])) results[j] = static_cast<float>(with_care(row, j));
      }
    }
    for (int64_t j = 0; !columns.is_consecutive_in_y && j < columns.count; ++j)
      y[row.at(j).y] = results[j];
  }

  void round_to_16_bits(const SumRow& row, uint16_t* y) const {
    for (int64_t j = 0; j < row.columns.count; ++j) {
      const Offsets at = row.at(j);
      const double added = addend(at);
      const double reach =
          std::abs(sums.alpha) * row.error_scale * row.column_norms[j] + 0x1p-51 * std::abs(added);
      const auto decided =
          decide(widen(Interval::point(sums.alpha * row.sums[j] + added), reach), type);
      y[at.y] = static_cast<uint16_t>(type.format.encode(decided ? *decided : with_care(row, j)));
    }
  }

  const ProductSums& sums;
  const TypeInfo& type;
  Tensor a;
  Tensor b;
  const Tensor* c;
  ContractionKernels kernels = chosen_kernels<ContractionKernels>();
};

Tensor wrapped_sums(const ProductSums& sums, const Tensor& a, const Tensor& b, const Tensor* c) {
  OPDIFF_REQUIRE(sums.alpha == 1 && sums.beta == 1,
                 "alpha and beta must be 1 for integers, but are {} and {}", sums.alpha, sums.beta);
  Tensor y = Tensor::unwritten(a.type(), sums.shape);
  const Ints left = a.ints();
  const Ints right = b.ints();
  for_each_sum(sums, [&](const Offsets& at, const TermPositions& terms) {
    uint64_t sum = c ? c->int_at(at.c) : 0;
    for (const auto& [in_a, in_b] : terms) sum += static_cast<uint64_t>(left[in_a]) * right[in_b];
    y.set_bits(at.y, sum);
  });
  return y;
}

}  // namespace

Tensor rounded_sums(const ProductSums& sums, const Tensor& a, const Tensor& b, const Tensor* c,
                    bool definition_only) {
  const TypeInfo& type = a.type_info();
  if (type.is_integer()) return wrapped_sums(sums, a, b, c);
  const SumRounder rounder{sums, type, as_factor(a), as_factor(b), c};
  Tensor y = Tensor::unwritten(type.type, sums.shape);
  // A sum in double could decide almost no element of a float64 tensor.
  if (definition_only || type.bits == 64) {
    for_each_sum(sums, [&](const Offsets& at, const TermPositions& terms) {
      y.set_real(at.y, rounder.by_definition(at, terms));
    });
    return y;
  }
  void* results = y.writable_bytes();
  multiply_in_blocks(sums, rounder.a, rounder.b, TermSigns::kKept, [&](const SumRow& row) {
    if (type.bits == 32) return rounder.round_to_float32(row, static_cast<float*>(results));
    rounder.round_to_16_bits(row, static_cast<uint16_t*>(results));
  });
  return y;
}

}  // namespace opdiff
