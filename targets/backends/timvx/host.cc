#include "host.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

namespace timvx {
namespace {

template <class Element>
std::vector<Element> elements(const std::string& data) {
  std::vector<Element> all(data.size() / sizeof(Element));
  if (!all.empty()) std::memcpy(all.data(), data.data(), data.size());
  return all;
}

// Calls `action` with an element of the type. A float16 comes as its bits.
template <class Action>
void with_element(int type, const Action& action) {
  if (type == kFloat32) return action(float{});
  if (type == kInt8) return action(int8_t{});
  if (type == kUint8) return action(uint8_t{});
  if (type == kInt16) return action(int16_t{});
  if (type == kUint16 || type == kFloat16) return action(uint16_t{});
  if (type == kInt32) return action(int32_t{});
  require(type == kInt64, "this element type");
  action(int64_t{});
}

double from_half(int bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 ? -size : size;
}

}  // namespace

Constant Constant::piece(int64_t index, const Ints& piece_shape) const {
  const size_t bytes = data.size() / count_of(shape) * count_of(piece_shape);
  return {encoding, piece_shape, data.substr(index * bytes, bytes)};
}

std::vector<double> Constant::reals() const {
  std::vector<double> all;
  with_element(encoding.type, [&](auto element) {
    for (const double each : elements<decltype(element)>(data)) {
      all.push_back(encoding.type == kFloat16 ? from_half(static_cast<int>(each))
                                              : (each - encoding.zero_point) * encoding.scale);
    }
  });
  return all;
}

Ints Constant::ints() const {
  if (encoding.type == kInt64) return elements<int64_t>(data);
  const std::vector<double> all = reals();
  return {all.begin(), all.end()};
}

Constant encoded(const std::vector<double>& reals, const Ints& shape, const Encoding& encoding) {
  Constant result{encoding, shape};
  with_element(encoding.type, [&](auto element) {
    using Limits = std::numeric_limits<decltype(element)>;
    for (double real : reals) {
      if (Limits::is_integer) {
        real = std::nearbyint(real / encoding.scale) + encoding.zero_point;
        require(real >= Limits::lowest() && real <= static_cast<double>(Limits::max()),
                "a constant beyond the range of its integers");
      }
      element = static_cast<decltype(element)>(real);
      result.data.append(reinterpret_cast<const char*>(&element), sizeof element);
    }
  });
  return result;
}

Constant quantised(const Tensor& floats, const Encoding& encoding) {
  std::vector<double> steps;
  with_element(encoding.type, [&](auto element) {
    using Limits = std::numeric_limits<decltype(element)>;
    for (const float real : elements<float>(floats.data)) {
      require(!std::isnan(real), "quantising NaN");
      steps.push_back(std::clamp<double>(
          std::nearbyint(real / encoding.scale) + encoding.zero_point,
          static_cast<double>(Limits::lowest()), static_cast<double>(Limits::max())));
    }
  });
  return {encoding, floats.shape, encoded(steps, floats.shape, {encoding.type}).data};
}

Constant zeros(const Ints& shape, const Encoding& encoding) {
  return encoded(std::vector<double>(count_of(shape)), shape, encoding);
}

int64_t count_of(const Ints& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

void require(bool holds, const std::string& what) {
  if (!holds) throw opdiff::worker::Limitation("there is no mapping onto TIM-VX for " + what);
}

bool has(const std::vector<int>& values, size_t slot) {
  return slot < values.size() && values[slot] >= 0;
}

Attribute attribute(const Node& node, const std::string& name) {
  const auto found = node.attributes.find(name);
  return found == node.attributes.end() ? Attribute{} : found->second;
}

int64_t int_attribute(const Node& node, const std::string& name) {
  const Ints ints = attribute(node, name).ints;
  return ints.empty() ? 0 : ints[0];
}

std::string text_attribute(const Node& node, const std::string& name,
                           const std::string& otherwise) {
  const std::vector<std::string> strings = attribute(node, name).strings;
  return strings.empty() ? otherwise : strings[0];
}

}  // namespace timvx
