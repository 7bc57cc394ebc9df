#pragma once

#include "targets/case.h"
#include "targets/worker/message.h"

namespace opdiff {

// The request to load a case in a native worker, without the model's file. Its text lists the
// graph, as include/opdiff/worker.h reads it, and its tensors are the constants.
Message native_load_request(const Case& test);

}  // namespace opdiff
