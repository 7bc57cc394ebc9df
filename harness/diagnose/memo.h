#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace opdiff {

// A table of results that threads share. It forgets them all when it is full.
template <class Value>
class Memo {
 public:
  explicit Memo(size_t most) : most_(most) {}

  std::optional<Value> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = values_.find(key);
    return found == values_.end() ? std::nullopt : std::optional(found->second);
  }
  void keep(const std::string& key, Value value) {
    const std::scoped_lock lock(mutex_);
    if (values_.size() >= most_) values_.clear();
    values_.emplace(key, std::move(value));
  }

 private:
  size_t most_;
  std::mutex mutex_;
  std::map<std::string, Value> values_;
};

}  // namespace opdiff
