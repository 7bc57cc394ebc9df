#include "harness/report/bug_report.h"

#include "harness/report/evidence.h"
#include "harness/report/finding_text.h"
#include "harness/report/markdown.h"
#include "harness/report/short_script.h"
#include "harness/report/specification.h"
#include "reference_ops/core/collections.h"
#include "targets/formats/model_file.h"
#include "targets/platform/system.h"
#include "targets/setup/environment.h"

namespace opdiff {
namespace {

constexpr int64_t kLongestConstantShown = 8;
constexpr size_t kMostNodesShown = 24;

std::string tensor_text(const Tensor& tensor) {
  if (tensor.size() > kLongestConstantShown || tensor.type_info().kind == TypeKind::kComplex)
    return tensor.describe();
  Strings values;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    values.push_back(tensor.type_info().is_float() ? fmt::format("{:.9g}", tensor.real_at(i))
                                                   : std::to_string(tensor.int_at(i)));
  }
  return fmt::format("{} = {{{}}}", tensor.describe(), join(values, ", "));
}

std::string quantization_text(const Graph& graph, const std::string& name) {
  const auto declared = graph.declared.find(name);
  if (declared == graph.declared.end() || declared->second.quantization.scales.empty()) return "";
  const Quantization& q = declared->second.quantization;
  return q.scales.size() > 1
             ? fmt::format(", {} scales", q.scales.size())
             : fmt::format(", scale {}, zero point {}", q.scales[0], q.zero_points[0]);
}

std::string model_text(const Case& test) {
  const Graph& graph = test.graph;
  Strings lines{graph.format == Format::kOnnx ? fmt::format("opset {}", graph.opset) : "TFLite"};
  const auto add = [&](std::string_view role, const std::string& name, const std::string& text) {
    lines.push_back(fmt::format("{} {}: {}{}", role, name, text, quantization_text(graph, name)));
  };
  for (const auto& [name, tensor] : test.calls.at(0)) add("input", name, tensor_text(tensor));
  if (graph.nodes.size() > kMostNodesShown)
    return fmt::format("{}\n(the nodes are in {})", join(lines, "\n"),
                       model_file_name(graph.format));
  for (const auto& [name, tensor] : graph.constants) add("constant", name, tensor_text(tensor));
  for (const Variable& variable : graph.variables)
    add("variable", variable.name, graph.declaration(variable.name).as_port("").describe());
  for (const Node& node : graph.nodes) {
    Strings arguments = node.inputs;
    for (const auto& [name, value] : node.attributes)
      arguments.push_back(name + "=" + attribute_text(value));
    lines.push_back(
        fmt::format("{} = {}({})", join(node.outputs, ", "), node.op_type, join(arguments, ", ")));
  }
  for (const Port& port : test.graph.outputs) add("output", port.name, port.describe());
  return join(lines, "\n");
}

std::string expectation(const Finding& finding, const AccuracyPolicy& policy) {
  const Trial& trial = finding.trial;
  const std::string_view source = trial.graph().format == Format::kOnnx
                                      ? "the ONNX specification"
                                      : "the definition of TFLite's operators";
  if (trial.is_held_to_host)
    return "The expected outputs are those of another backend. Only their types and shapes are "
           "asked "
           "for, and finite values where they have them.";
  if (policy.tolerance && is_judged(finding.outcome))
    return fmt::format(
        "The expected values follow {}. The allowed range is a tolerance that the tester chose.",
        source);
  if (trial.profile && !trial.steps_off.empty() && is_judged(finding.outcome))
    return fmt::format("The expected integers are those of the arithmetic '{}', bit for bit.",
                       name_of(*trial.profile));
  if (policy.precision.quantized && finding.outcome == Outcome::kMismatch)
    return fmt::format(
        "The expected values follow {}. The allowed range covers float16 arithmetic and a step of "
        "each quantised result, which is usual for an NPU, and no proven bound.",
        source);
  switch (finding.outcome) {
    case Outcome::kMismatch:
      return fmt::format(
          "The expected values follow {}, correctly rounded. The allowed range covers the rounding "
          "of any order of summation.",
          source);
    case Outcome::kImprecise:
      return "The logic is right, but the error is larger than the model's precision can explain.";
    case Outcome::kDisputed:
      return fmt::format(
          "Here {} can be read either way, so this need not be a fault. Backends that read it "
          "differently give different results.",
          source);
    default:
      if (trial.built.expected.at(0).empty()) return "These nodes come from a larger model.";
      return fmt::format("The model is valid by {}.", source);
  }
}

// Empty if the user chose the interpreter.
std::string install_command(const TargetName& name, bool needs_onnx) {
  if (name.options.contains("python")) return "";
  const bool is_pinned = !name.backend->package.empty();
  Strings packages = is_pinned ? requirements_of(name) : Strings{"numpy"};
  const auto is_onnx = [](const std::string& package) { return package.starts_with("onnx=="); };
  if (needs_onnx && std::ranges::none_of(packages, is_onnx)) packages.emplace_back("onnx");
  const Strings bare = bare_requirements_of(name);
  return fmt::format("pip install {}\n", join(packages, " ")) +
         (bare.empty() ? "" : fmt::format("pip install --no-deps {}\n", join(bare, " ")));
}

std::string how_to_reproduce(const ShortScript& script, const TargetName& name) {
  if (name.backend->kind == Backend::Kind::kRules)
    return "No backend has run. The attached folder has the model, to try on the real one.";
  const std::string_view where = name.place.is_remote() ? ", on the board" : "";
  if (script.text.empty()) {
    return fmt::format(
        "There is no script to paste, since {}. In the attached folder{}:\n\n{}\n{}The script "
        "exits with 0 once the backend gives the expected values. The folder is also a case in "
        "ONNX's test layout.",
        markdown_text(script.why_absent), where,
        code_block(install_command(name, false) + "python reproduce.py"),
        name.backend->kind == Backend::Kind::kPython
            ? ""
            : "It runs the programs that replay.json names. ");
  }
  // No line of the script can close the fence: the model's names are string literals on one line.
  return fmt::format(
      "Save this as `{}`:\n\n```python\n{}```\n\nThen run it{}:\n\n{}\nIt exits with 0 once the "
      "backend is right.",
      kShortScriptName, script.text, where,
      code_block(
          fmt::format("{}python {}", install_command(name, script.needs_onnx), kShortScriptName)));
}

}  // namespace

