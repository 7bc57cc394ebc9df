#pragma once

#include <filesystem>
#include <optional>

#include "reference_ops/core/graph.h"

// Each command takes its options as the user typed them, and returns the exit status.
namespace opdiff {

constexpr int kExitFaults = 1;
constexpr int kExitBadUsage = 2;
constexpr int kExitInterrupted = 130;

// What `test` and `run` share.
struct JudgingOptions {
  Strings targets;
  std::string folder = "opdiff-out";
  int jobs = 0;         // 0: one for each core
  std::string timeout;  // empty: the target's own, or else the command's
  std::string usual_timeout = "10s";
  Strings fail_on;
  bool fail_fast = false;
  std::optional<double> rtol;
  std::optional<double> atol;
  std::string profile;  // empty: any
  std::string baseline;
  bool resume = false;
  bool json = false;
};

struct TestOptions : JudgingOptions {
  Strings ops;
  Strings types;
  std::optional<int64_t> cases;
  std::optional<std::string> time;
  std::string seed = "0";
  std::string shard = "1/1";
};
int test_command(const TestOptions& options);

struct RunOptions : JudgingOptions {
  Strings cases;
};
int run_command(const RunOptions& options);

struct GoldenOptions : JudgingOptions {
  std::optional<std::filesystem::path> catalogue;
  Strings only;
  Strings words;  // of the case to add
  std::string name;
  Strings inputs;
  Strings forms;
  size_t header_case_bytes = 32768;
};
int golden_verify_command(const GoldenOptions& options);
int golden_regen_command(const GoldenOptions& options);
int golden_add_command(const GoldenOptions& options);
int golden_export_command(const GoldenOptions& options);

// What a user's model is fed.
struct InputOptions {
  Strings inputs;
  Strings shapes;
  std::string signature;  // of a TFLite file
};

// Of `check` and `fix`.
struct ModelOptions : JudgingOptions, InputOptions {
  ModelOptions() { usual_timeout = "120s"; }

  std::string model;
  std::string host;  // empty: by the format
  std::string file;  // the fixed model
  bool keep_weights = false;
};
int check_command(const ModelOptions& options);
int fix_command(const ModelOptions& options);

struct BenchOptions : InputOptions {
  Strings targets;
  Strings words;  // cases, labels or files
  std::string database = "opdiff-bench.db";
  std::string label;
  std::string machine;
  std::string file;
  int processes = 5;
  std::string threshold = "5%";
  std::string drift = "12%";
  std::string time = "16s";
  std::string timeout = "60s";
  bool across_machines = false;
  bool json = false;
};
int bench_run_command(const BenchOptions& options);
int bench_compare_command(const BenchOptions& options);
int bench_history_command(const BenchOptions& options);
int bench_import_command(const BenchOptions& options);
int bench_export_command(const BenchOptions& options);

struct ReportOptions {
  Strings sources;
  Strings files;
  std::string database;  // of benchmarks; empty: the usual one, if it exists
  bool json = false;
};
int report_command(const ReportOptions& options);

struct DiffOptions {
  std::string old;
  std::string fresh;
  Strings fail_on;
  bool json = false;
};
int diff_command(const DiffOptions& options);

struct EvalOptions {
  std::string model;
  Strings inputs;
  std::string signature;
  std::string profile = "spec";  // in TFLite: litert, and tflm for what LiteRT cannot run
  std::string format = "npy";
  std::string folder;
  bool json = false;
};
int eval_command(const EvalOptions& options);

int list_targets_command(bool json);
int install_command(const std::string& name, bool json);
int doctor_command(const std::string& name, bool json);

}  // namespace opdiff
