#pragma once

#include <map>

#include "fuzz/case/stage_kind.h"
#include "reference_ops/core/graph.h"
#include "reference_ops/core/text.h"

namespace opdiff {

// Keys with their values, which are held as a case line prints them.
class KeyValues {
 public:
  [[nodiscard]] bool has(std::string_view key) const { return values_.contains(key); }
  [[nodiscard]] std::string text(std::string_view key, std::string_view otherwise = "") const;
  [[nodiscard]] int64_t integer(std::string_view key, int64_t otherwise = 1) const;
  [[nodiscard]] float real(std::string_view key, float otherwise) const;
  // Each is empty if the key is absent.
  [[nodiscard]] Ints ints(std::string_view key) const;
  [[nodiscard]] Floats floats(std::string_view key) const;
  [[nodiscard]] Strings words(std::string_view key) const { return split(text(key), ','); }

  template <class Value>
  void set(std::string_view key, const Value& value) {
    values_.insert_or_assign(std::string(key), fmt::format("{}", value));
  }
  template <class Value>
  void set(std::string_view key, const std::vector<Value>& values) {
    set(key, join(values, ","));
  }
  void set_flag(std::string_view key, bool is_set) {
    if (is_set) set(key, 1);
  }
  void erase(std::string_view key) { values_.erase(std::string(key)); }

  friend bool operator==(const KeyValues&, const KeyValues&) = default;

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

// One operator of a case line with its keys. It may stand for several nodes.
struct Stage : KeyValues {
  Stage() = default;
  explicit Stage(std::string_view name) : op(name) {}

  std::string op;

  [[nodiscard]] const StageKind& kind() const { return stage_kind(op); }
  [[nodiscard]] std::span<const Key> keys() const { return kind().keys; }
  [[nodiscard]] bool reads_sequence() const { return kind().sequence_form != nullptr; }
  // These three are for a stage that reads a sequence.
  [[nodiscard]] bool batch_first() const { return kind().sequence_form(*this).batch_first; }
  [[nodiscard]] bool is_one_step() const { return kind().sequence_form(*this).is_one_step; }
  // Steps, batch and features, from the shape of its input.
  [[nodiscard]] Shape sequence_sizes(const Shape& input) const;

  friend bool operator==(const Stage&, const Stage&) = default;
};

// A case in short: a chain of stages, each of which reads the result of the one before.
struct Spec {
  std::vector<Stage> stages;
  KeyValues common;

  // The family of operators that the case counts for.
  [[nodiscard]] std::string family() const;
  [[nodiscard]] Format format() const { return format_of(stages.at(0).op); }
  [[nodiscard]] bool has_sequence() const;
  [[nodiscard]] ElementType type() const;
  [[nodiscard]] int opset() const;
  friend bool operator==(const Spec&, const Spec&) = default;
};

}  // namespace opdiff
