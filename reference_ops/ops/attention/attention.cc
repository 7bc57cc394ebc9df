#include "reference_ops/ops/attention/heads.h"
#include "reference_ops/ops/softmax/weights.h"

namespace opdiff::formula {
namespace {

constexpr Reading kCausalEndsAtLastKey{
    "causal_ends_at_last_key", true,
    "with nonpad_kv_seqlen, the causal mask lines the last query up with the last real key",
    [](const Invocation& call) { return call.node.has_input(6); }};
constexpr Reading kProductIsCapped{"attention_product_is_capped", true,
                                   "qk_matmul_output has the softcap applied in mode 0 too",
                                   [](const Invocation& call) { return call.node.has_output(3); }};

// The keys or the values: those of the past, and then the new ones.
struct KeyCache {
  size_t past_slot;
  size_t slot;
  Heads past{};
  Heads recent{};

  void read(const Invocation& call, std::string_view name) {
    recent = Heads::of(call.input(slot), name, call.node.get<int64_t>("kv_num_heads", 0));
    const Tensor* before = call.optional_input(past_slot);
    if (!before) return;
    require_same_type(call.input(slot), name, *before, "its past");
    OPDIFF_REQUIRE(before->rank() == 4, "the past of {} must have rank 4", name);
    past = Heads::of(*before, name, 0);
    OPDIFF_REQUIRE(
        past.batch == recent.batch && past.count == recent.count && past.size == recent.size,
        "{} has shape {}, which does not continue its past, {}", name, to_text(recent.shape()),
        to_text(past.shape()));
  }

  [[nodiscard]] Heads whole() const {
    return {recent.batch, recent.count, past.length + recent.length, recent.size, false};
  }
  // The input that holds a token's vector, and where the vector starts.
  [[nodiscard]] std::pair<size_t, int64_t> find(int64_t sample, int64_t head, int64_t token) const {
    if (token < past.length) return {past_slot, past.start(sample, head, token)};
    return {slot, recent.start(sample, head, token - past.length)};
  }
};

// Each group is one query. One more copies the keys and the values.
struct Attention : Formula {
  enum Input : size_t { kQ, kK, kV, kMask, kPastKey, kPastValue, kLengths };
  enum Stage : int64_t { kProduct, kCapped, kMasked, kWeights, kNone };

  const Invocation& call;
  Heads queries;
  KeyCache keys{kPastKey, kK};
  KeyCache values{kPastValue, kV};
  Heads attended;
  int64_t total = 0;  // of the keys
  Ints mask_strides;
  int64_t mask_length = 0;
  const float* scale;
  double softcap;
  bool is_causal;
  int64_t shown = kNone;  // the stage that qk_matmul_output holds

  explicit Attention(const Invocation& call)
      : call(call),
        queries(Heads::of(float_input(call, kQ), "Q", call.node.get<int64_t>("q_num_heads", 0))),
        scale(call.node.find<float>("scale")),
        softcap(attribute_of<float>(call.node, "softcap")),
        is_causal(flag_of(call.node, "is_causal")) {
    read_keys_and_values();
    attended = queries;
    attended.size = values.recent.size;
    const Shape scores{queries.batch, queries.count, queries.length, total};
    read_masks(scores);
    if (const auto* type = call.node.find<int64_t>("softmax_precision"))
      working_type = float_type_numbered(*type, "softmax_precision");
    const auto mode = attribute_of<int64_t>(call.node, "qk_matmul_output_mode");
    OPDIFF_REQUIRE(mode >= 0 && mode < kNone, "qk_matmul_output_mode must lie in [0, 3], but is {}",
                   mode);
    const ElementType type = call.input(kQ).type();
    forms = {Tensor::placeholder(type, attended.shape())};
    if (call.node.outputs.size() > 1) {
      forms.push_back(Tensor::placeholder(type, keys.whole().shape()));
      forms.push_back(Tensor::placeholder(call.input(kV).type(), values.whole().shape()));
    }
    if (call.node.has_output(3)) {
      forms.push_back(Tensor::placeholder(type, scores));
      shown = mode == kProduct && call.reads(kProductIsCapped) ? kCapped : mode;
    }
    groups = queries.vectors() + 1;
  }

