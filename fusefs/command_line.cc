#include "fusefs/command_line.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>

#include "container/base/error.h"
#include "container/base/observer.h"
#include "container/codec_names.h"
#include "container/location.h"
#include "container/pack.h"
#include "fusefs/commands/commands.h"
#include "fusefs/terminal/interruption.h"
#include "fusefs/terminal/output.h"
#include "fusefs/terminal/sizes.h"

namespace seqfs {
namespace {

// CLI11 takes "[a,b]" for a list and gives meanings to a few other words, but any of them can be a
// key or a file's name. A NUL at the end, which no real argument has, hides them from it.
void Shield(std::string& word) {
  if (word.starts_with('[') || word == "{}" || word == "%%" || word == "++") word.push_back('\0');
}

std::string Unshield(std::string word) {
  if (word.ends_with('\0')) word.pop_back();
  return word;
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "seqfs " SEQFS_VERSION);
    app_.require_subcommand(1);
    app_.footer("'seqfs COMMAND --help' shows a command's options; 'man seqfs' has the rest.");
    AddMount();
    AddUnmount();
    AddCommit();
    AddCompact();
    AddRefresh();
    AddList();
    AddCat();
    AddText();
    AddLoad();
    AddPack();
    AddExtract();
    AddConvert();
    AddInfo();
    AddCheck();
    for (CLI::App* command : app_.get_subcommands({})) {
      // Without a filter, GCC 16 warns of a bad delete in CLI11 that cannot happen.
      for (CLI::Option* option : command->get_options([](CLI::Option*) { return true; })) {
        option->transform(Unshield);
      }
    }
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
    std::vector<std::pair<std::string, std::string>> censored;
    for (const std::string& word : words) {
      if (IsUrl(word)) censored.emplace_back(word, WithoutSecrets(word));
    }
    std::for_each(words.begin(), words.end(), Shield);
    std::reverse(words.begin(), words.end());
    try {
      app_.parse(words);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return ExitCode::kSuccess;
    } catch (const std::runtime_error& error) {
      Log(fmt::format("{}; see 'seqfs {}'", absl::StrReplaceAll(error.what(), censored), help));
      return ExitCode::kUsage;
    }
    const ExitCode code = run_();
    FlushOutput();
    return code;
  }

 private:
  CLI::App& Add(const std::string& name, const std::string& summary, const std::string& examples,
                const auto& command) {
    CLI::App& added = *app_.add_subcommand(name, summary);
    added.footer("Examples:\n" + examples);
    added.callback([this, &command] { run_ = [&command] { return command.Run(); }; });
    return added;
  }

  static void AddContainer(CLI::App& command, std::string& container) {
    command
        .add_option("CONTAINER", container,
                    "A SequenceFile, a MapFile or a folder of them;\n"
                    "a path, or a webhdfs, s3 or https URL")
        ->required();
  }

