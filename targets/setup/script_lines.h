#pragma once

#include "targets/setup/target_name.h"

namespace opdiff {

// How a short Python script uses a backend: the table [script] of its backend.toml, filled in.
// docs/writing-a-backend.md describes that table.
struct ScriptLines {
  Strings imports;
  Strings load;  // these load the bytes in `model`
  Strings run;   // the body of a function from the dict `inputs` to the list of outputs
};

// Throws an Error that says why, if no script can show this outcome of this case.
ScriptLines script_lines(const TargetName& target, const Case& test, std::string_view outcome);

// A Python string literal on one line.
std::string python_string(const std::string& text);

}  // namespace opdiff
