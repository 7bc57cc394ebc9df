#pragma once

#include "fuzz/case/spec.h"
#include "targets/case.h"

// Other forms of a case with recurrent layers, which the judge runs to learn more.
namespace opdiff {

// The same case with each recurrent node's Y as one more output, if any was not one. With Y, each
// step can be judged from the backend's own state before it.
std::optional<Case> with_steps_exposed(const Case& test);

// Each wide ONNX layer of the case, alone and cut down to kNarrowLayer units. It gets the values
// that reach it in the first call. Empty if there is no such layer.
std::optional<Case> narrow_layers_of(const Case& test);

// A case of one small layer, if the family is recurrent.
std::optional<Spec> small_layer(std::string_view family, Format format);

}  // namespace opdiff
