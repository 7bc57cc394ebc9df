#include "targets/recipe/recipe_target.h"

#include <nlohmann/json.hpp>

#include "reference_ops/core/text.h"
#include "targets/formats/npy.h"
#include "targets/platform/folders.h"
#include "targets/platform/posix_shell.h"
#include "targets/recipe/job.h"
#include "targets/recipe/log.h"
#include "targets/remote/shell.h"
#include "targets/worker/embedded.h"

namespace opdiff {
namespace {

Recipe recipe_of(const TargetName& target) {
  return within("target " + target.text, [&] { return Recipe::parse(target.backend->text); });
}

// The files of one job, here and on the board. No output of an earlier job can be among them.
class Workspace {
 public:
  Workspace(const Place& place, std::optional<RemoteShell>& board, const TextMap& files)
      : place_(place), board_(board) {
    for (const auto& [name, bytes] : files) add(name, bytes);
    if (board_) board_->clear();
  }

  Completion run(const Job::Step& step, Seconds timeout) {
    is_on_board_ = step.on_board;
    Completion completion =
        step.on_board ? run_on_board(step.command, timeout)
                      : Process(step.command, folder_.path().string()).complete(after(timeout));
    // An Error would be held against one case, but this would happen for every case.
    if (completion.ending == exit_ending(126) || completion.ending == exit_ending(127))
      throw std::runtime_error(
          fmt::format("cannot start `{}`: {}", shell_words(step.command), trimmed(completion.log)));
    return completion;
  }

  // Reads the file from the machine on which the last step ran.
  std::optional<std::string> read(const std::string& name) {
    if (is_on_board_) return board_ ? board_->get(name) : std::nullopt;
    const Path path = folder_.path() / name;
    return std::filesystem::is_regular_file(path) ? std::optional(read_file(path)) : std::nullopt;
  }

  // For the steps that follow, wherever they run.
  void add(const std::string& name, const std::string& bytes) {
    write_file(folder_.path() / name, bytes);
    unsent_.push_back(name);
  }

 private:
  Completion run_on_board(const Strings& command, Seconds timeout) {
    RemoteShell& board = board_ ? *board_ : board_.emplace(place_);
    for (const std::string& name : std::exchange(unsent_, {}))
      board.put(name, read_file(folder_.path() / name));
    Completion completion = board.run(command, timeout);
    if (completion.timed_out) board_.reset();
    return completion;
  }

  const Place& place_;
  std::optional<RemoteShell>& board_;
  TemporaryFolder folder_;
  Strings unsent_;
  bool is_on_board_ = false;
};

// Output files have no reliable shape, so the expected one is used. If the number of elements does
// not fit it, the result has one axis.
Tensor tensor_in(std::string bytes, const Job::Output& output, Recipe::Layout layout,
                 bool is_last) {
  const int64_t count = element_count(output.form.shape);
  const int64_t width = info(output.stored).bytes();
  if (layout == Recipe::Layout::kJoined)
    bytes = bytes.substr(std::min(output.offset, std::ssize(bytes)),
                         is_last ? std::string::npos : count * width);
  const int64_t stored = std::ssize(bytes) / width;
  Tensor tensor =
      layout == Recipe::Layout::kNpy
          ? read_npy(bytes)
          : Tensor::from_bytes(output.stored, {stored}, bytes.substr(0, stored * width));
  if (output.stored != output.form.type)
    tensor = Tensor::from_reals(output.form.type, tensor.shape(), tensor.reals());
  return tensor.size() == count ? tensor.reshaped(output.form.shape) : tensor;
}

class RecipeTarget final : public Target {
 public:
  RecipeTarget(TargetName target, std::string programs)
      : target_(std::move(target)), programs_(std::move(programs)), recipe_(recipe_of(target_)) {}

  // Each call is a run of its own, so no state carries over.
  Execution execute(const Case& test, Seconds timeout) override {
    Execution execution;
    execution.only_accepts = !recipe_.output;
    execution.outputs.resize(test.calls.size());
    const size_t calls = recipe_.output && test.graph.variables.empty() ? test.calls.size() : 1;
    try {
      for (size_t call = 0; call < calls; ++call)
        execution.outputs[call] =
            perform(plan_job(recipe_, target_, programs_, test, call), timeout);
    } catch (const Failure& failure) {
      execution.failure = failure;
    } catch (const RecipeLimitation& limitation) {
      return Execution::limited(test, limitation.reason);
    }
    if (!execution.failure && recipe_.output && calls < test.calls.size())
      return Execution::limited(test, "a recipe starts anew for each call, so it keeps no state");
    return execution;
  }

