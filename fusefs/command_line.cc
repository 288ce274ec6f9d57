#include "fusefs/command_line.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>

#include "container/base/error.h"
#include "container/base/observer.h"
#include "container/codec/codec.h"
#include "fusefs/commands/commands.h"
#include "fusefs/terminal/sizes.h"

namespace seqfs {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "seqfs " SEQFS_VERSION);
    app_.require_subcommand(1);
    app_.footer("'seqfs COMMAND --help' shows a command's options; 'man seqfs' has the rest.");
    AddMount();
    AddUnmount();
    AddCommit();
    AddCheck();
  }

  ExitCode Run(std::vector<std::string> words) {
    if (words.empty()) words.emplace_back("--help");
    const auto is_named = [&](const CLI::App* command) { return command->check_name(words[0]); };
    if (!words[0].starts_with('-') && app_.get_subcommands(is_named).empty()) {
      // "seqfs CONTAINER MOUNTPOINT" is how fstab calls us, but a mistyped command is no container.
      std::error_code ignored;
      if (words[0].find('/') == std::string::npos && !std::filesystem::exists(words[0], ignored)) {
        Log(fmt::format("{}: no such command or container; 'seqfs --help' lists the commands",
                        words[0]));
        return ExitCode::kUsage;
      }
      words.insert(words.begin(), "mount");
    }
    const std::string help = words[0].starts_with('-') ? "--help" : words[0] + " --help";
    std::reverse(words.begin(), words.end());
    try {
      app_.parse(words);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return ExitCode::kSuccess;
    } catch (const std::runtime_error& error) {
      Log(fmt::format("{}; see 'seqfs {}'", error.what(), help));
      return ExitCode::kUsage;
    }
    return run_();
  }

 private:
  CLI::App& Add(const std::string& name, const std::string& summary, const std::string& examples,
                const auto& command) {
    CLI::App& added = *app_.add_subcommand(name, summary);
    added.footer("Examples:\n" + examples);
    added.callback([this, &command] { run_ = [&command] { return command.Run(); }; });
    return added;
  }

  static std::vector<CLI::Option*> AddCreateOptions(CLI::App& command, CreateOptions& options) {
    const auto take_compression = [&options](const std::string& typed) {
      const std::string mode = CLI::detail::to_lower(typed);
      if (mode != "none" && mode != "record" && mode != "block") {
        throw Error(EINVAL, "--compress takes none, record or block");
      }
      options.compression = mode == "none"     ? Compression::kNone
                            : mode == "record" ? Compression::kRecord
                                               : Compression::kBlock;
    };
    const auto take_codec = [&options](const std::string& name) {
      options.codec = CodecClassOf(name);
    };
    const auto take_size = [&options](const std::string& size) {
      options.part_size = ParseSize(size);
    };
    return {command
                .add_option_function<std::string>("--compress", take_compression,
                                                  "none, record (the default) or block")
                ->type_name("MODE"),
            command
                .add_option_function<std::string>(
                    "--codec", take_codec, "snappy (the default), lz4, zlib, gzip, bzip2 or zstd")
                ->type_name("NAME"),
            command
                .add_option_function<std::string>("--part-size", take_size,
                                                  "Where a folder's parts end; 1GiB by default")
                ->type_name("SIZE")};
  }

  void AddMount() {
    auto& command = Add("mount", "Show a container as a directory",
                        "  seqfs mount --create photos mnt\n"
                        "  seqfs mount job-output mnt -o ro,allow_other",
                        mount_);
    command
        .add_option("CONTAINER", mount_.container, "A SequenceFile, a MapFile or a folder of them")
        ->required();
    command.add_option("MOUNTPOINT", mount_.point, "Made if it is missing")->required();
    auto* create =
        command.add_flag("--create", mount_.create,
                         "Make the container if it is missing: NAME.seq is a SequenceFile,\n"
                         "NAME.map a MapFile, any other name a folder of parts");
    for (auto* option : AddCreateOptions(command, mount_.create_options)) option->needs(create);
    command.add_flag("-f,--foreground", mount_.foreground, "Stay in the terminal, and log to it");
    command
        .add_option("-o", mount_.option_lists,
                    "ro, allow_other, allow_root, auto_unmount, noexec,\n"
                    "uid=USER, gid=GROUP, umask=OCTAL, cache_size=SIZE")
        ->type_name("OPTION,")
        ->allow_extra_args(false);
  }

  void AddUnmount() {
    auto& command = Add("unmount", "End a mount, and wait until Hadoop can read all of it",
                        "  seqfs unmount mnt\n  seqfs unmount mnt --discard", unmount_);
    command.alias("umount");
    command.add_option("MOUNTPOINT", unmount_.point)->required();
    command.add_flag("--discard", unmount_.discard, "Drop the changes that are not committed");
  }

  void AddCommit() {
    auto& command = Add("commit", "Let Hadoop see the changes so far",
                        "  seqfs commit mnt\n  seqfs commit photos", commit_);
    command.add_option("TARGET", commit_.target, "A mount point or a container")->required();
  }

  void AddCheck() {
    auto& command = Add("check", "Verify every byte, and name what is damaged",
                        "  seqfs check photos\n  seqfs check photos --repair", check_);
    command.add_option("CONTAINER", check_.container)->required();
    command.add_flag("--repair", check_.repair,
                     "Save all that can be saved, and keep the originals");
  }

  CLI::App app_{"Mounts Hadoop SequenceFiles and MapFiles as directories.", "seqfs"};
  std::function<ExitCode()> run_;
  MountCommand mount_;
  UnmountCommand unmount_;
  CommitCommand commit_;
  CheckCommand check_;
};

}  // namespace

ExitCode RunCommandLine(std::vector<std::string> words) {
  return CommandLine().Run(std::move(words));
}

}  // namespace seqfs
