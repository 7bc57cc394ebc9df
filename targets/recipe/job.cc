#include "targets/recipe/job.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/formats/model_file.h"
#include "targets/formats/npy.h"
#include "targets/formats/onnx/test_layout.h"
#include "targets/recipe/variables.h"

namespace opdiff {
namespace {

Variables for_tensor(Variables variables, size_t index, const std::string& name,
                     const Shape& shape) {
  static const Regex unsafe(R"([^\w./:-]|^[-/]|\.\.)");
  static const Regex not_plain(R"(\W)");
  variables.set("index", std::to_string(index));
  variables.set("number", std::to_string(index + 1));
  variables.set("shape", join(shape, ","));
  variables.set("plain_name", not_plain.replace_all(name, "_"));
  if (!unsafe.is_found_in(name)) variables.set("name", name);
  return variables;
}

std::string inside_folder(const std::string& name) {
  OPDIFF_REQUIRE(Path(name).is_relative() && !contains(split(name, '/'), ".."),
                 "a recipe's files must lie in its working folder, but one is {}", name);
  return name;
}

Job::Step step_of(const Recipe::Stage& stage, const Variables& variables, const TargetName& target,
                  const std::string& programs) {
  Job::Step step{stage.name,
                 {},
                 stage.on_board && target.place.is_remote(),
                 inside_folder(variables.fill(stage.makes))};
  for (const Recipe::Arguments& arguments : stage.command) {
    if (variables.meet(arguments.condition)) append(step.command, variables.fill(arguments.words));
  }
  for (const Recipe::Expectation& expectation : stage.expectations) {
    if (variables.meet(expectation.condition)) step.expectations.push_back(expectation);
  }
  OPDIFF_REQUIRE(!step.command.empty(), "the command of the stage {} is empty", stage.name);
  std::string& program = step.command[0];
  if (!programs.empty()) program = (Path(programs) / program).string();
  if (!step.on_board && contains(program, '/')) program = std::filesystem::absolute(program);
  // With a board, the launcher and the environment are the board's.
  if (step.on_board || !target.place.is_remote())
    step.command = target.place.launching(step.command);
  return step;
}

std::vector<Variables> add_inputs(Job& job, const Recipe& recipe, const Variables& variables,
                                  const Case& test, size_t call) {
  std::vector<Variables> each;
  for (const Port& port : fed_inputs(test)) {
    Tensor tensor = test.calls[call].at(port.name);
    Variables& own =
        each.emplace_back(for_tensor(variables, each.size(), port.name, tensor.shape()));
    if (!recipe.input) continue;
    if (recipe.input->as_float32 && tensor.type() != ElementType::kFloat32)
      tensor = Tensor::from_reals(ElementType::kFloat32, tensor.shape(), tensor.reals());
    const std::string file = inside_folder(own.fill(recipe.input->names[0]));
    own.set("file", file);
    job.files[file] = recipe.input->layout == Recipe::Layout::kNpy ? write_npy(tensor)
                                                                   : std::string(tensor.bytes());
    if (!recipe.echo.empty()) job.echoes.emplace_back(inside_folder(own.fill(recipe.echo)), tensor);
  }
  return each;
}

std::vector<Variables> add_outputs(Job& job, const Recipe& recipe, const Variables& variables,
                                   const Case& test, size_t call) {
  std::vector<Variables> each;
  if (!recipe.output) return each;
  const KnownValues known(test.graph, test.calls[call]);
  int64_t offset = 0;
  for (const Port& port : test.graph.outputs) {
    const std::optional<KnownValues::Form> form = known.form(port.name);
    const Variables& own = each.emplace_back(
        for_tensor(variables, each.size(), port.name, form ? form->shape : Shape{}));
    if (!form) continue;
    const ElementType stored = recipe.output->as_float32 ? ElementType::kFloat32 : form->type;
    Strings files = own.fill(recipe.output->names);
    std::ranges::for_each(files, inside_folder);
    job.outputs.push_back({std::move(files), *form, stored, offset});
    offset += element_count(form->shape) * info(stored).bytes();
  }
  if (job.outputs.size() != each.size()) job.outputs.clear();
  return each;
}

}  // namespace

Job plan_job(const Recipe& recipe, const TargetName& target, const std::string& programs,
             const Case& test, size_t call) {
  Variables variables(target);
  const std::string model = model_file_name(test.graph.format);
  variables.set("model", model);
  variables.set("format", std::string(name_of(test.graph.format)));
  Job job{{{model, model_of(test)}}, {}, {}, {}};
  const std::vector<Variables> inputs = add_inputs(job, recipe, variables, test, call);
  const std::vector<Variables> outputs = add_outputs(job, recipe, variables, test, call);
  for (const auto& [name, list] : recipe.lists) {
    Strings words;
    for (const Variables& own : list.of_outputs ? outputs : inputs)
      append(words, own.fill(list.each));
    variables.set_words(name, list.between ? Strings{join(words, *list.between)} : words);
  }
  for (const auto& [name, text] : recipe.texts)
    job.files[inside_folder(name)] = variables.fill(text);
  for (const Recipe::Stage& stage : recipe.stages) {
    if (variables.meet(stage.condition))
      job.steps.push_back(step_of(stage, variables, target, programs));
  }
  return job;
}

Job::Step plan_identification(const Recipe& recipe, const TargetName& target,
                              const std::string& programs) {
  return step_of(recipe.identify, Variables(target), target, programs);
}

}  // namespace opdiff
