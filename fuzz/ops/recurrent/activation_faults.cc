#include "fuzz/ops/recurrent/recurrent.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/ops/recurrent/readings.h"
#include "reference_ops/ops/recurrent/recurrence.h"

namespace opdiff {
namespace {

// One entry of `activations`, with the parameters that the lists hold for it.
struct Function {
  const ActivationInfo* info;
  std::optional<float> alpha{};
  std::optional<float> beta{};
};
using Functions = std::vector<Function>;

std::optional<float> take(Floats& list, bool wanted) {
  if (!wanted || list.empty()) return std::nullopt;
  const float first = list.front();
  list.erase(list.begin());
  return first;
}

Functions read_functions(const Site& site, size_t& per_direction) {
  const Strings defaults = default_activations(cell_of(site.node.op_type).value_or(Cell::kRnn));
  per_direction = defaults.size();
  const Strings names = site.node.get<Strings>("activations", {});
  Floats alphas = site.node.get<Floats>("activation_alpha", {});
  Floats betas = site.node.get<Floats>("activation_beta", {});
  Functions functions;
  for (size_t i = 0; i < per_direction * site.input(kR)->shape()[0]; ++i) {
    const ActivationInfo& info =
        activation_named(i < names.size() ? names[i] : defaults[i % per_direction]);
    functions.push_back(
        {&info, take(alphas, info.parameters >= 1), take(betas, info.parameters == 2)});
    if (info.name == "Affine" && site.readings.has(kAffineDefaultsToZero))
      functions.back().alpha = functions.back().alpha.value_or(0);
  }
  return functions;
}

std::tuple<Strings, Floats, Floats> spelled_out(const Functions& functions) {
  Strings names;
  Floats alphas;
  Floats betas;
  for (const Function& function : functions) {
    const ActivationInfo& info = *function.info;
    names.emplace_back(info.name);
    if (info.parameters >= 1)
      alphas.push_back(function.alpha.value_or(info.default_alpha.value_or(1)));
    if (info.parameters == 2)
      betas.push_back(function.beta.value_or(info.default_beta.value_or(1)));
  }
  return {names, alphas, betas};
}

// `change` gets the functions of all directions, and how many each direction has.
FaultHypothesis on_functions(OpTypes op_types, Cause cause,
                             const std::function<void(Functions&, size_t)>& change) {
  return {std::move(op_types), std::move(cause), [change](const Site& site) {
            size_t per_direction = 0;
            Functions functions = read_functions(site, per_direction);
            const auto before = spelled_out(functions);
            change(functions, per_direction);
            const auto after = spelled_out(functions);
            if (after == before) return false;
            site.node.attributes["activations"] = std::get<0>(after);
            site.node.attributes["activation_alpha"] = std::get<1>(after);
            site.node.attributes["activation_beta"] = std::get<2>(after);
            return true;
          }};
}

// `name` is empty for every function.
FaultHypothesis zero_defaults(std::string_view name, Cause cause) {
  return on_functions(kRecurrentOps, std::move(cause), [name](Functions& functions, size_t) {
    for (Function& function : functions) {
      if (!name.empty() && function.info->name != name) continue;
      function.alpha = function.alpha.value_or(0);
      function.beta = function.beta.value_or(0);
    }
  });
}

void add_substitutes(Hypotheses& hypotheses) {
  const std::array<std::string_view, 3> roles{"first activation, f,", "second activation, g,",
                                              "third activation, h,"};
  for (const std::string_view name : {"Sigmoid", "Tanh", "Relu", "HardSigmoid", "Affine"}) {
    const ActivationInfo* substitute = &activation_named(name);
    const std::string called = name == "Affine" ? "left out" : fmt::format("computed as {}", name);
    for (size_t role = 0; role < roles.size(); ++role) {
      hypotheses.push_back(
          on_functions(kRecurrentOps,
                       {fmt::format("activation_replaced.{}.{}", "fgh"[role], name),
                        fmt::format("the {} is {}", roles.at(role), called)},
                       [=](Functions& functions, size_t per_direction) {
                         for (size_t i = role; role < per_direction && i < functions.size();
                              i += per_direction) {
                           functions[i] = {substitute};
                         }
                       }));
    }
  }
}

}  // namespace

Hypotheses activation_faults() {
  Hypotheses hypotheses;
  for (const size_t source : {0, 1}) {
    hypotheses.push_back(
        on_functions(kRecurrentOps,
                     {fmt::format("activations_of_direction.{}", source),
                      fmt::format("both directions use the {} direction's activations",
                                  source == 0 ? "forward" : "reverse")},
                     [source](Functions& functions, size_t count) {
                       for (size_t i = 0; functions.size() > count && i < count; ++i) {
                         functions[(1 - source) * count + i] = functions[source * count + i];
                       }
                     }));
  }
  for (const ActivationInfo& info : all_activations()) {
    if (info.parameters == 0) continue;
    hypotheses.push_back(zero_defaults(
        info.name, {fmt::format("activation_defaults_zero.{}", info.name),
                    fmt::format("{}'s default activation_alpha{} is taken as 0", info.name,
                                info.parameters == 2 ? " or activation_beta" : "")}));
  }
  hypotheses.push_back(
      zero_defaults("", {"activation_defaults_zero",
                         "every default activation_alpha and activation_beta is taken as 0"}));
  hypotheses.push_back(on_functions(
      kRecurrentOps,
      {"activation_parameters_ignored", "activation_alpha and activation_beta are ignored"},
      [](Functions& functions, size_t) {
        for (Function& function : functions) function = {function.info};
      }));
  hypotheses.push_back(on_functions(
      kRecurrentOps,
      {"activation_parameters_swapped", "activation_alpha and activation_beta are swapped"},
      [](Functions& functions, size_t) {
        for (Function& function : functions) {
          if (function.info->parameters == 2) std::swap(function.alpha, function.beta);
        }
      }));
  hypotheses.push_back(
      on_functions({"LSTM"}, {"activations_g_h_swapped", "the activations g and h are swapped"},
                   [](Functions& functions, size_t) {
                     for (size_t i = 1; i < functions.size(); i += 3)
                       std::swap(functions[i], functions[i + 1]);
                   }));
  hypotheses.push_back(
      on_functions({"LSTM"}, {"activation_g_used_for_h", "the activation g is used for h too"},
                   [](Functions& functions, size_t) {
                     for (size_t i = 1; i < functions.size(); i += 3)
                       functions[i + 1] = functions[i];
                   }));
  add_substitutes(hypotheses);
  return hypotheses;
}

}  // namespace opdiff
