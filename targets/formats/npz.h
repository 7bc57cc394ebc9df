#pragma once

#include <string>
#include <utility>
#include <vector>

#include "targets/platform/files.h"

namespace opdiff {

// The name and the .npy bytes of each array in a file of numpy.savez or savez_compressed, in order.
std::vector<std::pair<std::string, std::string>> read_npz(const Path& path);

}  // namespace opdiff
