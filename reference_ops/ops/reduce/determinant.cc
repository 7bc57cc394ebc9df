#include "reference_ops/numerics/rational.h"
#include "reference_ops/ops/reduce/groups.h"
#include "reference_ops/schema/operator.h"

namespace opdiff::reduce {
namespace {

Tensors infer_determinant(const Invocation& call) {
  const Tensor& x = call.input(0);
  require_float(x, "X");
  OPDIFF_REQUIRE(x.rank() >= 2 && x.shape().back() == x.shape()[x.rank() - 2],
                 "X must hold square matrices, but has shape {}", to_text(x.shape()));
  return {Tensor::placeholder(x.type(), Shape(x.shape().begin(), x.shape().end() - 2))};
}

// Scales each row to integers, and eliminates by Bareiss's method, whose divisions are exact.
Rational exact_determinant(std::span<const double> matrix, int64_t n) {
  std::vector<std::vector<mpz_class>> rows(n);
  mpz_class scale = 1;
  for (int64_t i = 0; i < n; ++i) {
    const std::vector<Rational> row(matrix.begin() + i * n, matrix.begin() + (i + 1) * n);
    // All denominators are powers of two.
    mpz_class common = 1;
    for (const Rational& entry : row) common = std::max(common, entry.get_den());
    for (const Rational& entry : row) rows[i].emplace_back(entry * common);
    scale *= common;
  }
  mpz_class previous = 1;
  for (int64_t k = 0; k < n; ++k) {
    const auto pivot =
        std::find_if(rows.begin() + k, rows.end(), [&](const auto& row) { return row[k] != 0; });
    if (pivot == rows.end()) return 0;
    if (pivot != rows.begin() + k) scale = -scale;
    pivot->swap(rows[k]);
    for (int64_t i = k + 1; i < n; ++i) {
      for (int64_t j = k + 1; j < n; ++j)
        rows[i][j] = (rows[i][j] * rows[k][k] - rows[i][k] * rows[k][j]) / previous;
    }
    previous = rows[k][k];
  }
  return Rational(previous) / scale;
}

Tensors determinants(const Invocation& call) {
  Tensor y(call.input(0).type(), infer_determinant(call)[0].shape());
  const int64_t n = call.input(0).shape().back();
  const std::vector<double> values = call.input(0).reals();
  for (int64_t i = 0; i < y.size(); ++i) {
    const auto matrix = std::span(values).subspan(i * n * n, n * n);
    if (std::ranges::all_of(matrix, [](double v) { return std::isfinite(v); })) {
      set_rational(y, i, exact_determinant(matrix, n));
    } else {
      y.set_real(i, n == 1 ? matrix[0] : kNan);
    }
  }
  return {y};
}

// It is far more precise than a backend, even one that computes in float64.
using Extended = long double;
using SquareMatrix = std::vector<std::vector<Extended>>;

// Gaussian elimination with partial pivoting, as backends do it. A = P·L·U.
struct Elimination {
  explicit Elimination(SquareMatrix matrix) : factors(std::move(matrix)) {
    for (size_t k = 0; k < factors.size(); ++k) {
      const auto pivot = std::ranges::max_element(
          std::span(factors).subspan(k), {}, [&](const auto& row) { return std::abs(row[k]); });
      if (&*pivot != &factors[k]) determinant = -determinant;
      pivot->swap(factors[k]);
      determinant *= factors[k][k];
      for (size_t i = k + 1; i < factors.size() && factors[k][k] != 0; ++i) {
        factors[i][k] /= factors[k][k];
        for (size_t j = k + 1; j < factors.size(); ++j)
          factors[i][j] -= factors[i][k] * factors[k][j];
      }
    }
  }

  // The Frobenius norm of |L|·|U|, with each column divided by its entry of `scales`.
  [[nodiscard]] Extended growth(const std::vector<Extended>& scales) const {
    Extended squares = 0;
    for (size_t i = 0; i < factors.size(); ++i) {
      for (size_t j = 0; j < factors.size(); ++j) {
        Extended sum = 0;
        for (size_t k = 0; k <= std::min(i, j); ++k)
          sum += std::abs((k == i ? 1 : factors[i][k]) * factors[k][j]) / scales[j];
        squares += sum * sum;
      }
    }
    return std::sqrt(squares);
  }

