#include "harness/fix/rewrites/rewrite.h"

#include "reference_ops/core/collections.h"

namespace opdiff {

const Rewrites& all_rewrites() {
  static const Rewrites rewrites = [] {
    Rewrites all;
    for (const auto family :
         {attribute_rewrites, movement_rewrites, recurrent_rewrites, unrolling_rewrites,
          scan_rewrites, resize_rewrites, barrier_rewrites, bias_rewrites, padding_rewrites,
          conv_rewrites, expanding_rewrites, contracting_rewrites, arithmetic_rewrites})
      append(all, family());
    return all;
  }();
  return rewrites;
}

}  // namespace opdiff