  void restart() override { board_.reset(); }

  std::string version() override {
    if (recipe_.identify.command.empty()) return "(no version)";
    if (!version_.empty()) return version_;
    const Completion completion = within(fmt::format("target {} cannot start", target_.text), [&] {
      return Workspace(target_.place, board_, {})
          .run(plan_identification(recipe_, target_, programs_), Seconds(120));
    });
    version_ = first_match(completion.log, recipe_.version_pattern);
    return version_ = version_.empty() ? "(no version)" : version_;
  }

 private:
  // Throws a Failure or a RecipeLimitation.
  Tensors perform(const Job& job, Seconds timeout) {
    Workspace workspace(target_.place, board_, job.files);
    Failure missing{Failure::Kind::kCrash, "", "", "", true};
    for (const Job::Step& step : job.steps) {
      require_success(workspace.run(step, timeout), recipe_, step, timeout);
      missing.stage = step.name;
      if (step.makes.empty()) continue;
      const std::optional<std::string> made = workspace.read(step.makes);
      missing.message = "it reports success, but writes no " + step.makes;
      if (!made) throw Failure(missing);
      workspace.add(step.makes, *made);
    }
    try {
      return recipe_.output ? outputs_of(job, recipe_.output->layout, workspace) : Tensors{};
    } catch (const Error& error) {
      missing.message = error.what();
      throw Failure(missing);
    }
  }

  Tensors outputs_of(const Job& job, Recipe::Layout layout, Workspace& workspace) const {
    if (job.outputs.empty())
      throw RecipeLimitation{"a recipe cannot read an output whose shape opdiff does not know"};
    for (const auto& [file, sent] : job.echoes) {
      const std::optional<std::string> echo = workspace.read(file);
      if (echo && read_npy(*echo).reals() != sent.reals())
        throw RecipeLimitation{"the program ran on other inputs than opdiff's, as " + file +
                               " shows"};
    }
    Tensors outputs;
    for (const Job::Output& output : job.outputs) {
      std::optional<std::string> bytes;
      for (const std::string& file : output.files) {
        if (!bytes) bytes = workspace.read(file);
      }
      if (!bytes && recipe_.may_lack_outputs)
        throw RecipeLimitation{"the model ran, but this program writes no " + output.files[0]};
      if (!bytes) fail("it reports success, but writes no {}", output.files[0]);
      outputs.push_back(
          tensor_in(std::move(*bytes), output, layout, &output == &job.outputs.back()));
    }
    return outputs;
  }

  TargetName target_;
  std::string programs_;
  Recipe recipe_;
  std::optional<RemoteShell> board_;
  std::string version_;
};

}  // namespace

std::unique_ptr<Target> make_recipe_target(const TargetName& target, const std::string& programs) {
  return std::make_unique<RecipeTarget>(target, programs);
}

TextMap recipe_replay_files(const TargetName& target, const std::string& programs,
                            const Case& test) {
  const Recipe recipe = recipe_of(target);
  TextMap files{{"adaptor.py", embedded_text("recipe/replay.py")},
                {"opdiff_arrays.py", embedded_text("worker/python/opdiff_arrays.py")}};
  nlohmann::json replay{
      {"patterns", Strings{}},
      {"joined", recipe.output && recipe.output->layout == Recipe::Layout::kJoined},
      {"npy", recipe.output && recipe.output->layout == Recipe::Layout::kNpy}};
  for (const Recipe::Pattern& pattern : recipe.patterns) replay["patterns"].push_back(pattern.text);
  for (size_t call = 0; call < test.calls.size(); ++call) {
    const Job job = plan_job(recipe, target, programs, test, call);
    for (const auto& [name, bytes] : job.files) files[fmt::format("call{}/{}", call, name)] = bytes;
    nlohmann::json& entry = replay["calls"][call] = {{"outputs", Strings{}}};
    for (const Job::Step& step : job.steps) {
      nlohmann::json expected = nlohmann::json::object();
      for (const Recipe::Expectation& each : step.expectations)
        expected[each.line.text] = each.says;
      entry["steps"].push_back(
          {{"command", step.command}, {"makes", step.makes}, {"expect", expected}});
    }
    for (const Job::Output& output : job.outputs) {
      entry["outputs"].push_back({{"files", output.files},
                                  {"type", output.form.type},
                                  {"shape", output.form.shape},
                                  {"stored", output.stored},
                                  {"offset", output.offset}});
    }
  }
  files["replay.json"] = replay.dump(2, ' ', false, nlohmann::json::error_handler_t::replace);
  return files;
}

}  // namespace opdiff
