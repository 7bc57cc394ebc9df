#include "targets/platform/duration.h"

#include <array>
#include <ctime>
#include <map>

#include "reference_ops/core/error.h"
#include "reference_ops/core/text.h"

namespace opdiff {

Seconds parse_duration(std::string_view text) {
  static const std::map<std::string_view, double> units{{"", 1},   {"ms", 0.001}, {"s", 1},
                                                        {"m", 60}, {"min", 60},   {"h", 3600}};
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const auto unit = units.find(text.substr(number.size()));
  OPDIFF_REQUIRE(!number.empty() && unit != units.end(),
                 "a time must look like 500ms, 30s, 10m or 2h, but is '{}'", text);
  const Seconds time(parse_float(number) * unit->second);
  OPDIFF_REQUIRE(time > Seconds(0) && time <= std::chrono::years(1),
                 "a time must be above 0 and at most a year, but is '{}'", text);
  return time;
}

std::string current_time() {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &utc))};
}

}  // namespace opdiff
