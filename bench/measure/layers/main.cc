// The reference's speed on single convolutions and matrix products, in CPU time on one thread.

#include <benchmark/benchmark.h>

#include <random>

#include "reference_ops/single_node.h"

namespace opdiff::testing {
namespace {

Tensor gaussian(const Shape& shape, ElementType type = ElementType::kFloat32) {
  static std::mt19937 random(1);
  std::normal_distribution<double> normal(0, type == ElementType::kFloat32 ? 1 : 30);
  Reals values(element_count(shape));
  for (double& value : values) value = normal(random);
  return Tensor::from_reals(type, shape, values);
}

Single convolution(int64_t channels, int64_t filters, int64_t size, int64_t kernel,
                   int64_t stride = 1, int64_t groups = 1) {
  return {"Conv",
          {gaussian({1, channels, size, size}),
           gaussian({filters, channels / groups, kernel, kernel}), gaussian({filters})},
          {{"pads", Ints(4, kernel / 2)}, {"strides", Ints{stride, stride}}, {"group", groups}}};
}

Single quantized(Single conv) {
  const Tensor scale = floats({}, {0.013});
  const Tensor zero(ElementType::kInt8, {});
  return {"QLinearConv",
          {gaussian(conv.inputs[0]->shape(), zero.type()), scale, zero,
           gaussian(conv.inputs[1]->shape(), zero.type()), scale, zero, floats({}, {0.3}), zero},
          std::move(conv.attributes)};
}

void time_layer(benchmark::State& state, Single (*make)(), bool bounds) {
  const Graph graph = make().graph();
  for ([[maybe_unused]] auto iteration : state) {
    if (bounds) {
      benchmark::DoNotOptimize(bound_graph(graph, {}, {}));
    } else {
      benchmark::DoNotOptimize(evaluate(graph, {}));
    }
  }
}

// The first eight are layers of ResNet-50.
const std::vector<std::pair<std::string, Single (*)()>> kLayers{
    {"stem", [] { return convolution(3, 64, 224, 7, 2); }},
    {"1x1/64to256/56", [] { return convolution(64, 256, 56, 1); }},
    {"1x1/256to64/56", [] { return convolution(256, 64, 56, 1); }},
    {"1x1/1024to256/14", [] { return convolution(1024, 256, 14, 1); }},
    {"1x1/512to2048/7", [] { return convolution(512, 2048, 7, 1); }},
    {"3x3/64/56", [] { return convolution(64, 64, 56, 3); }},
    {"3x3/256/14", [] { return convolution(256, 256, 14, 3); }},
    {"3x3/512/7", [] { return convolution(512, 512, 7, 3); }},
    {"depthwise", [] { return convolution(144, 144, 56, 3, 1, 144); }},
    {"depthwise/strided", [] { return convolution(144, 144, 56, 3, 2, 144); }},
    {"grouped", [] { return convolution(128, 128, 56, 3, 1, 32); }},
    {"quantized", [] { return quantized(convolution(64, 256, 56, 1)); }},
    {"1d",
     [] {
       return Single{
           "Conv", {gaussian({1, 32, 20000}), gaussian({32, 32, 7})}, {{"dilations", Ints{3}}}};
     }},
    {"transposed",
     [] {
       return Single{"ConvTranspose",
                     {gaussian({1, 128, 600}), gaussian({128, 64, 16})},
                     {{"strides", Ints{8}}}};
     }},
    {"matmul",
     [] {
       return Single{"MatMul", {gaussian({1, 197, 768}), gaussian({768, 768})}};
     }},
    {"gemm", [] {
       return Single{"Gemm", {gaussian({1, 2048}), gaussian({1000, 2048})}, {{"transB", 1}}};
     }}};

}  // namespace
}  // namespace opdiff::testing

int main(int argc, char** argv) {
  for (const bool bounds : {false, true}) {
    for (const auto& [name, make] : opdiff::testing::kLayers)
      benchmark::RegisterBenchmark(((bounds ? "bound/" : "evaluate/") + name).c_str(),
                                   opdiff::testing::time_layer, make, bounds)
          ->Unit(benchmark::kMillisecond);
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
