#include "reference_ops/numerics/formula/formula.h"
#include "reference_ops/ops/attention/heads.h"

namespace opdiff::formula {
namespace {

// Each group is the vector of one head and token.
struct RotaryEmbedding : Formula {
  enum Input : size_t { kX, kCos, kSin, kPositions };

  Heads heads;
  const Tensor* positions;
  bool is_interleaved;
  int64_t pairs;
  int64_t cached;  // the length of the caches' first axis

  explicit RotaryEmbedding(const Invocation& call)
      : heads(Heads::of(call.input(kX), "X", call.node.get<int64_t>("num_heads", 0))),
        positions(call.optional_input(kPositions)),
        is_interleaved(flag_of(call.node, "interleaved")) {
    using enum ElementType;
    const Tensor& x = call.input(kX);
    require_type(x, "X", {kFloat32, kFloat16, kBfloat16});
    require_same_type(x, "X", call.input(kCos), "cos_cache");
    require_same_type(x, "X", call.input(kSin), "sin_cache");
    const auto given = attribute_of<int64_t>(call.node, "rotary_embedding_dim");
    const int64_t rotated = given == 0 ? heads.size : given;
    OPDIFF_REQUIRE(rotated >= 0 && rotated <= heads.size && rotated % 2 == 0,
                   "it must rotate an even number of a head's {} elements, but rotates {}",
                   heads.size, rotated);
    pairs = rotated / 2;
    const Shape& cache = call.input(kCos).shape();
    cached = cache.empty() ? 0 : cache[0];
    // One row of positions, or of angles, may serve the whole batch.
    const Shape expected = positions ? Shape{cached, pairs}
                                     : Shape{cached == 1 ? 1 : heads.batch, heads.length, pairs};
    OPDIFF_REQUIRE(cache == expected && call.input(kSin).shape() == expected,
                   "cos_cache and sin_cache must have shape {}, but have {} and {}",
                   to_text(expected), to_text(cache), to_text(call.input(kSin).shape()));
    if (positions) {
      require_type(*positions, "position_ids", {kInt64});
      const Shape tokens{positions->size() == heads.length ? 1 : heads.batch, heads.length};
      OPDIFF_REQUIRE(positions->shape() == tokens || x.size() == 0,
                     "position_ids must have shape {}, but has shape {}", to_text(tokens),
                     to_text(positions->shape()));
    }
    forms = {Tensor::placeholder(x.type(), x.shape())};
    groups = heads.vectors();
  }

  template <class A>
  void compute(A& a, int64_t vector) const {
    const Heads::Place place = heads.place(vector);
    const int64_t start = heads.start(place.sample, place.head, place.token);
    const int64_t angles = cache_row(place.sample * heads.length + place.token) * pairs;
    for (int64_t k = 0; k < pairs; ++k) {
      const int64_t first = start + (is_interleaved ? 2 * k : k);
      const int64_t second = first + (is_interleaved ? 1 : pairs);
      const auto term = [&](Input cache, int64_t at) {
        return a.rounded(a.input(cache, angles + k) * a.input(kX, at));
      };
      a.output(0, first, [&] { return term(kCos, first) - term(kSin, second); });
      a.output(0, second, [&] { return term(kSin, first) + term(kCos, second); });
    }
    for (int64_t at = start + 2 * pairs; at < start + heads.size; ++at) a.copy(0, at, kX, at);
  }

 private:
  [[nodiscard]] int64_t cache_row(int64_t token) const {
    if (!positions) return token % (cached * heads.length);
    const int64_t position = positions->int_at(token % positions->size());
    OPDIFF_REQUIRE(position >= -cached && position < cached,
                   "position_ids holds {}, but the caches have {} rows", position, cached);
    return position < 0 ? position + cached : position;
  }
};

}  // namespace
}  // namespace opdiff::formula

namespace opdiff {

Operators rotary_embedding_operators() {
  using enum OperandRole;
  return {formula::computed_by<formula::RotaryEmbedding>(
      {.op_type = "RotaryEmbedding",
       .since = 23,
       .family = "attention",
       .kind = OperatorKind::kSumOfProducts,
       .inputs = {{"X", kData},
                  {"cos_cache", kData},
                  {"sin_cache", kData},
                  {"position_ids", kIndex, Arity::kOptional}},
       .attributes = {{.name = "interleaved", .default_value = 0},
                      {.name = "num_heads"},
                      {.name = "rotary_embedding_dim", .default_value = 0}}})};
}

}  // namespace opdiff
