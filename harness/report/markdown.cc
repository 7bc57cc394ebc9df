#include "harness/report/markdown.h"

#include <cctype>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {

std::string markdown_text(std::string_view text) {
  const auto is_letter = [&](size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool emphasises = c == '_' && !(is_letter(at - 1) && is_letter(at + 1));
    if (emphasises || contains(std::string_view("\\`*[]<&#~@|$"), c)) plain += '\\';
    plain += std::iscntrl(static_cast<unsigned char>(c)) != 0 ? ' ' : c;
  }
  return plain;
}

std::string code_block(std::string text) {
  std::ranges::replace(text, '\r', '\n');
  std::string block;
  for (const std::string& line : split(text, '\n')) block += "    " + line + "\n";
  return block;
}

}  // namespace opdiff
