#pragma once

// The commands, each with what its command line says. They throw Error, or return how to exit.

#include <string>
#include <vector>

#include "container/records.h"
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

struct CompactCommand {
  std::string target;  // A mount point or a container.

  [[nodiscard]] ExitCode Run() const;
};

struct RefreshCommand {
  std::string point;

  [[nodiscard]] ExitCode Run() const;
};

struct ListCommand {
  std::string container;
  std::string path;
  bool is_long = false;
  bool is_recursive = false;
  bool shows_keys = false;
  bool as_json = false;

  [[nodiscard]] ExitCode Run() const;
};

struct CatCommand {
  std::string container;
  std::vector<std::string> paths;

  [[nodiscard]] ExitCode Run() const;
};

struct TextCommand {
  std::vector<std::string> containers;
  std::optional<uint64_t> limit;
  bool follows = false;
  PrintOptions printing;

  [[nodiscard]] ExitCode Run() const;
};

struct LoadCommand {
  std::string container;
  std::string source = "-";
  LoadRecordsOptions options;

  [[nodiscard]] ExitCode Run() const;
};

struct PackCommand {
  std::string container;
  std::vector<std::string> sources;
  CreateOptions create_options;
  bool keeps_archives = false;
  std::string zip_encoding;

  [[nodiscard]] ExitCode Run() const;
};

struct ExtractCommand {
  std::string container;
  std::string folder;
  std::vector<std::string> paths;  // Empty for all.
  bool overwrite = false;

  [[nodiscard]] ExitCode Run() const;
};

struct ConvertCommand {
  std::string container;
  std::string destination;
  CreateOptions create_options;

  [[nodiscard]] ExitCode Run() const;
};

struct InfoCommand {
  std::string container;
  bool as_json = false;

  [[nodiscard]] ExitCode Run() const;
};

struct CheckCommand {
  std::string container;
  bool repair = false;

  [[nodiscard]] ExitCode Run() const;
};

}  // namespace seqfs