  template <class A>
  void compute(A& a, int64_t row) const {
    if (row == queries.vectors()) return copy_caches(a);
    const Heads::Place query = queries.place(row);
    const int64_t head = query.head / (queries.count / keys.recent.count);
    std::vector<typename A::Number> weights;
    if (total > 0) {
      const SoftmaxWeights<A> softmax(a, scores_of(a, row, head));
      const auto inverse = softmax.inverse_sum(a);
      for (const auto& weight : softmax.weights) weights.push_back(a.rounded(weight * inverse));
    }
    for (int64_t j = 0; j < total && shown == kWeights; ++j)
      a.output(
          3, row * total + j, [&] { return weights[j]; }, 0);
    for (int64_t d = 0; d < attended.size; ++d) {
      a.output(0, attended.start(query.sample, query.head, query.token) + d, [&] {
        auto sum = a.sum();
        for (int64_t j = 0; j < total; ++j) {
          const auto [slot, start] = values.find(query.sample, head, j);
          sum.add(weights[j] * a.input(slot, start + d));
        }
        // A kernel that works in blocks rescales its partial sums as the largest score grows.
        return a.approximated(a.summed(sum, 2));
      });
    }
  }

 private:
  void read_keys_and_values() {
    require_same_type(call.input(kQ), "Q", call.input(kK), "K");
    OPDIFF_REQUIRE(call.input(kK).rank() == call.input(kQ).rank() &&
                       float_input(call, kV).rank() == call.input(kQ).rank(),
                   "Q, K and V must have the same rank");
    OPDIFF_REQUIRE(call.node.has_input(kPastKey) == call.node.has_input(kPastValue),
                   "past_key and past_value must be given together");
    keys.read(call, "K");
    values.read(call, "V");
    const Heads k = keys.whole();
    const Heads v = values.whole();
    OPDIFF_REQUIRE(k.batch == queries.batch && k.size == queries.size && k.count > 0 &&
                       queries.count % k.count == 0,
                   "the keys, {}, do not fit the queries, {}", to_text(k.shape()),
                   to_text(queries.shape()));
    OPDIFF_REQUIRE(v.batch == k.batch && v.count == k.count && v.length == k.length &&
                       values.past.length == keys.past.length,
                   "the values, {}, do not fit the keys, {}", to_text(v.shape()),
                   to_text(k.shape()));
    total = k.length;
  }

  void read_masks(const Shape& scores) {
    if (const Tensor* lengths = call.optional_input(kLengths)) {
      OPDIFF_REQUIRE(call.opset >= 24, "nonpad_kv_seqlen needs opset 24");
      require_type(*lengths, "nonpad_kv_seqlen", {ElementType::kInt64});
      OPDIFF_REQUIRE(lengths->shape() == Shape{queries.batch},
                     "nonpad_kv_seqlen must have shape [{}], but has shape {}", queries.batch,
                     to_text(lengths->shape()));
    }
    const Tensor* mask = call.optional_input(kMask);
    if (!mask) return;
    if (mask->type() != ElementType::kBool) require_number(*mask, "attn_mask");
    Shape shape = mask->shape();
    if (shape.size() < 4) shape.insert(shape.begin(), 4 - shape.size(), 1);
    // From opset 24 a short last axis is padded, even if its length is 1.
    const bool is_padded = call.opset >= 24 && mask->rank() > 0 && shape[3] < total;
    Shape covered = scores;
    covered[3] = mask_length = is_padded ? shape[3] : total;
    OPDIFF_REQUIRE(broadcast_shapes(shape, covered) == covered,
                   "attn_mask must broadcast to {}, but has shape {}", to_text(scores),
                   to_text(mask->shape()));
    mask_strides = row_major_strides(shape);
    for (size_t axis = 0; axis < 4; ++axis) mask_strides[axis] *= shape[axis] == 1 ? 0 : 1;
  }

  // How many of the first keys the lengths and the causal mask let a query see.
  [[nodiscard]] int64_t visible_keys(const Heads::Place& query) const {
    int64_t visible = mask_strides.empty() ? total : mask_length;
    int64_t earlier = keys.past.length;
    if (const Tensor* lengths = call.optional_input(kLengths)) {
      const int64_t length = std::clamp<int64_t>(lengths->int_at(query.sample), 0, total);
      visible = std::min(visible, length);
      if (call.reads(kCausalEndsAtLastKey)) earlier = length - queries.length;
    }
    return is_causal ? std::min(visible, earlier + query.token + 1) : visible;
  }

