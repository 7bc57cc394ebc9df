#pragma once

#include "harness/report/eval_views.h"

namespace opdiff::api {

struct EvalOptions {
  std::string model;
  Strings inputs;  // NAME=FILE, or a .npz file
  std::string signature;
  std::string profile = "spec";  // in TFLite that means litert, and tflm for what LiteRT cannot run
  std::optional<std::string> folder;  // where the outputs are saved, if anywhere
  std::string format = "npy";         // or "pb"
  int threads = 0;                    // for the whole process; 0: one for each core
};
// Computes a model's outputs with the reference alone.
EvalReport evaluate(const EvalOptions& options);

// Reads the model, and computes nothing.
ModelDescription describe_model(const EvalOptions& options);

}  // namespace opdiff::api
