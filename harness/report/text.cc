#include "harness/report/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "fuzz/case/stage_kind.h"
#include "harness/report/json.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {

std::string error_json(const std::string& message) { return json_text({{"error", message}}); }

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string list_text(Strings items) {
  if (items.size() < 2) return join(items, "");
  const std::string last = items.back();
  items.pop_back();
  return join(items, ", ") + " and " + last;
}

std::string core_operators_text() {
  Strings names;
  for (const StageKind& kind : all_stage_kinds()) {
    // Each family is named after the ONNX stage that has its name.
    if (contains(core_families(), kind.name)) names.emplace_back(kind.op_type);
  }
  return list_text(std::move(names));
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  return text;
}

std::string printable_line(std::string text) { return printable(std::move(text)) + "\n"; }

std::string finding_line(std::string_view outcome, std::string_view operators,
                         std::string_view cause) {
  return printable_line(fmt::format("  {:<9} {}: {}", outcome, operators, cause));
}

std::string detail_line(std::string text) {
  return std::string(12, ' ') + printable_line(std::move(text));
}

}  // namespace opdiff
