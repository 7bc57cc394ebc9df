#include "harness/cli/command_line.h"

int main(int argc, char** argv) { return opdiff::run_command_line(argc, argv); }
