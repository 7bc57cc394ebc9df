#include "fuzz/generate/draw.h"

#include <algorithm>

namespace opdiff {

// Changing it changes the cases of every seed, and so kGeneratorVersion.
constexpr int kNewestOpsetDrawn = 28;

int64_t Draw::below(int64_t count) {
  if (bytes_.empty()) return static_cast<int64_t>(random_() % count);
  int64_t number = 0;
  for (int64_t reach = 1; reach < count && !bytes_.empty(); reach *= 256) {
    number += reach * bytes_.front();
    bytes_ = bytes_.subspan(1);
  }
  return number % count;
}

int64_t Draw::length() {
  // A fuzzer can then reach any length by changing one byte.
  if (!bytes_.empty()) {
    const int64_t byte = below(256);
    return byte >= 1 && byte <= 130 ? byte : 1 + byte % 5;
  }
  const int64_t roll = below(100);
  if (roll < 68) return pick<int64_t>({1, 2, 2, 3, 3, 4, 4, 5});
  if (roll < 80) return between(6, 40);
  const int64_t width =
      roll < 94 ? pick<int64_t>({8, 16, 32}) : pick<int64_t>({48, 64, 64, 128, 256});
  return width + pick<int64_t>({-1, 0, 1, 1, 3});
}

void Draw::limit(Shape& shape, int64_t elements) {
  const auto too_many = [&] {
    double count = 1;
    for (const int64_t length : shape) count *= static_cast<double>(std::max<int64_t>(length, 1));
    return count > static_cast<double>(elements);
  };
  while (too_many()) {
    int64_t& length = shape[below(std::ssize(shape))];
    if (length > 1) length = between(1, std::min<int64_t>(length - 1, 4));
  }
}

Shape Draw::shape(int64_t rank, int64_t elements) {
  Shape shape(rank);
  for (int64_t& axis : shape) axis = length();
  limit(shape, elements);
  return shape;
}

Ints Draw::permutation(int64_t count) {
  Ints order = iota(count);
  for (int64_t i = count - 1; i > 0; --i) std::swap(order[i], order[below(i + 1)]);
  return order;
}

Ints Draw::some_axes(int64_t rank) {
  Ints axes = permutation(rank);
  axes.resize(between(1, rank));
  if (percent(50)) std::ranges::sort(axes);
  return axes;
}

void Draw::enlarge(Shape& shape) {
  limit(shape, 6);
  const int64_t axis = below(std::ssize(shape));
  shape[axis] = pick<int64_t>({520, 1030, 4100, 66000 / element_count(shape) + 1, 66000});
  if (shape[axis] < 1000 && shape.size() > 1) shape[(axis + 1) % shape.size()] = between(65, 140);
}

int Draw::opset(int lowest) {
  if (is_realistic_) return std::max(lowest, pick({13, 14, 17, 17, 18, 18, 20}));
  const int64_t roll = below(100);
  const int64_t drawn = roll < 66   ? between(18, 22)
                        : roll < 90 ? between(10, 17)
                        : roll < 95 ? between(1, 9)
                        : roll < 99 ? between(23, 25)
                                    : between(26, kNewestOpsetDrawn);
  return drawn >= lowest ? static_cast<int>(drawn) : lowest + static_cast<int>(below(2));
}

ElementType Draw::type_up_to(ElementType newest) {
  std::vector<ElementType> types;
  for (const TypeInfo& type : all_types()) {
    if (type.type <= newest) types.push_back(type.type);
  }
  return pick(types);
}

}  // namespace opdiff
