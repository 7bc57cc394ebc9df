#pragma once

#include "harness/findings/finding.h"

namespace opdiff {

// The finding's headline and conditions in one line: "input_forget is ignored when hidden > 4",
// followed by `remark`. For a campaign's finding it has at most 100 characters, apart from the
// backend's reason for a refusal.
std::string cause_line(const Finding& finding, const std::string& remark = "");

// The other ways in which the finding's cause has shown, such as "SIGABRT at unload".
Strings other_symptoms(const Finding& finding);

}  // namespace opdiff