  // The Frobenius norm of the inverse of A with its columns so divided.
  [[nodiscard]] Extended inverse_norm(const std::vector<Extended>& scales) const {
    Extended squares = 0;
    for (size_t column = 0; column < factors.size(); ++column) {
      std::vector<Extended> x(factors.size());
      x[column] = 1;
      for (size_t i = 0; i < x.size(); ++i) {
        for (size_t k = 0; k < i; ++k) x[i] -= factors[i][k] * x[k];
      }
      for (size_t i = x.size(); i-- > 0;) {
        for (size_t k = i + 1; k < x.size(); ++k) x[i] -= factors[i][k] * x[k];
        x[i] /= factors[i][i];
        squares += x[i] * scales[i] * x[i] * scales[i];
      }
    }
    return std::sqrt(squares);
  }

  SquareMatrix factors;
  Extended determinant = 1;
};

// Elimination gives the exact determinant of A + E, with |E| ≤ n·u·|L|·|U|. Once the columns have
// a norm of 1, E moves it by at most (1 + ‖E‖)^n − 1, and by that share of itself with ‖A⁻¹‖·‖E‖.
Interval enclose_determinant(std::span<const Interval> matrix, int64_t n, bool is_transposed,
                             const ErrorModel& model) {
  if (!std::ranges::all_of(matrix, &Interval::bounded)) return Interval::unbounded();
  const auto entry = [&](int64_t i, int64_t j) {
    return matrix[is_transposed ? j * n + i : i * n + j];
  };
  SquareMatrix middle(n, std::vector<Extended>(n));
  std::vector<Extended> norms(n);
  Extended volume = 1;
  Extended radii = 0;
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t i = 0; i < n; ++i)
      norms[j] = std::hypot(norms[j], Extended{entry(i, j).magnitude()});
    if (norms[j] == 0) return {};
    volume *= norms[j];
    for (int64_t i = 0; i < n; ++i) {
      middle[i][j] = entry(i, j).middle();
      radii = std::hypot(radii, (entry(i, j).radius() + model.flushed) / norms[j]);
    }
  }
  const Elimination elimination(std::move(middle));
  const auto size = static_cast<double>(n);
  // The factor 4 allows for another choice among nearly equal pivots.
  const Extended moved =
      radii + 4 * size * std::max(model.storage, model.accumulator) * elimination.growth(norms);
  const auto spread = [&](Extended by) { return std::expm1(size * std::log1p(by)); };
  const Extended magnitude = std::abs(elimination.determinant);
  Extended error = volume * spread(moved);
  // Small matrices may be expanded by cofactors, which only the first estimate covers.
  if (n > 4 && magnitude > 0)
    error = std::min(error, magnitude * spread(moved * elimination.inverse_norm(norms)));
  // NumPy adds the logarithms of the pivots, and does not multiply them.
  if (magnitude > 0)
    error += magnitude * model.activation * (1 + std::abs(std::log(magnitude)) / 4);
  return model.store(widen(Interval::point(static_cast<double>(elimination.determinant)),
                           static_cast<double>(error) + DBL_MIN));
}

Bounds bound_determinants(const BoundInvocation& bounding) {
  Tensor nominal(bounding.call.input(0).type(), infer_determinant(bounding.call)[0].shape());
  const int64_t n = bounding.call.input(0).shape().back();
  const ErrorModel model = bounding.model();
  const RealReader values(bounding.call.input(0));
  const Intervals entries = bounding.inputs[0]->loaded(model);
  Intervals ranges;
  for (int64_t i = 0; i < nominal.size(); ++i) {
    SquareMatrix rows(n);
    for (int64_t k = 0; k < n * n; ++k) rows[k / n].push_back(values[i * n * n + k]);
    nominal.set_real(i, static_cast<double>(Elimination(std::move(rows)).determinant));
    // A backend may eliminate by rows or by columns.
    const auto matrix = std::span(entries).subspan(i * n * n, n * n);
    ranges.push_back(hull(enclose_determinant(matrix, n, false, model),
                          enclose_determinant(matrix, n, true, model)));
  }
  return only({std::move(nominal), std::move(ranges)});
}

}  // namespace

Operators determinant_operators() {
  return {{.op_type = "Det",
           .since = 11,
           .family = "reduce",
           .kind = OperatorKind::kReduction,
           .inputs = {{"X", OperandRole::kData}},
           .infer = infer_determinant,
           .evaluate = determinants,
           .bound = bound_determinants}};
}

}  // namespace opdiff::reduce