  static std::vector<CLI::Option*> AddCreateOptions(CLI::App& command, CreateOptions& options,
                                                    bool shows_defaults = true,
                                                    const char* usual_mode = "record") {
    const auto help = [&](const std::string& text, const char* fallback) {
      return shows_defaults ? fmt::format("{}; {} by default", text, fallback) : text;
    };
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
                                                  help("none, record or block", usual_mode))
                ->type_name("MODE"),
            command
                .add_option_function<std::string>(
                    "--codec", take_codec, help("snappy, lz4, zlib, gzip, bzip2 or zstd", "snappy"))
                ->type_name("NAME"),
            command
                .add_option_function<std::string>("--part-size", take_size,
                                                  help("Where a folder's parts end", "256MiB"))
                ->type_name("SIZE")};
  }

  void AddMount() {
    auto& command = Add("mount", "Show a container as a directory",
                        "  seqfs mount --create photos mnt\n"
                        "  seqfs mount s3://bucket/photos mnt\n"
                        "  seqfs mount job-output mnt -o ro,allow_other",
                        mount_);
    AddContainer(command, mount_.container);
    command.add_option("MOUNTPOINT", mount_.point, "Made if it is missing")->required();
    auto* create =
        command.add_flag("--create", mount_.create,
                         "Make the container if it is missing: NAME.seq is a SequenceFile,\n"
                         "NAME.map a MapFile, any other name a folder of parts");
    for (auto* option : AddCreateOptions(command, mount_.create_options)) option->needs(create);
    command.add_flag("-f,--foreground", mount_.foreground, "Stay in the terminal, and log to it");
    command
        .add_option("-o", mount_.option_lists,
                    "ro, allow_other, allow_root, auto_unmount, uid=USER,\n"
                    "gid=GROUP, umask=OCTAL, cache_size=SIZE,\n"
                    "refresh=SECONDS (read-only), and those of\n"
                    "mount(8), such as noexec, nosymfollow and remount")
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

  void AddCompact() {
    auto& command = Add("compact", "Merge the small parts of a folder",
                        "  seqfs compact photos\n  seqfs compact mnt", compact_);
    command.add_option("TARGET", compact_.target, "A mount point or a container")->required();
  }

  void AddRefresh() {
    auto& command = Add("refresh", "Move a mount to the newest commit and the newest records",
                        "  seqfs refresh mnt", refresh_);
    command.add_option("MOUNTPOINT", refresh_.point, "Where it is mounted")->required();
  }

  void AddList() {
    auto& command = Add("ls", "List the files in a container",
                        "  seqfs ls photos 2024 -l\n  seqfs ls job-output -R --keys", list_);
    AddContainer(command, list_.container);
    command.add_option("PATH", list_.path, "A directory or a file in it");
    command.add_flag("-l,--long", list_.is_long, "Show mode, links, owner, size and time");
    command.add_flag("-R,--recursive", list_.is_recursive, "List all below, with whole paths");
    command.add_flag("--keys", list_.shows_keys, "Show each name's key after a tab");
    command.add_flag("--json", list_.as_json, "Print an array with an object for each name");
  }

  void AddCat() {
    auto& command = Add("cat", "Write files of a container to standard output",
                        "  seqfs cat photos 2024/beach.jpg > beach.jpg", cat_);
    AddContainer(command, cat_.container);
    command.add_option("PATH", cat_.paths, "Keys, or files in it")->required();
  }

  static void AddStyleOptions(CLI::App& command, RecordStyle& style,
                              const std::string& values_help) {
    auto* json = command.add_flag_callback(
        "--json", [&style] { style = RecordStyle::kJson; },
        "JSON Lines, with the members key and value; no byte is lost");
    command.add_flag_callback(
               "--values", [&style] { style = RecordStyle::kValues; }, values_help)
        ->excludes(json);
  }

  // `check` throws if the argument is wrong.
  static void AddClassOption(CLI::App& command, const std::string& name, std::string& target,
                             const std::string& help, auto check) {
    const auto take = [&target, check](const std::string& typed) {
      check(typed);
      target = typed;
    };
    command.add_option_function<std::string>(name, take, help)->type_name("CLASS");
  }

  void AddText() {
    auto& command = Add("text", "Print records in stored order, as 'hadoop fs -text' does",
                        "  seqfs text job-output --limit 10\n"
                        "  seqfs text /warehouse/visits --values | grep error\n"
                        "  seqfs text s3://logs/today --json --follow",
                        text_);
    command
        .add_option("CONTAINER", text_.containers,
                    "A SequenceFile, a MapFile, a folder of them or a\n"
                    "partitioned table; a path, or a webhdfs, s3 or https URL")
        ->required();
    PrintOptions& printing = text_.printing;
    AddStyleOptions(command, printing.style, "Only each value's content, and a newline");
    const auto take_limit = [this](const std::string& typed) {
      if (!absl::SimpleAtoi(typed, &text_.limit.emplace()))
        throw Error(EINVAL, "--limit takes a number of records");
    };
    command
        .add_option_function<std::string>("-n,--limit", take_limit, "Stop after this many records")
        ->type_name("N");
    command.add_flag("-f,--follow", text_.follows, "Go on as parts grow and appear");
    AddClassOption(command, "--key-class", printing.key_type, "Decode keys as this class",
                   CheckType);
    AddClassOption(command, "--value-class", printing.value_type,
                   "The same for values, as in ArrayWritable:Text", CheckType);
    const auto take_types = [&printing](const std::vector<std::string>& pairs) {
      for (const std::string& pair : pairs) {
        const size_t sign = pair.find('=');
        if (sign == std::string::npos)
          throw Error(EINVAL,
                      "--class takes NAME=CLASS, as in com.example.Tags=ArrayWritable:Text");
        CheckType(printing.types[pair.substr(0, sign)] = pair.substr(sign + 1));
      }
    };
    command
        .add_option_function<std::vector<std::string>>("--class", take_types,
                                                       "The same for a class wherever it occurs")
        ->type_name("NAME=CLASS")
        ->allow_extra_args(false);
  }

  void AddLoad() {
    auto& command =
        Add("load", "Make a container from lines, or append them to one",
            "  seqfs load numbers.seq numbers.tsv --key-class IntWritable\n"
            "  seqfs load /warehouse/visits rows.txt --values --key-class BytesWritable\n"
            "  seqfs text events --json | seqfs load events.map --json",
            load_);
    command
        .add_option("CONTAINER", load_.container,
                    "Made if it is missing: NAME.seq is a SequenceFile,\n"
                    "NAME.map a MapFile, any other name a folder of parts")
        ->required();
    command.add_option("FILE", load_.source,
                       "Lines of a key, a tab and a value; by default\nstandard input");
    LoadRecordsOptions& options = load_.options;
    AddStyleOptions(command, options.style, "Each line is a value, and gets an empty key");
    AddClassOption(command, "--key-class", options.key_class,
                   "Such as IntWritable; Text by default", FullClassName);
    AddClassOption(command, "--value-class", options.value_class, "The same for values",
                   FullClassName);
    AddCreateOptions(command, options.create, true, "block");
  }

  void AddPack() {
    auto& command = Add("pack", "Make a container from files, or add them to one",
                        "  seqfs pack photos ~/Pictures\n"
                        "  seqfs pack logs.seq logs.tar.gz --compress block --codec zlib\n"
                        "  tar -c src | seqfs pack code.map -",
                        pack_);
    command
        .add_option("CONTAINER", pack_.container,
                    "Made if it is missing: NAME.seq is a SequenceFile,\n"
                    "NAME.map a MapFile, any other name a folder of parts")
        ->required();
    command
        .add_option("SOURCE", pack_.sources,
                    "A folder (its contents), a file, a tar, zip or HAR archive,\n"
                    "or - for a tar on standard input")
        ->required();
    AddCreateOptions(command, pack_.create_options);
    command.add_flag("--keep-archives", pack_.keeps_archives, "Store a tar or zip as one file");
    const auto take_encoding = [this](const std::string& name) {
      CheckZipEncoding(name);
      pack_.zip_encoding = name;
    };
    command
        .add_option_function<std::string>(
            "--zip-encoding", take_encoding,
            "Of the names that a zip does not mark as UTF-8, such as\n"
            "CP437 or GBK; 'raw' keeps their bytes")
        ->type_name("NAME");
  }

  void AddExtract() {
    auto& command = Add("extract", "Copy files out of a container",
                        "  seqfs extract photos out\n"
                        "  seqfs extract photos out 2024 notes.txt --overwrite",
                        extract_);
    AddContainer(command, extract_.container);
    command.add_option("FOLDER", extract_.folder, "Made if it is missing")->required();
    command.add_option("PATH", extract_.paths, "Only these files and directories");
    command.add_flag("--overwrite", extract_.overwrite, "Replace files that are there");
  }

  void AddConvert() {
    auto& command = Add("convert", "Make a sorted copy in another shape, codec or part size",
                        "  seqfs convert events.seq events.map\n"
                        "  seqfs convert job-output smaller --compress block --codec zlib",
                        convert_);
    AddContainer(command, convert_.container);
    command
        .add_option("NEW", convert_.destination,
                    "NAME.seq, NAME.map, or any other name for a folder of parts;\n"
                    "it keeps the settings that are not given")
        ->required();
    AddCreateOptions(command, convert_.create_options, false);
  }

  void AddInfo() {
    auto& command = Add("info", "Describe a container, and say which path to give to Spark",
                        "  seqfs info photos\n  seqfs info photos --json", info_);
    AddContainer(command, info_.container);
    command.add_flag("--json", info_.as_json, "Print one object, which also lists the parts");
  }

  void AddCheck() {
    auto& command = Add("check", "Verify every byte, and name what is damaged",
                        "  seqfs check photos\n  seqfs check photos --repair", check_);
    AddContainer(command, check_.container);
    command.add_flag("--repair", check_.repair,
                     "Save all that can be saved, and keep the originals");
  }

  CLI::App app_{"Mounts Hadoop SequenceFiles and MapFiles as directories.", "seqfs"};
  std::function<ExitCode()> run_;
  MountCommand mount_;
  UnmountCommand unmount_;
  CommitCommand commit_;
  CompactCommand compact_;
  RefreshCommand refresh_;
  ListCommand list_;
  CatCommand cat_;
  TextCommand text_;
  LoadCommand load_;
  PackCommand pack_;
  ExtractCommand extract_;
  ConvertCommand convert_;
  InfoCommand info_;
  CheckCommand check_;
};

}  // namespace

ExitCode RunCommandLine(std::vector<std::string> words) {
  const absl::Cleanup at_end = [] { DieIfInterrupted(); };
  return CommandLine().Run(std::move(words));
}

}  // namespace seqfs