std::string bug_report(const Finding& finding, const TargetReport& target, const RunReport& run) {
  const SystemInfo system = this_system();
  const TargetName& name = target.target;
  const std::string cause = cause_text(finding, name);
  const ShortScript script = short_script(finding, target, run);
  std::string text = fmt::format(
      "# {}: {}\n\nOn {}, version {}, {}. Outcome: {}.\n\n## What happens\n\n{}\n{}\n\n",
      finding.trial.family(), markdown_text(cause), markdown_text(name.backend->name),
      markdown_text(target.version),
      name.place.is_remote() ? "on a board" : system.name + " " + system.architecture,
      name_of(finding.outcome), code_block(evidence_of(finding.trial)),
      expectation(finding, run.policy));
  if (const std::string clauses = specification_text(finding.trial.graph(), cause);
      !clauses.empty())
    text += fmt::format("## The specification\n\n{}\n", clauses);
  if (!script.spells_out_model)
    text += fmt::format("## The model\n\n{}\n", code_block(model_text(finding.trial.built.test)));
  return text +
         fmt::format("## To reproduce\n\n{}\n\nFound with opdiff {}, which replays it with:\n\n{}",
                     how_to_reproduce(script, name), OPDIFF_VERSION,
                     code_block(replay_command(finding, target, run)));
}

}  // namespace opdiff
