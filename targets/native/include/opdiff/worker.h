#pragma once

// All that a native worker needs: C++17 and POSIX, and nothing to link.
// See docs/writing-a-backend.md.

#include <cstdint>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace opdiff::worker {

// As ONNX numbers them. Its other numbers may come too.
enum Type : int {
  kUnknown = 0,
  kFloat32 = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kBool = 9,
  kFloat16 = 10,
  kFloat64 = 11,
};

struct Tensor {
  int type = kUnknown;
  std::vector<int64_t> shape{};
  std::string data{};  // row-major and little-endian; a type narrower than a byte takes one
};

// A tensor of the graph, with the shape that the first call gives it. Only a constant has data.
// Behind an ONNX operator that opdiff's reference lacks, the type is kUnknown.
struct Value : Tensor {
  bool is_constant = false;
  // TFLite's quantisation. ONNX has nodes for that.
  std::vector<float> scales{};
  std::vector<int64_t> zero_points{};
  int64_t quantized_axis = 0;
};

// A single value is a list of one.
struct Attribute {
  std::vector<int64_t> ints{};
  std::vector<float> floats{};
  std::vector<std::string> strings{};
};

struct Node {
  std::string op{};           // "LSTM"; in TFLite, "tfl.TRANSPOSE"
  std::vector<int> inputs{};  // places in Model::values; -1 where one is left out
  std::vector<int> outputs{};
  std::map<std::string, Attribute> attributes{};
};

// The model twice: as a file for a runtime that reads one, and as a graph for a driver's API.
struct Model {
  std::string file{};
  int opset = 0;  // 0 for TFLite
  std::vector<Value> values{};
  std::vector<Node> nodes{};  // each after those that it reads from
  std::vector<int> inputs{};
  std::vector<int> outputs{};
};

// From inputs to outputs, in the model's order. It holds the loaded model.
using Run = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

// An exception from `load`, or from a Run, is a refusal. This one is a fallback.
struct Fallback : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// This one says that the worker's own code cannot pass the case on. The case is then inconclusive.
struct Limitation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Backend {
  std::string version;
  // The model lives as long as the Run.
  std::function<Run(const Model&)> load;
};

using Options = std::map<std::string, std::string>;

// Answers opdiff until it is done, and gives main's exit status. `start` may throw, to say why the
// backend cannot run here.
inline int serve(int argc, char** argv, const std::function<Backend(const Options&)>& start);

}  // namespace opdiff::worker

#include "worker_server.h"
