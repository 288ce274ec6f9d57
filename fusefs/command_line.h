#pragma once

#include <string>
#include <vector>

#include "fusefs/terminal/exit_code.h"

namespace seqfs {

// Parses the words after the program's name, and runs the command. Throws Error.
ExitCode RunCommandLine(std::vector<std::string> words);

}  // namespace seqfs
