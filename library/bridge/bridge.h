#pragma once

#include "opdiff/reference_ops.h"
#include "reference_ops/core/graph.h"
#include "reference_ops/core/profile.h"

// Conversions between the installed types and the inner ones.
namespace opdiff {

Tensor tensor_of(const Array& array);
// With the quantisation that `graph` declares for `name`, if any.
Array array_of(const Tensor& tensor, const Graph& graph, const std::string& name);

// Empty for an empty name.
std::optional<Profile> chosen_profile(const std::string& name);

// Runs `action`, and turns an inner Error into the installed InvalidInput.
template <class Action>
decltype(auto) at_the_boundary(Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const Error& error) {
    throw InvalidInput(error.what());
  }
}

}  // namespace opdiff
