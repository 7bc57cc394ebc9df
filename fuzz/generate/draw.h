#pragma once

#include <functional>
#include <span>

#include "fuzz/case/spec.h"

namespace opdiff {

// Random choices that come out the same on every machine.
// Make one choice per expression or braced list: elsewhere C++ leaves their order open.
class Draw {
 public:
  // A fuzzer's `bytes` make the first choices, so that changing one changes the case a little.
  explicit Draw(std::function<uint64_t()> random, std::span<const uint8_t> bytes = {})
      : random_(std::move(random)), bytes_(bytes) {}

  // Only what exporters write is wanted. Other cases are drawn again, so a generator need not ask.
  [[nodiscard]] bool is_realistic() const { return is_realistic_; }
  void set_realistic(bool is_realistic) { is_realistic_ = is_realistic; }

  int64_t below(int64_t count);
  int64_t between(int64_t low, int64_t high) { return low + below(high - low + 1); }
  // A fuzzer pads its input with zeros, so a zero byte must choose the common side.
  bool percent(int64_t chance) {
    return bytes_.empty() ? below(100) < chance : below(100) >= 100 - chance;
  }
  // Whether to use an optional feature. Cases differ in how many they use: plain ones keep a
  // common fault from hiding a rare one, and rich ones cover pairs of features.
  bool feature() { return percent(richness_); }
  bool rare_feature() { return percent(richness_ / 3); }

  template <class Value>
  Value pick(const std::vector<Value>& values) {
    return values[below(std::ssize(values))];
  }
  template <class Value>
  Value pick(std::initializer_list<Value> values) {
    return pick(std::vector<Value>(values));
  }

  // Mostly small, with a steady share around the widths of vectors and tiles.
  int64_t length();
  // Shortens random axes until at most `elements` are left.
  void limit(Shape& shape, int64_t elements);
  Shape shape(int64_t rank, int64_t elements);
  Ints permutation(int64_t count);
  // Between one and all of the axes, in any order.
  Ints some_axes(int64_t rank);
  // Makes the shape larger than a 16-bit index or a cache tile holds, in one axis or in all.
  void enlarge(Shape& shape);

  // Mostly the recent opsets, which all backends load and which have every attribute.
  int opset(int lowest);
  // Any type that ONNX had once it had `newest`.
  ElementType type_up_to(ElementType newest);

 private:
  std::function<uint64_t()> random_;
  std::span<const uint8_t> bytes_;
  bool is_realistic_ = false;
  int64_t richness_ = pick<int64_t>({15, 30, 45, 65});
};

}  // namespace opdiff
