#include "golden/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "reference_ops/interpreter/evaluator.h"

namespace opdiff {
namespace {

class Digest {
 public:
  Digest() { XXH64_reset(&state_, 0); }

  void add_bytes(std::string_view bytes) { XXH64_update(&state_, bytes.data(), bytes.size()); }
  void add(const Tensor& tensor) {
    add_bytes(tensor.describe());
    add_bytes(tensor.bytes());
  }
  void add(const NamedTensors& tensors) {
    for (const auto& named : tensors) add(named.second);
  }
  [[nodiscard]] std::string text() const { return fmt::format("{:016x}", XXH64_digest(&state_)); }

 private:
  XXH64_state_t state_{};
};

std::string digest_of_outputs(const std::vector<Tensors>& calls) {
  Digest digest;
  for (const Tensors& outputs : calls) {
    for (const Tensor& output : outputs) digest.add(output);
  }
  return digest.text();
}

}  // namespace

// The digests cover tensors, and not the model file, whose bytes depend on the releases of protobuf
// and FlatBuffers.
Digests digests_of(const BuiltCase& built) {
  Digest inputs;
  inputs.add_bytes(built.test.model_bytes);
  if (built.test.model_bytes.empty()) inputs.add(built.test.graph.constants);
  for (const NamedTensors& call : built.test.calls) inputs.add(call);
  return {{"inputs", inputs.text()}, {"outputs", digest_of_outputs(built.expected)}};
}

int64_t digest_of_line(std::string_view line) {
  return static_cast<int64_t>(XXH64(line.data(), line.size(), 0));
}

Digests all_digests_of(const BuiltCase& built) {
  Digests digests = digests_of(built);
  if (!follows_profile(built.test.graph)) return digests;
  for (const Profile profile : kProfiles) {
    const std::optional<std::vector<Tensors>> outputs =
        evaluate_if_able(built.test.graph, built.test.calls, profile);
    if (outputs) digests.emplace(name_of(profile), digest_of_outputs(*outputs));
  }
  return digests;
}

}  // namespace opdiff
