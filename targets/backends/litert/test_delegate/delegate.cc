// A real external delegate for the tests, with the failures that users of NPU boards report.
// It runs the CPU's own kernels inside its partitions, so it is right unless told otherwise:
//   refuse=half_pixel_centers   leaves a Resize with that flag to the CPU
//   fail=float_lstm             takes a float32 LSTM, and fails to prepare it
//   fail=stacked_gru            fails to prepare a TRANSPOSE, or a slice of the first axis
//   wrong=nearest               computes nearest Resize as if half_pixel_centers were not set
//   wrong=lstm                  adds 5 to the int8 results of an LSTM
//   off=1                       adds 1 to the last of those
//   off_conv=32x64              moves one int8 result by 1, in a CONV_2D from 32 to 64 channels
//   crash=partial               dies in a model that it took only in part
#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "targets/backends/litert/test_delegate/abi.h"

namespace {

using namespace tflite_abi;

struct Plugin {
  Delegate delegate{};
  std::map<std::string, std::string> options;
  bool is_partial = false;
  int subgraphs_seen = 0;

  bool told(const std::string& key, const std::string& value) { return options[key] == value; }
};

struct Step {
  Node node;
  Registration registration;
};

struct Partition {
  Plugin* plugin;
  std::vector<Step> steps;
  std::vector<int> results;
};

std::span<int> entries(IntArray* array) {
  return {&array->size + 1, static_cast<size_t>(array->size)};
}

// The runtime frees these with free().
IntArray* make_array(const std::vector<int>& values) {
  auto* array = static_cast<IntArray*>(std::malloc((values.size() + 1) * sizeof(int)));
  array->size = static_cast<int>(values.size());
  std::ranges::copy(values, entries(array).begin());
  return array;
}

Step look_up(Context* context, int index) {
  Node* node = nullptr;
  Registration* registration = nullptr;
  context->get_node(context, index, &node, &registration);
  return {*node, *registration};
}

// Null for an operator that has no such flag.
bool* half_pixel_flag(const Step& step) {
  const int code = step.registration.builtin_code;
  return code == kResizeBilinear || code == kResizeNearest
             ? static_cast<bool*>(step.node.builtin_data) + 1
             : nullptr;
}

bool is_lstm_of(const Step& step, const Context* context, int type) {
  return step.registration.builtin_code == kSequenceLstm &&
         context->tensors[entries(step.node.inputs)[0]].type == type;
}

// Null if there is none.
const char* objection_to(const Step& step, const Context* context) {
  const int code = step.registration.builtin_code;
  if (code == kTranspose) return "Internal error: transpose before recurrent layers.";
  if (code != kSlice && code != kStridedSlice) return nullptr;
  const auto operand = [&](size_t slot) {
    return context->tensors[entries(step.node.inputs)[slot]];
  };
  const int batch = entries(static_cast<IntArray*>(operand(0).shape_and_quantization[0]))[0];
  const int begin = *static_cast<int*>(operand(1).data);
  const int end = *static_cast<int*>(operand(2).data);
  return begin > 0 || (end > 0 && end < batch) ? "Slice on batch dimension not supported."
                                               : nullptr;
}

void* start_partition(Context* context, const char* buffer, size_t /*length*/) {
  const auto& given = *reinterpret_cast<const DelegateParameters*>(buffer);
  const std::span<int> results = entries(given.outputs);
  auto* partition = new Partition{
      static_cast<Plugin*>(given.delegate->data), {}, {results.begin(), results.end()}};
  for (const int index : entries(given.nodes)) {
    Step& step = partition->steps.emplace_back(look_up(context, index));
    step.node.temporaries = make_array({});
    if (step.registration.builtin_code == kResizeNearest &&
        partition->plugin->told("wrong", "nearest"))
      *half_pixel_flag(step) = false;
  }
  return partition;
}

void end_partition(Context* /*context*/, void* data) {
  const auto* partition = static_cast<Partition*>(data);
  for (const Step& step : partition->steps) std::free(step.node.temporaries);
  delete partition;
}

int prepare_partition(Context* context, Node* node) {
  Partition& partition = *static_cast<Partition*>(node->user_data);
  std::vector<int> inner;  // they get memory as this node's temporaries
  for (Step& step : partition.steps) {
    if (partition.plugin->told("fail", "float_lstm") && is_lstm_of(step, context, kFloat32)) {
      context->report_error(context, "The driver cannot build a float32 LSTM.");
      return kError;
    }
    if (const char* reason =
            partition.plugin->told("fail", "stacked_gru") ? objection_to(step, context) : nullptr) {
      context->report_error(context, reason);
      return kError;
    }
    if (step.registration.prepare(context, &step.node) != kOk) return kError;
    for (IntArray* tensors : {step.node.outputs, step.node.temporaries}) {
      std::ranges::copy_if(entries(tensors), std::back_inserter(inner), [&](int tensor) {
        return std::ranges::count(partition.results, tensor) == 0;
      });
    }
  }
  std::free(node->temporaries);
  node->temporaries = make_array(inner);
  return kOk;
}

void spoil(Plugin& plugin, const Tensor& result) {
  const std::span values(static_cast<int8_t*>(result.data), result.bytes);
  for (size_t i = 0; i < values.size(); ++i) {
    const int error = plugin.told("wrong", "lstm")                        ? 5
                      : plugin.told("off", "1") && i + 1 == values.size() ? 1
                                                                          : 0;
    values[i] = static_cast<int8_t>(std::min(values[i] + error, INT8_MAX));
  }
}

// The channels of a convolution's input and of its result, as in "32x64".
std::string channels_of(const Step& step, const Context* context) {
  const Tensor& weights = context->tensors[entries(step.node.inputs)[1]];
  const std::span<int> shape = entries(static_cast<IntArray*>(weights.shape_and_quantization[0]));
  return std::to_string(shape[3]) + "x" + std::to_string(shape[0]);
}

void move_one_step(const Tensor& result) {
  int8_t& value = static_cast<int8_t*>(result.data)[result.bytes / 2];
  value = static_cast<int8_t>(value == INT8_MAX ? value - 1 : value + 1);
}

int run_partition(Context* context, Node* node) {
  Partition& partition = *static_cast<Partition*>(node->user_data);
  if (partition.plugin->is_partial && partition.plugin->told("crash", "partial"))
    std::raise(SIGSEGV);
  for (Step& step : partition.steps) {
    if (step.registration.invoke(context, &step.node) != kOk) return kError;
    const Tensor& result = context->tensors[entries(step.node.outputs)[0]];
    if (is_lstm_of(step, context, kInt8)) spoil(*partition.plugin, result);
    if (step.registration.builtin_code == kConv && result.type == kInt8 &&
        partition.plugin->told("off_conv", channels_of(step, context)))
      move_one_step(result);
  }
  return kOk;
}

int claim_nodes(Context* context, Delegate* delegate) {
  Plugin& plugin = *static_cast<Plugin*>(delegate->data);
  // Like most drivers, it stays out of loops and their computed shapes.
  if (plugin.subgraphs_seen++ > 0) return kOk;
  IntArray* plan = nullptr;
  context->get_plan(context, &plan);
  std::vector<int> taken;
  for (const int index : entries(plan)) {
    const Step step = look_up(context, index);
    if (step.registration.builtin_code == kWhile) continue;
    const bool* half_pixel = half_pixel_flag(step);
    if (!half_pixel || !*half_pixel || !plugin.told("refuse", "half_pixel_centers"))
      taken.push_back(index);
  }

  plugin.is_partial = std::ssize(taken) < plan->size;
  IntArray* nodes = make_array(taken);
  const Registration kernel{start_partition,   end_partition,
                            prepare_partition, run_partition,
                            nullptr,           0,
                            "opdiff-test",     1};
  const int status = context->replace_nodes(context, kernel, nodes, delegate);
  std::free(nodes);
  return status;
}

}  // namespace

extern "C" Delegate* tflite_plugin_create_delegate(const char* const* keys,
                                                   const char* const* values, size_t count,
                                                   void (* /*report_error*/)(const char*)) {
  auto* plugin = new Plugin;
  for (size_t i = 0; i < count; ++i) plugin->options[keys[i]] = values[i];
  plugin->delegate = {plugin, claim_nodes, {}, kAllowsDynamicTensors};
  return &plugin->delegate;
}

extern "C" void tflite_plugin_destroy_delegate(Delegate* delegate) {
  delete static_cast<Plugin*>(delegate->data);
}
