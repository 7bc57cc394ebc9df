#pragma once

#include "fuzz/case/builder.h"

// Each adds one stage that reads the value `x`, and returns the value that the next one reads.
namespace opdiff {

std::string add_recurrent(Builder& builder, const Stage& stage, const std::string& x);
std::string add_slice(Builder& builder, const Stage& stage, const std::string& x);
std::string add_resize(Builder& builder, const Stage& stage, const std::string& x);
std::string add_upsample(Builder& builder, const Stage& stage, const std::string& x);
std::string add_glue(Builder& builder, const Stage& stage, const std::string& x);

// x[start:end] along one axis, as exporters write it.
std::string add_range(Builder& builder, const std::string& x, int64_t axis, int64_t start,
                      int64_t end);
// From a recurrent node's [t, directions, batch, hidden] to [t, batch, directions x hidden].
std::string add_merge(Builder& builder, const std::string& y);

// A power of two near 1 / sqrt(terms), which keeps a sum of that many products near 1.
double fan_in_scale(int64_t terms);
// Backends owe nothing for arithmetic on infinities and NaNs.
void require_ordinary_values(const Builder& builder);

}  // namespace opdiff
