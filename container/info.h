#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "container/container.h"

namespace seqfs {

// Class names and metadata are untrusted bytes.
struct ContainerInfo {
  struct Part {
    std::string path;
    bool is_map_file = false;
    uint64_t records = 0;
    uint64_t stored_size = 0;  // Without an index.
    std::string key_class{};
    std::string value_class{};
  };

  // The parts that have one pair of classes, which one job can read.
  struct Group {
    std::string key_class;
    std::string value_class;
    size_t parts = 0;
    std::string input_path{};
  };

  Shape shape = Shape::kFolder;
  std::string key_class{};
  std::string value_class{};
  Compression compression = Compression::kNone;
  std::string codec{};  // As users type it; empty without compression.
  std::vector<std::pair<std::string, std::string>> metadata{};
  std::vector<Part> parts{};  // Those that Hadoop sees.
  uint64_t files = 0;         // Names of regular files, uncommitted ones included.
  uint64_t directories = 0;
  uint64_t raw_size = 0;     // Of `files`.
  uint64_t stored_size = 0;  // Of `parts`.
  bool has_uncommitted_changes = false;
  std::string why_not_writable{};  // By what it holds, not by permissions. Empty if it is.
  std::string input_path{};        // To give to Hadoop or Spark.
  // Several if the parts differ in their classes. `key_class`, `value_class` and `input_path` are
  // then those of the first.
  std::vector<Group> groups{};
  size_t parts_worth_compacting = 0;  // As CountPartsWorthCompacting gives it.
  // What repairs and commits have set aside, and seqfs never removes. Empty if there is nothing.
  std::string kept_path{};
  uint64_t kept_size = 0;
  bool may_lack_files = false;  // As Container::MayLackFiles.
  // Unless it is empty, only the classes, the compression and the metadata are filled in, from the
  // header of the first part that cannot be read.
  std::string why_not_readable{};
};

// Reads all names, and no content.
ContainerInfo Describe(Container& container);
// The same for a path or a URL, even if its codec is one with which it cannot be opened.
ContainerInfo Describe(const std::string& container);

// The key that the name has, or will have once it is committed: the bytes of a string, a number in
// decimal, and any other class in hex. Empty for a name without a record. `path` is normal.
std::optional<std::string> KeyBehind(Container& container, std::string_view path,
                                     const Attributes& attributes);

}  // namespace seqfs
