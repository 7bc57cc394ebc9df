#include "fuzz/faults/common.h"
#include "fuzz/ops/transpose/transpose.h"
#include "reference_ops/ops/transpose/transpose.h"

namespace opdiff {
namespace {

Ints perm_of(const Site& site, const Node& node) {
  return node.get("perm", reversed_axes(site.input(0)->rank()));
}

bool invert_perm(const Site& site) {
  const Ints perm = perm_of(site, site.node);
  Ints inverse(perm.size());
  for (int64_t i = 0; i < std::ssize(perm); ++i) inverse[perm[i]] = i;
  return inverse != perm && site.set("perm", inverse);
}

bool only_reshape(const Site& site) {
  const Shape shape = site.values.at(site.node.outputs.at(0)).shape();
  site.node = {"Reshape", site.node.inputs, site.node.outputs};
  return site.replace(1, Tensor::list(shape));
}

bool swap_with_next(const Site& site) {
  Node* next = site.consumer();
  if (!next || next->op_type != "Transpose" || perm_of(site, *next) == perm_of(site, site.node))
    return false;
  std::swap(next->attributes, site.node.attributes);
  return true;
}

bool reverse_at_identity(const Site& site) {
  const Ints perm = site.node.get<Ints>("perm", {});
  return perm.size() > 1 && std::ranges::is_sorted(perm) && site.erase("perm");
}

}  // namespace

Hypotheses transpose_faults() {
  Hypotheses faults;
  // Only an identity shows this one, and it then says more than "perm is ignored".
  add_to_group(
      faults, FaultGroup::kIgnoredAttribute,
      {{{"Transpose"},
        {"identity_perm_applied", "a Transpose whose perm is the identity is taken as a real one"},
        reverse_at_identity}});
  add_common_faults(faults, "Transpose");
  add_stale_data(faults, {"Transpose"});
  add_to_group(
      faults, FaultGroup::kIndexing,
      {
          {{"Transpose"}, {"perm_inverted", "the inverse of perm is applied"}, invert_perm},
          {{"Transpose"},
           {"transpose_only_reshapes", "Transpose only reshapes, and moves no data"},
           only_reshape},
          {{"Transpose"},
           {"perms_composed_in_reverse",
            "the perms of two consecutive Transposes are composed in the wrong order"},
           swap_with_next},
      });
  return faults;
}

}  // namespace opdiff
