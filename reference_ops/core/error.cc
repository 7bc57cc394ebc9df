#include "reference_ops/core/error.h"

namespace opdiff {

void throw_error(fmt::string_view message, fmt::format_args args) {
  throw Error(fmt::vformat(message, args));
}

}  // namespace opdiff
