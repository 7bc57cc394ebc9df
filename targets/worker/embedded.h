#pragma once

#include <map>
#include <string>
#include <string_view>

namespace opdiff {

// The adaptors, workers and TOML files below targets/, by their path from there. They are part of
// the program, so that it works wherever it is copied to.
const std::map<std::string_view, std::string_view>& embedded_files();

inline std::string embedded_text(const std::string& path) {
  return std::string(embedded_files().at(path));
}

}  // namespace opdiff
