#pragma once

#include <map>

#include "fuzz/case/keys.h"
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
  void erase(std::string_view key) { values_.erase(std::string(key)); }

  friend bool operator==(const KeyValues&, const KeyValues&) = default;

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

struct Stage : KeyValues {
  Stage() = default;
  explicit Stage(std::string_view name) : op(name) {}

  std::string op;

  [[nodiscard]] std::span<const Key> keys() const { return stage_kind(op).keys; }
  // Of a recurrent stage.
  [[nodiscard]] bool batch_first() const {
    return format_of(op) == Format::kOnnx ? text("layout") == "1" : !has("time_major");
  }
  [[nodiscard]] bool is_one_step() const {
    return text("operator") == "cell" || text("operator") == "basic";
  }
  // Steps, batch and features, from the shape of its input.
  [[nodiscard]] Shape sequence_sizes(const Shape& input) const;

  friend bool operator==(const Stage&, const Stage&) = default;
};

// A case in short: a chain of stages, each of which reads the result of the one before.
struct Spec {
  std::vector<Stage> stages;
  KeyValues common;

  // The operator that the case counts for.
  [[nodiscard]] std::string family() const;
  [[nodiscard]] Format format() const { return format_of(stages.at(0).op); }
  [[nodiscard]] ElementType type() const;
  [[nodiscard]] int opset() const;
  friend bool operator==(const Spec&, const Spec&) = default;
};

}  // namespace opdiff
