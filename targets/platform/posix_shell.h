#pragma once

#include "reference_ops/core/graph.h"

// Text for a POSIX shell, on this machine or on a board.
namespace opdiff {

// Adds quotes if the shell would otherwise interpret the text.
std::string shell_word(std::string_view text);
std::string shell_words(const Strings& command);

// Makes a new folder `$d` below `parent`, or below the usual temporary folder if that is empty, and
// enters it. Once the shell or its parent has gone, the folder is deleted and the shell's process
// group is killed.
std::string temporary_folder_script(const std::string& parent);

// Turns the shell's `$?` into an ending such as "SIGABRT".
std::string ending_of_shell_status(int64_t status);

}  // namespace opdiff
