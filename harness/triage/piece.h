#pragma once

#include "harness/triage/values.h"

// Some nodes of a user's model as a model of their own, fed with what really reaches them.
namespace opdiff {

// What enters and leaves these nodes.
Strings border_of(const Graph& graph, const Ints& nodes);

// Its outputs are `outputs`, or else all that the rest of the graph uses. Its file is not yet
// written. Empty if something that it reads is unknown.
std::optional<Case> cut_with_known(const Graph& graph, const Ints& nodes, const Values& values,
                                   const Strings& outputs = {});
// The same, after capturing what it needs, and with its file.
std::optional<Case> cut(const Graph& graph, const Ints& nodes, Values& values);

// Equal for pieces that differ only in names and in what is fed to them.
std::string identity_of(const Case& piece);

}  // namespace opdiff
