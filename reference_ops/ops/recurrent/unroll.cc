#include "reference_ops/ops/recurrent/unroll.h"

#include "reference_ops/ops/recurrent/readings.h"

namespace opdiff {
namespace {

class Unroller {
 public:
  Unroller(const Recurrence& op, const RecurrentOperands& operands)
      : op_(op),
        y_(element_count(op.y_shape())),
        y_h_(operands[kInitialH]),
        c_(operands[kInitialC]) {
    y_h_.resize(op.directions * op.batch * op.width);
    if (op.cell == Cell::kLstm) c_.resize(element_count(op.state_shape()));
    h_ = y_h_;
  }

  // Takes each batch row's k-th step, and tells whether any had one.
  bool step(const CellEnclosure& cell, int64_t d, int64_t k,
            const std::function<void(const RowStep&)>& settle) {
    Ints active;
    Ints x_rows;
    StateRanges before;
    for (int64_t n = 0; n < op_.batch; ++n) {
      if (k >= visited(d, n)) continue;
      active.push_back(n);
      x_rows.push_back(op_.x_row(time(d, n, k), n));
      append_row(before.h, row(h_, op_.state_row(d, n)));
      append_row(before.c, cells(c_, op_.state_row(d, n)));
    }
    if (active.empty()) return false;

    StateRanges after = cell.step(x_rows, before);
    for (int64_t i = 0; i < std::ssize(active); ++i) {
      const int64_t n = active[i];
      const int64_t state = op_.state_row(d, n);
      const int64_t y_row =
          op_.y_row(op_.readings.has(kReverseOutputInVisitOrder) ? k : time(d, n, k), d, n);
      std::ranges::copy(row(after.h, i), row(h_, state).begin());
      settle({cell, d, x_rows[i], y_row, row(before.h, i), cells(before.c, i),
              cells(after.output_sum, i), row(after.h, i), cells(after.c, i), row(h_, state)});
      std::ranges::copy(row(after.h, i), row(y_, y_row).begin());
      std::ranges::copy(op_.keeps_state ? row(h_, state) : row(after.h, i),
                        row(y_h_, state).begin());
      std::ranges::copy(cells(after.c, i), cells(c_, state).begin());
    }
    return true;
  }

  void finish_row(int64_t d, int64_t n) {
    const int64_t state = op_.state_row(d, n);
    if (op_.lengths[n] == 0 && !op_.readings.has(kKeepStateAtZeroLength)) {
      std::ranges::fill(row(y_h_, state), Interval{});
      std::ranges::fill(cells(c_, state), Interval{});
    }
    for (int64_t t = op_.lengths[n]; t < op_.steps; ++t) {
      const auto padding = row(y_, op_.y_row(t, d, n));
      std::ranges::fill(padding, Interval{});
      if (op_.readings.has(kPaddingRepeatsState)) {
        std::ranges::copy(row(y_h_, state), padding.begin());
      }
    }
  }

  std::vector<Intervals> results() && {
    std::vector<Intervals> results;
    results.push_back(std::move(y_));
    results.push_back(std::move(y_h_));
    if (op_.cell == Cell::kLstm) results.push_back(std::move(c_));
    return results;
  }

 private:
  [[nodiscard]] int64_t visited(int64_t d, int64_t n) const {
    const bool all = op_.runs_backwards(d) && op_.readings.has(kReverseStartsInPadding);
    return all ? op_.steps : op_.lengths[n];
  }
  [[nodiscard]] int64_t time(int64_t d, int64_t n, int64_t k) const {
    return op_.runs_backwards(d) ? visited(d, n) - 1 - k : k;
  }
  [[nodiscard]] std::span<Interval> row(Intervals& rows, int64_t index) const {
    return std::span(rows).subspan(index * op_.width, op_.width);
  }

  [[nodiscard]] std::span<Interval> cells(Intervals& rows, int64_t index) const {
    if (rows.empty()) return {};
    return std::span(rows).subspan(index * op_.hidden, op_.hidden);
  }
  static void append_row(Intervals& rows, std::span<const Interval> row) {
    rows.insert(rows.end(), row.begin(), row.end());
  }

  const Recurrence& op_;
  Intervals y_;
  Intervals y_h_;
  Intervals c_;
  Intervals h_;
};

}  // namespace

std::vector<Intervals> unroll(const Recurrence& op, const RecurrentOperands& operands,
                              const ErrorModel& model,
                              const std::function<void(const RowStep&)>& settle) {
  Unroller unroller(op, operands);
  for (int64_t d = 0; d < op.directions; ++d) {
    const CellEnclosure cell(op, operands, d, model);
    int64_t k = 0;
    while (unroller.step(cell, d, k, settle)) ++k;
    for (int64_t n = 0; n < op.batch; ++n) unroller.finish_row(d, n);
  }
  return std::move(unroller).results();
}

}  // namespace opdiff
