// The reference's speed, beside a peer's in the same run. Each iteration is one evaluation, and
// then the peer's calls for as long, on the same core. `ratio` is the median of ours over theirs.
// ONNX files among the arguments are timed in place of the built-in cases.

#include <benchmark/benchmark.h>
#include <sched.h>

#include "bench/statistics.h"
#include "fuzz/case/build.h"
#include "fuzz/case/line.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/numerics/simd/dispatch.h"
#include "targets/formats/model_file.h"
#include "targets/formats/npy.h"
#include "targets/formats/npz.h"
#include "targets/setup/prepared_target.h"

namespace opdiff {
namespace {

// Values as a trained model has them: every bit of the significand in use, at every magnitude.
void fill_significands(NamedTensors& tensors) {
  for (auto& [name, tensor] : tensors) {
    if (tensor.type() != ElementType::kFloat32 || tensor.rank() < 2) continue;
    for (float& value : tensor.writable_values<float>()) value *= 0.987654F;
  }
}

// A case line, or a model file whose inputs lie beside it in a .npz file of the same name.
Case case_to_time(const std::string& source) {
  if (!source.ends_with(".onnx") && !source.ends_with(".tflite")) {
    Case test = build(parse_line(source)).test;
    fill_significands(test.calls[0]);
    return test;
  }
  Case test = read_model_file(source);
  NamedTensors& inputs = test.calls.emplace_back();
  for (const auto& [name, bytes] : read_npz(Path(source).replace_extension(".npz")))
    inputs.emplace(name, read_npy(bytes));
  return test;
}

void beside_peer(benchmark::State& state, const std::string& source) {
  const Case test = case_to_time(source);
  const TargetName peer = TargetName::parse(
      test.graph.format == Format::kOnnx ? "onnxruntime" : "litert:kernels=reference");
  const auto watch = PreparedTarget(peer).make_stopwatch(Seconds(60));
  const int core = sched_getcpu();
  watch->open(test);
  watch->repeat(Seconds(0.05), core);

  std::vector<double> theirs;
  std::vector<double> ratios;
  for ([[maybe_unused]] auto iteration : state) {
    // The peer's turn has left its own data in the caches.
    benchmark::DoNotOptimize(evaluate(test.graph, test.calls[0]));
    const Clock::time_point start = Clock::now();
    benchmark::DoNotOptimize(evaluate(test.graph, test.calls[0]));
    const Seconds ours = Clock::now() - start;
    state.SetIterationTime(ours.count());
    watch->repeat(Seconds(0), core);
    theirs.push_back(median(watch->repeat(ours, core)));
    ratios.push_back(ours.count() / theirs.back());
  }
  state.counters["peer_ms"] = 1000 * median(theirs);
  state.counters["ratio"] = median(ratios);
}

void add_benchmark(const std::string& name, const std::string& source) {
  benchmark::RegisterBenchmark(name.c_str(), beside_peer, source)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

// Each has `times` the work, or as near as a case's limit of 2^24 elements allows.
void add_benchmarks(int64_t times) {
  const auto add = [&](const std::string& name, const std::string& line) {
    add_benchmark(fmt::format("x{}/{}", times, name), line);
  };
  for (const auto& [steps, batch, hidden] :
       {std::array<int64_t, 3>{100, 1, 128}, {100, 16, 256}, {25, 64, 512}}) {
    const std::string sizes =
        fmt::format("t={0} batch={1} input={2} hidden={2} bias=1", times * steps, batch, hidden);
    const std::string name = fmt::format("{},{},{}", steps, batch, hidden);
    add("lstm/" + name, "lstm " + sizes);
    add("gru/" + name, "gru " + sizes);
    add("gru_linear_before_reset/" + name, "gru linear_before_reset=1 " + sizes);
    add("int8_lstm/" + name, "tfl.lstm type=int8 time_major=1 " + sizes);
  }
  for (const std::string mode : {"linear", "cubic"}) {
    add(mode + "/224_to_448",
        fmt::format("resize shape={0},3,224,224 sizes={0},3,448,448 mode={1}", times, mode));
    add(mode + "/80_to_123",
        fmt::format("resize shape={0},64,80,80 sizes={0},64,123,123 mode={1}", times, mode));
  }
  const int64_t n = std::min<int64_t>(times, 4);
  add("slice/crop", fmt::format("slice shape={},64,256,256 starts=8,8 ends=248,248 axes=2,3", n));
  add("slice/every_second",
      fmt::format("slice shape={},64,256,256 starts=0,0 ends=256,256 axes=2,3 steps=2,2", n));
  add("transpose/to_nhwc", fmt::format("transpose shape={},64,256,256 perm=0,2,3,1", n));
  add("transpose/to_nchw", fmt::format("transpose shape={},256,256,64 perm=0,3,1,2", n));
  add("transpose/matrix", fmt::format("transpose shape={},2048,2048 perm=0,2,1", n));
  add("transpose/rows", fmt::format("transpose shape={},256,64,256 perm=0,2,1,3", n));
  add("nearest/128_to_256", fmt::format("resize shape={},64,128,128 scales=1,1,2,2", times));
  add("nearest/yolo_128_to_256",
      fmt::format(
          "resize shape={},64,128,128 scales=1,1,2,2 coordinates=asymmetric nearest_mode=floor",
          times));
  add("nearest/170_to_256",
      fmt::format("resize shape={0},64,170,170 sizes={0},64,256,256", std::min<int64_t>(times, 9)));
}

}  // namespace
}  // namespace opdiff

int main(int argc, char** argv) {
  cpu_set_t one_core;
  CPU_ZERO(&one_core);
  CPU_SET(sched_getcpu(), &one_core);
  sched_setaffinity(0, sizeof one_core, &one_core);
  benchmark::Initialize(&argc, argv);
  benchmark::AddCustomContext("lanes", std::to_string(opdiff::chosen_lanes()));
  for (int k = 1; k < argc; ++k) opdiff::add_benchmark(argv[k], argv[k]);
  if (argc == 1) {
    opdiff::add_benchmarks(1);
    opdiff::add_benchmarks(10);
  }
  benchmark::RunSpecifiedBenchmarks();
}
