#include "reference_ops/ops/recurrent/float32/layer.h"

#include <algorithm>

#include "reference_ops/numerics/simd/dispatch.h"
#include "reference_ops/ops/recurrent/definition.h"
#include "reference_ops/ops/recurrent/float32/packed_weights.h"
#include "reference_ops/ops/recurrent/float32/wide_step.h"

namespace opdiff {
namespace {

// W · x is formed for several steps at once, so that W is read from memory once for many rows.
constexpr int64_t kRowsAhead = 64;

class VectorDirection {
 public:
  VectorDirection(const Recurrence& op, const Invocation& call, int64_t direction, Tensors& results)
      : op_(op),
        call_(call),
        direction_(direction),
        results_(results),
        weights_{part(kW), part(kR), part(kB), part(kP)},
        options_{op.clip, weights_.peepholes != nullptr, op.input_forget, op.linear_before_reset},
        resets_first_(op.cell == Cell::kGru && !op.linear_before_reset),
        gates_(gate_count(op.cell)),
        units_(round_up(op.hidden, chosen_lanes())),
        steps_ahead_(std::clamp<int64_t>(kRowsAhead / op.batch, 1, op.steps)),
        times_w_(weights_.w, gates_, op.hidden, units_, op.input, steps_ahead_ * op.batch),
        times_r_(weights_.r, resets_first_ ? 2 : gates_, op.hidden, units_, op.hidden, op.batch),
        bias_(padded(weights_.bias, 2 * gates_)),
        peepholes_(padded(weights_.peepholes, 3)),
        h_(initial(kInitialH)),
        c_(initial(kInitialC)),
        new_h_(units_),
        new_c_(units_) {
    if (resets_first_)
      times_hidden_r_.emplace(weights_.r + 2 * op.hidden * op.hidden, 1, op.hidden, units_,
                              op.hidden, op.batch);
  }

  void run() {
    const int64_t steps = std::ranges::max(op_.lengths);
    for (int64_t first = 0; first < steps; first += steps_ahead_) {
      const int64_t end = std::min(first + steps_ahead_, steps);
      int64_t rows = 0;
      for (int64_t k = first; k < end; ++k) {
        for (const int64_t n : active_at(k)) times_w_.set_row(rows++, x_at(k, n));
      }
      times_w_.multiply(rows);
      rows = 0;
      for (int64_t k = first; k < end; ++k) rows += step(k, rows);
    }
    for (const int64_t n : active_at(0)) {
      write_row(1, op_.state_row(direction_, n), &h_[n * units_]);
      if (op_.cell == Cell::kLstm) write_row(2, op_.state_row(direction_, n), &c_[n * units_]);
    }
  }

 private:
  [[nodiscard]] const float* part(size_t slot) const {
    const Tensor* operand = call_.optional_input(slot);
    return operand ? operand->values<float>().data() + direction_ * operand->size() / op_.directions
                   : nullptr;
  }

  [[nodiscard]] std::vector<float> padded(const float* blocks, int64_t count) const {
    std::vector<float> result(count * units_);
    for (int64_t k = 0; blocks && k < count; ++k)
      std::copy_n(blocks + k * op_.hidden, op_.hidden, &result[k * units_]);
    return result;
  }

  [[nodiscard]] std::vector<float> initial(size_t slot) const {
    std::vector<float> state(op_.batch * units_);
    const Tensor* given = call_.optional_input(slot);
    for (int64_t n = 0; given && n < op_.batch; ++n)
      std::copy_n(&given->values<float>()[op_.state_row(direction_, n) * op_.hidden], op_.hidden,
                  &state[n * units_]);
    return state;
  }

  [[nodiscard]] Ints active_at(int64_t k) const {
    Ints rows;
    for (int64_t n = 0; n < op_.batch; ++n) {
      if (k < op_.lengths[n]) rows.push_back(n);
    }
    return rows;
  }

  [[nodiscard]] int64_t time(int64_t k, int64_t n) const {
    return op_.runs_backwards(direction_) ? op_.lengths[n] - 1 - k : k;
  }
  [[nodiscard]] const float* x_at(int64_t k, int64_t n) const {
    return call_.inputs[kX]->values<float>().data() + op_.x_row(time(k, n), n) * op_.input;
  }
  void write_row(size_t result, int64_t row, const float* values) {
    std::copy_n(values, op_.hidden, &results_[result].writable_values<float>()[row * op_.hidden]);
  }

