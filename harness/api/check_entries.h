#pragma once

#include "harness/api/model_session.h"

namespace opdiff::api {

// Checks every graph of the session's model, and adds up the results.
ModelCheck check_entries(ModelSession& session, const TargetSession& target_session,
                         bool measures_segments);

// The first of the backend's own options with which the model has no problem, if there is one.
std::string cure_for(const ModelCheck& model_check, ModelSession& session);

}  // namespace opdiff::api