  template <class A, class Number = typename A::Number>
  std::vector<Number> scores_of(A& a, int64_t row, int64_t head) const {
    const Heads::Place query = queries.place(row);
    const int64_t first = queries.start(query.sample, query.head, query.token);
    const int64_t visible = visible_keys(query);
    const auto size = static_cast<double>(queries.size);
    // Backends hold the scale, or its root, as a float32.
    const Number factor =
        a.coordinate(a.coordinate(scale ? a.number(*scale) : a.reciprocal(a.sqrt(a.number(size)))));
    std::vector<Number> q;
    for (int64_t d = 0; d < queries.size; ++d) q.push_back(a.input(kQ, first + d));
    std::vector<Number> scores;
    for (int64_t j = 0; j < total; ++j) {
      const auto show = [&](Stage stage, const Number& value) {
        if (shown == stage) a.output(3, row * total + j, [&]() -> const Number& { return value; });
      };
      Number score = a.number(-kInfinity);
      if (j < visible || shown <= kCapped) {
        const auto [slot, start] = keys.find(query.sample, head, j);
        auto sum = a.sum();
        for (int64_t d = 0; d < queries.size; ++d) sum.add(q[d] * a.input(slot, start + d));
        // The root of the scale, and its products with Q and with K, may each be rounded.
        score = a.rounded(a.summed(sum, 4) * factor);
        show(kProduct, score);
        if (softcap > 0) score = capped(a, score);
        show(kCapped, score);
      }
      scores.push_back(j < visible ? masked(a, score, query, j) : a.number(-kInfinity));
      show(kMasked, scores.back());
    }
    return scores;
  }

  template <class A, class Number>
  [[nodiscard]] Number capped(const A& a, const Number& score) const {
    Number ratio = a.tanh(a.rounded(score / softcap, 2));
    if constexpr (A::kBounds) ratio.radius += a.model.activation;
    return a.rounded(softcap * ratio);
  }

  template <class A, class Number>
  [[nodiscard]] Number masked(const A& a, Number score, const Heads::Place& query,
                              int64_t key) const {
    if (mask_strides.empty()) return score;
    Number mask = a.score(kMask, query.sample * mask_strides[0] + query.head * mask_strides[1] +
                                     query.token * mask_strides[2] + key * mask_strides[3]);
    if (a.is_minus_infinity(mask)) return mask;
    if (call.input(kMask).type() != ElementType::kBool) {
      Number sum = score + mask;
      // This is `rounded`, but for a sum near the lowest float, which must stay bounded.
      if constexpr (A::kBounds) sum.radius += a.model.storage * sum.magnitude();
      return sum;
    }
    if constexpr (A::kBounds) {
      if (mask.radius != 0) return {mask.middle == 0 ? -DBL_MAX : score.middle, kInfinity};
    }
    return a.is_zero(mask) ? a.number(-kInfinity) : score;
  }

  template <class A>
  void copy_caches(A& a) const {
    for (size_t output = 1; output < std::min<size_t>(forms.size(), 3); ++output) {
      const KeyCache& cache = output == 1 ? keys : values;
      const Heads whole = cache.whole();
      for (int64_t row = 0; row < whole.vectors(); ++row) {
        const Heads::Place place = whole.place(row);
        const auto [slot, start] = cache.find(place.sample, place.head, place.token);
        for (int64_t d = 0; d < whole.size; ++d)
          a.copy(output, row * whole.size + d, slot, start + d);
      }
    }
  }
};

}  // namespace
}  // namespace opdiff::formula

namespace opdiff {

Operators attention_operators() {
  using enum OperandRole;
  return {formula::computed_by<formula::Attention>(
      {.op_type = "Attention",
       .since = 23,
       .family = "attention",
       .kind = OperatorKind::kSumOfProducts,
       .inputs = {{"Q", kData},
                  {"K", kData},
                  {"V", kData},
                  {"attn_mask", kData, Arity::kOptional},
                  {"past_key", kData, Arity::kOptional},
                  {"past_value", kData, Arity::kOptional},
                  {"nonpad_kv_seqlen", kIndex, Arity::kOptional, 24}},
       .max_outputs = 4,
       .attributes = {{.name = "is_causal", .default_value = 0},
                      {.name = "q_num_heads"},
                      {.name = "kv_num_heads"},
                      {.name = "qk_matmul_output_mode", .default_value = 0},
                      {.name = "scale"},
                      {.name = "softcap", .default_value = 0.0F},
                      {.name = "softmax_precision"}},
       .readings = {&formula::kCausalEndsAtLastKey, &formula::kProductIsCapped}})};
}

}  // namespace opdiff