  // Takes each batch row's k-th step, and returns how many had one.
  int64_t step(int64_t k, int64_t first_x_row) {
    const Ints active = active_at(k);
    const int64_t rows = std::ssize(active);
    const auto cell_row = [&](int64_t i) {
      return CellRow{options_,
                     units_,
                     bias_.data(),
                     &bias_[gates_ * units_],
                     peepholes_.data(),
                     times_w_.sums(first_x_row + i),
                     times_r_.sums(i),
                     times_hidden_r_ ? times_hidden_r_->sums(i) : RowSums{},
                     &h_[active[i] * units_],
                     &c_[active[i] * units_],
                     new_h_.data(),
                     new_c_.data()};
    };
    for (int64_t i = 0; i < rows; ++i) times_r_.set_row(i, &h_[active[i] * units_]);
    times_r_.multiply(rows);
    if (times_hidden_r_) {
      std::vector<double> radii(units_);
      for (int64_t i = 0; i < rows; ++i) {
        kernels_.reset(cell_row(i), times_hidden_r_->row_values(i), radii.data());
        times_hidden_r_->finish_row(i, radii.data());
      }
      times_hidden_r_->multiply(rows);
    }
    const auto cell = op_.cell == Cell::kLstm  ? kernels_.lstm
                      : op_.cell == Cell::kGru ? kernels_.gru
                                               : kernels_.rnn;
    for (int64_t i = 0; i < rows; ++i) {
      const int64_t n = active[i];
      if (cell(cell_row(i))) settle(k, n);
      std::copy_n(new_h_.data(), op_.hidden, &h_[n * units_]);
      std::copy_n(new_c_.data(), op_.hidden, &c_[n * units_]);
      write_row(0, op_.y_row(time(k, n), direction_, n), new_h_.data());
    }
    return rows;
  }

  // Gives each undecided unit to long double, and then to the definition.
  void settle(int64_t k, int64_t n) {
    const float* h = &h_[n * units_];
    const float* c = &c_[n * units_];
    WideStep wide(op_, weights_, options_, x_at(k, n), h, c);
    std::optional<StepDefinition> definition;
    for (int64_t j = 0; j < op_.hidden; ++j) {
      if (!std::isnan(new_h_[j]) && !std::isnan(new_c_[j])) continue;
      CellResult<float> state = wide.unit(j);
      if (std::isnan(state.h) || std::isnan(state.c)) {
        if (!definition)
          definition.emplace(op_, OperandValues{&call_}, direction_, op_.x_row(time(k, n), n),
                             std::vector<double>(h, h + op_.hidden),
                             std::vector<double>(c, c + op_.hidden));
        const StepDefinition::State exact = definition->unit(j);
        state = {static_cast<float>(exact.h), static_cast<float>(exact.c)};
      }
      new_h_[j] = state.h;
      new_c_[j] = state.c;
    }
  }

  const Recurrence& op_;
  const Invocation& call_;
  int64_t direction_;
  Tensors& results_;
  CellKernels kernels_ = chosen_kernels<CellKernels>();
  DirectionWeights weights_;
  CellOptions options_;
  bool resets_first_;
  int64_t gates_;
  int64_t units_;
  int64_t steps_ahead_;
  PackedWeights times_w_;
  PackedWeights times_r_;
  std::optional<PackedWeights> times_hidden_r_;  // where it multiplies r ⊙ h
  std::vector<float> bias_;
  std::vector<float> peepholes_;
  std::vector<float> h_;
  std::vector<float> c_;
  std::vector<float> new_h_;
  std::vector<float> new_c_;
};

}  // namespace

bool has_vector_path(const Recurrence& op) {
  const Strings defaults = default_activations(op.cell);
  for (const auto& functions : op.activations) {
    for (size_t k = 0; k < defaults.size(); ++k) {
      if (functions.at(k).kind != activation_named(defaults[k]).kind) return false;
    }
  }
  return op.type == ElementType::kFloat32 && op.readings.empty() && op.steps > 0 && op.batch > 0;
}

Tensors evaluate_in_vectors(const Recurrence& op, const Invocation& call) {
  Tensors results{Tensor(op.type, op.y_shape()), Tensor(op.type, op.state_shape())};
  if (op.cell == Cell::kLstm) results.emplace_back(op.type, op.state_shape());
  for (int64_t d = 0; d < op.directions; ++d) VectorDirection(op, call, d, results).run();
  return results;
}

}  // namespace opdiff
