#include "harness/report/bug_report.h"

#include <sys/utsname.h>

#include "harness/report/finding_text.h"
#include "reference_ops/core/collections.h"
#include "targets/environment.h"

namespace opdiff {
namespace {

constexpr int64_t kLongestConstantShown = 8;
constexpr size_t kMostNodesShown = 24;

// Indented, as nothing in such a block can end it or be taken for markup.
std::string code_block(std::string text) {
  std::ranges::replace(text, '\r', '\n');
  std::string block;
  for (const std::string& line : split(text, '\n')) block += "    " + line + "\n";
  return block;
}

std::string escaped(std::string_view text) {
  std::string plain;
  for (const char c : text) {
    if (contains(std::string_view("\\`*[]<&#~@"), c)) plain += '\\';
    plain += c == '\n' || c == '\r' ? ' ' : c;
  }
  return plain;
}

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

std::string model_text(const Case& test) {
  Strings lines{fmt::format("opset {}", test.graph.opset)};
  for (const auto& [name, tensor] : test.calls.at(0))
    lines.push_back(fmt::format("input {}: {}", name, tensor_text(tensor)));
  if (test.graph.nodes.size() > kMostNodesShown)
    return join(lines, "\n") + "\n(the nodes are in model.onnx)";
  for (const auto& [name, tensor] : test.graph.constants)
    lines.push_back(fmt::format("constant {}: {}", name, tensor_text(tensor)));
  for (const Node& node : test.graph.nodes) {
    Strings arguments = node.inputs;
    for (const auto& [name, value] : node.attributes)
      arguments.push_back(name + "=" + attribute_text(value));
    lines.push_back(
        fmt::format("{} = {}({})", join(node.outputs, ", "), node.op_type, join(arguments, ", ")));
  }
  for (const Port& port : test.graph.outputs)
    lines.push_back(fmt::format("output {}: {}", port.name, port.describe()));
  return join(lines, "\n");
}

std::string_view expectation(Outcome outcome, const Standard& standard) {
  if (standard.tolerance && is_judged(outcome))
    return "The expected values follow the ONNX specification. The allowed range is a tolerance "
           "that the tester chose.";
  switch (outcome) {
    case Outcome::kMismatch:
      return "The expected values follow the ONNX specification, correctly rounded. The allowed "
             "range covers the rounding of any order of summation.";
    case Outcome::kImprecise:
      return "The logic is right, but the error is larger than the model's precision can explain.";
    case Outcome::kDisputed:
      return "The ONNX specification can be read either way here, so this need not be a fault. "
             "Backends that read it differently give different results.";
    default:
      return "The model is valid by the ONNX specification.";
  }
}

}  // namespace

std::string bug_report(const Finding& finding, const TargetReport& target, const RunReport& run) {
  utsname system{};
  uname(&system);
  const TargetName& name = target.target;
  const std::string install =
      name.options.contains("python")
          ? ""
          : fmt::format("pip install {}\n", join(requirements_of(name), " "));
  return fmt::format(
      "# {}: {}\n\nOn {}, version {}, {} {}. Outcome: {}.\n\n"
      "## What happens\n\n{}\n{}\n\n## The model\n\n{}\n"
      "## To reproduce\n\nIn the attached folder:\n\n{}\n"
      "The script exits with 0 once the backend gives the expected values. The folder is also a "
      "case in ONNX's test "
      "layout.\n\n"
      "Found with opdiff {}, which replays it with:\n\n{}",
      finding.trial.family(), escaped(cause_text(finding, name)), name.backend->name,
      escaped(target.version), static_cast<const char*>(system.sysname),
      static_cast<const char*>(system.machine), name_of(finding.outcome),
      code_block(finding.evidence()), expectation(finding.outcome, run.standard),
      code_block(model_text(finding.trial.built.test)), code_block(install + "python reproduce.py"),
      OPDIFF_VERSION, code_block(replay_command(finding, name, run)));
}

}  // namespace opdiff
