#pragma once

// What is read or computed before the device sees it: attributes, lists and weights.

#include <opdiff/worker.h>

namespace timvx {

using namespace opdiff::worker;
using Ints = std::vector<int64_t>;

// What the elements of a tensor mean. Integers that are not quantised have the scale 1.
struct Encoding {
  int type = kFloat32;
  float scale = 1;
  int zero_point = 0;

  [[nodiscard]] bool is_float() const { return type == kFloat32 || type == kFloat16; }
  bool operator==(const Encoding& other) const {
    return type == other.type && scale == other.scale && zero_point == other.zero_point;
  }
};

struct Constant {
  Encoding encoding{};
  Ints shape{};
  std::string data{};

  // Cuts the data into pieces of this shape, and gives one.
  [[nodiscard]] Constant piece(int64_t index, const Ints& piece_shape) const;
  [[nodiscard]] std::vector<double> reals() const;
  [[nodiscard]] Ints ints() const;
};

// Rounds to float32, or to an integer type.
Constant encoded(const std::vector<double>& reals, const Ints& shape, const Encoding& encoding);
// As QuantizeLinear does it: in float32, and with saturation.
Constant quantised(const Tensor& floats, const Encoding& encoding);
Constant zeros(const Ints& shape, const Encoding& encoding);
int64_t count_of(const Ints& shape);

// Refuses the model unless this holds. `what` has no numbers, so that like refusals are grouped.
void require(bool holds, const std::string& what);

bool has(const std::vector<int>& values, size_t slot);
Attribute attribute(const Node& node, const std::string& name);
int64_t int_attribute(const Node& node, const std::string& name);  // 0 where it is absent
std::string text_attribute(const Node& node, const std::string& name, const std::string& otherwise);

}  // namespace timvx
