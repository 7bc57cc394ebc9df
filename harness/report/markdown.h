#pragma once

#include <string>

// Escaping, so that text from models and backends is never read as markup.
namespace opdiff {

// On one line, and safe in a table too.
std::string markdown_text(std::string_view text);
// Indented, as nothing in such a block can end it or be taken for markup.
std::string code_block(std::string text);

}  // namespace opdiff
