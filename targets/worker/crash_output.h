#pragma once

#include <string>

namespace opdiff {

// The last output of a worker that crashed, with its stacks made readable. Frames lose their
// folders and addresses, which differ between machines and runs. Those of the worker are left out.
std::string crash_output(const std::string& output);

}  // namespace opdiff
