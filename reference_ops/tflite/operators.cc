#include "reference_ops/tflite/operators.h"

#include "reference_ops/core/collections.h"

namespace opdiff::tfl {

Operators all_operators() {
  Operators all;
  for (const auto family :
       {lstm_operators, movement_operators, resize_operators, shaping_operators,
        elementwise_operators, conversion_operators, fully_connected_operators, loop_operators}) {
    append(all, family());
  }
  return all;
}

}  // namespace opdiff::tfl
