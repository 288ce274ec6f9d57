#pragma once

// The commands, each with what its command line says. They throw Error, or return how to exit.

#include <string>
#include <vector>

#include "container/options.h"
#include "fusefs/terminal/exit_code.h"

namespace seqfs {

struct MountCommand {
  std::string container;
  std::string point;
  bool create = false;
  CreateOptions create_options;
  bool foreground = false;
  std::vector<std::string> option_lists;

  [[nodiscard]] ExitCode Run() const;
};

struct UnmountCommand {
  std::string point;
  bool discard = false;

  [[nodiscard]] ExitCode Run() const;
};

struct CommitCommand {
  std::string target;  // A mount point or a container.

  [[nodiscard]] ExitCode Run() const;
};

struct CheckCommand {
  std::string container;
  bool repair = false;

  [[nodiscard]] ExitCode Run() const;
};

}  // namespace seqfs
