#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// The layout of the C structs that an external delegate meets, on 64-bit machines. The wheels ship
// no headers.
namespace tflite_abi {

constexpr int kOk = 0;
constexpr int kError = 1;
constexpr int kFloat32 = 1;
constexpr int kInt8 = 9;
constexpr int kConv = 3;
constexpr int kResizeBilinear = 23;
constexpr int kTranspose = 39;
constexpr int kSequenceLstm = 44;
constexpr int kStridedSlice = 45;
constexpr int kSlice = 65;
constexpr int kResizeNearest = 97;
constexpr int kWhile = 119;
constexpr int64_t kAllowsDynamicTensors = 1;

struct Context;

struct IntArray {
  int size;  // the entries follow
};

struct Delegate {
  void* data;
  int (*prepare)(Context*, Delegate*);
  std::array<void*, 3> buffer_functions;
  int64_t flags;
  void* opaque = nullptr;
};

struct Tensor {
  int type;
  void* data;
  std::array<void*, 3> shape_and_quantization;
  size_t bytes;
  std::array<void*, 8> rest;
};

struct Node {
  IntArray* inputs;
  IntArray* outputs;
  IntArray* intermediates;
  IntArray* temporaries;
  void* user_data;
  void* builtin_data;
  std::array<void*, 4> rest;
};

struct Registration {
  void* (*init)(Context*, const char*, size_t);
  void (*free)(Context*, void*);
  int (*prepare)(Context*, Node*);
  int (*invoke)(Context*, Node*);
  void* profiling_text;
  int32_t builtin_code;
  const char* name;
  int version;
  std::array<void*, 3> rest{};
};

struct DelegateParameters {
  Delegate* delegate;
  IntArray* nodes;
  IntArray* inputs;
  IntArray* outputs;
};

struct Context {
  size_t tensor_count;
  int (*get_plan)(Context*, IntArray**);
  Tensor* tensors;
  std::array<void*, 2> unused;
  void (*report_error)(Context*, const char*, ...);
  void* add_tensors;
  int (*get_node)(Context*, int, Node**, Registration**);
  int (*replace_nodes)(Context*, Registration, const IntArray*, Delegate*);
};

static_assert(sizeof(Tensor) == 112 && sizeof(Node) == 80 && sizeof(Registration) == 88);

}  // namespace tflite_abi
