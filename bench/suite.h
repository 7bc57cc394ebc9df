#pragma once

#include "reference_ops/core/graph.h"

namespace opdiff {

// Case lines with the shapes of keyword spotting, speech, noise suppression and detection models.
inline Strings default_suite(Format format) {
  if (format == Format::kTflite) {
    return {"tfl.lstm t=49 input=40 hidden=128 bias=1",
            "tfl.lstm t=49 input=40 hidden=128 bias=1 type=int8",
            "tfl.gru input=64 hidden=96 bias=1 reset_after=1 h0=1",
            "tfl.slice shape=1,3,6400,85 begin=0,0,0,5 size=1,3,6400,80",
            "tfl.transpose shape=1,80,80,64 perm=0,3,1,2",
            "tfl.resize_nearest shape=1,40,40,128 size=80,80 half_pixel_centers=1 type=int8",
            "tfl.resize_bilinear shape=1,65,65,21 size=257,257 align_corners=1"};
  }
  return {"lstm t=49 input=40 hidden=128 bias=1",
          "lstm t=50 batch=4 input=128 hidden=128 bias=1 direction=bidirectional",
          "gru t=16 input=64 hidden=96 bias=1 linear_before_reset=1",
          "slice shape=1,3,6400,85 starts=5 ends=85 axes=3",
          "transpose shape=1,64,80,80 perm=0,2,3,1",
          "resize shape=1,128,40,40 scales=1,1,2,2 coordinates=asymmetric nearest_mode=floor",
          "resize shape=1,3,224,224 sizes=1,3,448,448 mode=linear"};
}

}  // namespace opdiff
