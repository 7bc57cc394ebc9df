#pragma once

#include "reference_ops/numerics/fixed_point.h"
#include "reference_ops/numerics/real.h"
#include "reference_ops/ops/quantize/lowered.h"

// The kernels of one quantised input, and the tables that the runtimes fill for them.
namespace opdiff::tfl {

// The runtimes fill their tables with libm. Correctly rounded functions stand in for it.
float rounded_function(MpfrFunction function, float x);
double rounded_function(MpfrFunction function, double x);

// The k for which the runtimes take a scale to be 2^k. They allow an error of 0.001 in k.
std::optional<int> power_of_scale(float scale);

// From steps above the input's zero point to steps above the output's.
using StepFunction = std::function<int64_t(int64_t)>;
using MakeStepFunction = std::function<StepFunction(const Invocation&)>;
// For IntegerKernel::steps. The function is called once for each value that occurs.
std::function<Ints(const Invocation&, const Shape&)> each_step(const MakeStepFunction& make);

// A real function, computed in float32 as LiteRT does: for each value of 8-bit data, and at the
// nodes of an InterpolatedTable for int16.
StepFunction tabulated_function(const Invocation& call,
                                const std::function<float(float)>& function);
// The same for an operator on 8-bit data that XNNPACK takes. It adds the zero point before it
// rounds.
StepFunction tabulated_also_by_xnnpack(const Invocation& call,
                                       const std::function<float(float)>& function);
// For IntegerKernel::allow. A table of int16 can be far from a function that bends sharply, so this
// allows all from the real value to what the kernel gives.
std::function<void(const BoundInvocation&, Intervals&)> allow_interpolation(
    const MakeStepFunction& make);

// A function from int16 to int16, as 512 straight pieces.
class InterpolatedTable {
 public:
  // Samples the function in the arithmetic of `Float`. The results' zero point is 0.
  template <class Float>
  InterpolatedTable(Float in_scale, int in_zero_point, Float out_scale,
                    const std::function<Float(Float)>& function) {
    const Float first = in_scale * static_cast<Float>(INT16_MIN - in_zero_point);
    const Float last = in_scale * static_cast<Float>(INT16_MAX - in_zero_point);
    const Float piece = (last - first) / kPieces;
    const Float to_steps = 65536 / (out_scale * INT16_MAX - out_scale * INT16_MIN);
    const auto steps_at = [&](Float x) { return function(x) * to_steps; };
    for (int i = 0; i < kPieces; ++i) {
      const Float begin = first + static_cast<Float>(i) * piece;
      const Float node = std::round(steps_at(begin));
      // The node moves by half of the error in the middle of its piece.
      const Float chord =
          std::round((steps_at(first + static_cast<Float>(i + 1) * piece) + node) / 2);
      add_node(node - std::round((chord - std::round(steps_at(begin + piece / 2))) / 2));
    }
    add_node(std::round(steps_at(last)));
  }

  // Saturates its argument.
  int64_t operator()(int64_t x) const;

 private:
  static constexpr int kPieces = 512;
  void add_node(double steps);

  Ints nodes_;
};

}  // namespace opdiff::tfl
