#include "fuzz/entry/fast_path.h"

#include <cmath>
#include <cstring>

#include "fuzz/case/build.h"
#include "fuzz/case/line.h"
#include "fuzz/generate/family.h"
#include "fuzz/generate/generate.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

constexpr size_t kCases = 512;
constexpr int64_t kMostElements = 100;
constexpr size_t kMostEdits = 32;

struct Edit {
  uint8_t tensor;
  uint8_t position;
  uint8_t kind;
  int8_t amount;
  uint32_t bits;
};

struct SmallCase {
  std::string line;
  Case test;
};

bool has_few_elements(const Stage& stage) {
  Shape sizes;
  for (const Key& key : stage.keys()) {
    if (key.role == KeyRole::kSize) append(sizes, stage.ints(key.name));
  }
  return element_count(sizes) <= kMostElements;
}

// Of any family, if it is small and some node of it rounds.
std::optional<SmallCase> small_case(uint64_t index) {
  Strings families;
  for (const Family& family : all_families()) {
    if (family.core_rank > 0 || index % 4 == 0) families.push_back(family.name);
  }
  try {
    const Spec spec =
        campaign_case(0, index, families,
                      index % 5 == 0 ? Scope{Format::kTflite, {ElementType::kFloat32}} : Scope{});
    if (!std::ranges::all_of(spec.stages, has_few_elements)) return std::nullopt;
    BuiltCase built = build(spec);
    const auto has_fast_path = [](const Node& node) {
      return may_lose_precision(node) || node_kind(node) == OperatorKind::kElementwise;
    };
    if (built.expected[0][0].size() > kMostElements ||
        std::ranges::none_of(built.test.graph.nodes, has_fast_path))
      return std::nullopt;
    return SmallCase{to_line(spec), std::move(built.test)};
  } catch (const Error&) {
    return std::nullopt;  // past the fuzzers' low limit on size
  }
}

std::vector<SmallCase> make_small_cases() {
  std::vector<SmallCase> cases;
  for (uint64_t i = 0; cases.size() < kCases; ++i) {
    if (std::optional<SmallCase> small = small_case(i)) cases.push_back(std::move(*small));
  }
  return cases;
}

// Those that hold data, and not a geometry.
std::vector<Tensor*> data_of(Case& test) {
  std::vector<Tensor*> tensors;
  for (NamedTensors* named : {&test.graph.constants, test.calls.data()}) {
    for (auto& [name, tensor] : *named) {
      const bool is_data =
          name.starts_with("X") ||
          (tensor.type_info().is_float() && !name.starts_with("scale") && !name.starts_with("roi"));
      if (is_data && tensor.size() > 0) tensors.push_back(&tensor);
    }
  }
  return tensors;
}

void apply(const Edit& edit, Tensor& tensor) {
  const int64_t at = edit.position % tensor.size();
  const FloatFormat& format =
      info(tensor.type_info().is_float() ? tensor.type() : ElementType::kFloat32).format;
  const auto change_all = [&](auto change) {
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_real(i, change(tensor.real_at(i)));
  };
  const std::array<double, 8> specials{0,
                                       INFINITY,
                                       NAN,
                                       format.largest,
                                       format.smallest_normal(),
                                       2 * format.unit_roundoff() * format.smallest_normal(),
                                       format.unit_roundoff(),
                                       1};
  switch (edit.kind % 7) {
    case 0:
      return tensor.set_bits(at, uint64_t{edit.bits} << 32 | edit.bits);
    case 1:
      return tensor.set_real(at,
                             std::copysign(specials.at(edit.bits % specials.size()), edit.amount));
    case 2:  // cancels its neighbour
      return tensor.set_real(at, -tensor.real_at((at + 1) % tensor.size()));
    case 3:
      return tensor.set_real(at, std::ldexp(tensor.real_at(at), edit.amount));
    case 4:
      return change_all([&](double value) {
        return std::ldexp(value, edit.amount % 2 == 0 ? edit.amount : edit.amount / 12);
      });
    case 5:  // short values sum to exact ties
      return change_all([&](double value) {
        return std::ldexp(std::round(std::ldexp(value, edit.amount & 15)), -(edit.amount & 15));
      });
    default:
      return change_all([&](double) { return edit.amount / 16.0; });
  }
}

// An error is a result too, and both paths must give the same.
std::variant<Tensors, std::string> result_of(const Case& test, bool definition_only) {
  try {
    return evaluate(test.graph, test.calls[0], {{}, definition_only});
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

std::string fast_path_disagreement(std::span<const uint8_t> bytes) {
  static const std::vector<SmallCase> cases = make_small_cases();
  if (bytes.size() < 2) return "";
  const SmallCase& chosen = cases[(bytes[0] + size_t{256} * bytes[1]) % kCases];
  Case test = chosen.test;
  const std::vector<Tensor*> tensors = data_of(test);
  bytes = bytes.subspan(2);
  for (size_t i = 0; !tensors.empty() && i < std::min(bytes.size() / sizeof(Edit), kMostEdits);
       ++i) {
    Edit edit{};
    std::memcpy(&edit, &bytes[i * sizeof edit], sizeof edit);
    apply(edit, *tensors[edit.tensor % tensors.size()]);
  }
  return result_of(test, false) == result_of(test, true) ? "" : chosen.line;
}

}  // namespace opdiff
