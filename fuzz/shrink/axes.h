#pragma once

#include "fuzz/shrink/editor.h"

// Edits of a stage's axes. Each goes by the layouts of its keys.
namespace opdiff {

// The axes that the stage's key `axes` lists, counted from 0, or else all of them.
Ints listed_axes(const Stage& stage, int64_t rank);
// The axes with their new numbers, once `dropped` is gone from a tensor of this rank.
Ints renumbered(Ints axes, int64_t dropped, int64_t rank);

// Offers fewer axes in `axes`, and then the same ones in plain form and in order.
void simplify_axes(const Editor& editor, int64_t rank);
// Offers smaller entries for each list that has one for every spatial axis.
void simplify_spatial_lists(const Editor& editor);

// Removes `axes`, and keeps the meaning by giving each list an entry for every axis.
void spell_out_axes(Stage& stage, const Shape& shape);
// Puts an axis of length 1 in front, which the stage leaves alone.
void add_first_axis(Stage& stage);
// Takes an axis of the input away, and returns its place in the output.
int64_t drop_axis_from_keys(Stage& stage, int64_t axis, int64_t rank);

}  // namespace opdiff
