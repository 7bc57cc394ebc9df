#include "reference_ops/numerics/product.h"

#include <Eigen/Core>

namespace opdiff {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// One instantiation of Eigen's product serves every call.
void add_product(Matrix& sum, const Matrix& x, const std::vector<double>& weights) {
  sum.noalias() += x * Eigen::Map<const Matrix>(weights.data(), sum.cols(), x.cols()).transpose();
}

// Two doubles that may multiply to less than the smallest double.
bool may_underflow(double magnitude) { return magnitude != 0 && magnitude < 0x1p-480; }

// Lifts the radius of a minute value, so that no product of radii is lost to underflow.
double safe_radius(Interval x) { return may_underflow(x.magnitude()) ? 0x1p-479 : x.radius(); }

}  // namespace

ProductEnclosure::ProductEnclosure(std::span<const Interval> weights, int64_t outputs,
                                   int64_t depth, int64_t terms, const ErrorModel& model)
    : outputs_(outputs),
      depth_(depth),
      // The second part is the error of our own evaluation in double.
      relative_error_(model.sum_error(static_cast<double>(terms)) +
                      static_cast<double>(depth + 2) * DBL_EPSILON),
      underflow_(static_cast<double>(depth) * model.flushed),
      largest_(model.largest) {
  bool points = true;
  for (const Interval& weight : weights) {
    middle_.push_back(weight.middle());
    magnitude_.push_back(std::abs(middle_.back()));
    radius_.push_back(safe_radius(weight));
    points = points && radius_.back() == 0;
  }
  if (points) radius_.clear();
}

Intervals ProductEnclosure::operator()(std::span<const Interval> x, int64_t rows) const {
  Matrix x_middle(rows, depth_);
  Matrix x_error(rows, depth_);
  Matrix x_reach(rows, depth_);
  for (int64_t i = 0; i < rows * depth_; ++i) {
    const double radius = safe_radius(x[i]);
    const double reach = std::abs(x[i].middle()) + radius;
    x_middle(i) = x[i].middle();
    x_error(i) = radius + relative_error_ * reach;
    x_reach(i) = (1 + relative_error_) * reach;
  }
  Matrix middle = Matrix::Zero(rows, outputs_);
  Matrix radius = Matrix::Zero(rows, outputs_);
  add_product(middle, x_middle, middle_);
  add_product(radius, x_error, magnitude_);
  if (!radius_.empty()) add_product(radius, x_reach, radius_);

  const double radius_rounding = 1 + static_cast<double>(2 * depth_ + 8) * DBL_EPSILON;
  Intervals result(rows * outputs_);
  for (int64_t i = 0; i < rows * outputs_; ++i) {
    const double error = radius(i) == 0 ? 0 : radius(i) * radius_rounding + underflow_;
    result[i] = outward(middle(i) - error, middle(i) + error);
    if (result[i].magnitude() > largest_) result[i] = Interval::unbounded();
  }
  return result;
}

}  // namespace opdiff
