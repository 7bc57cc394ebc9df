#pragma once

#include <random>

#include "reference_ops/schema/registry.h"
#include "reference_ops/single_node.h"

// Valid nodes of every operator, for the tests that loop over the registry and for the digests that
// are compared across compilers. Each family lists its own in a file whose name ends in
// examples.cc. Those files are built into these programs, and not into the library.
namespace opdiff::testing {

inline Tensor int32s(const Ints& values) { return integers(ElementType::kInt32, values); }
inline Tensor int64s(const Ints& values) { return Tensor::list(values); }

// A TFLite node whose outputs are declared with this type.
inline Single giving(ElementType type, Single single) {
  single.declared_type = type;
  return single;
}

// Draws tensors from a seed, with the same bits on every machine.
class ExampleData {
 public:
  explicit ExampleData(unsigned seed) : random_(seed) {}

  // Magnitudes lie in [1/4, 5/4), so that no quotient is huge. Those of int8 are 40 times that.
  Tensor operator()(const Shape& shape, ElementType type = ElementType::kFloat32);
  // The same, without negative values.
  Tensor positive(const Shape& shape, ElementType type = ElementType::kFloat32);

 private:
  std::mt19937 random_;
};

using ExampleList = std::vector<Single> (*)(ExampleData&);
bool register_examples(ExampleList list);

// The examples of all operators, by their names. An operator that works element by element on
// floats gets one by itself if it has none.
std::map<std::string, std::vector<Graph>, std::less<>> all_examples(unsigned seed);

}  // namespace opdiff::testing

// Begins a function that returns a family's examples. It draws their tensors by calling `data`.
#define OPDIFF_EXAMPLES(family)                                         \
  std::vector<Single> family##_examples(ExampleData& data);             \
  const bool family##_is_listed = register_examples(family##_examples); \
  std::vector<Single> family##_examples(ExampleData& data)
