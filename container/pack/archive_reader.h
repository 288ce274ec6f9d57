#pragma once

// Reading the members of an archive, and proving that they are whole.

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "container/base/attributes.h"
#include "container/base/task.h"

namespace seqfs {

struct Member {
  std::string name;  // As the archive spells it.
  Attributes attributes{};
  std::string target{};                    // Of a symbolic link.
  std::optional<std::string> same_file{};  // Of a hard link: the name of an earlier member.
};

// Damage may show only long after the bytes that it has changed, at the latest in the Next that
// finds the end. So after an Error, nothing that has been read can be trusted. A reader is for
// one thread, and the TaskOptions that can cancel it have to outlive it.
class ArchiveReader {
 public:
  virtual ~ArchiveReader() = default;

  // Verifies what is left of the last member. Empty at the end of the archive.
  virtual std::optional<Member> Next() = 0;
  // The next piece of that member, which lasts until the next call. The pieces add up to its size,
  // and an empty one follows them.
  virtual std::string_view Read() = 0;
  // How far into its file the reader has come.
  [[nodiscard]] virtual uint64_t position() const = 0;
};

// Reads one tar or several in a row, compressed or not, from where `file` stands. It may be a pipe.
std::unique_ptr<ArchiveReader> OpenTar(int file, const TaskOptions& task);

// `encoding` is that of the names that the zip does not mark as UTF-8, as iconv calls it. If it is
// empty, they have to be UTF-8 all the same.
std::unique_ptr<ArchiveReader> OpenZip(int file, const std::string& encoding,
                                       const TaskOptions& task);

// Reads a Hadoop archive, which is a folder.
std::unique_ptr<ArchiveReader> OpenHar(const std::string& folder, const TaskOptions& task);

}  // namespace seqfs
