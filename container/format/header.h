#pragma once

#include <string>
#include <utility>
#include <vector>

#include "container/base/error.h"
#include "container/codec/codec.h"
#include "container/format/writable.h"
#include "container/options.h"

namespace seqfs {

constexpr size_t kMarkerSize = 16;
constexpr size_t kSyncEntrySize = 4 + kMarkerSize;
constexpr uint8_t kNewestVersion = 6;

using Metadata = std::vector<std::pair<std::string, std::string>>;

// A SequenceFile's header, with class names in full.
struct Header {
  uint8_t version = kNewestVersion;
  std::string key_class{kTextClass};
  std::string value_class{kBytesClass};
  Compression compression = Compression::kNone;
  std::string codec_class{};  // Empty without compression.
  Metadata metadata{};
  std::string marker{};  // Empty in version 1.
  uint64_t size = 0;

  // Empty if the name is not there.
  [[nodiscard]] std::string_view Find(std::string_view name) const;
  bool operator==(const Header&) const = default;
  static void Fields(auto& self, auto& archive) {
    archive(self.version, self.key_class, self.value_class, self.compression, self.codec_class,
            self.metadata, self.marker, self.size);
  }
};

// The file is not one that seqfs can read, though nothing suggests that it is damaged.
class UnsupportedFileError : public Error {
 public:
  // The message ends with `remedy`, if there is one.
  UnsupportedFileError(int code, const std::string& problem, std::string_view remedy = {})
      : Error(code, remedy.empty() ? problem : problem + "; " + std::string(remedy)),
        names_remedy_(!remedy.empty()) {}

  [[nodiscard]] bool names_remedy() const { return names_remedy_; }

 private:
  bool names_remedy_;
};

// The file is of some other format, which the message names where it is a known one.
class ForeignFormatError : public UnsupportedFileError {
 public:
  explicit ForeignFormatError(const std::string& problem, std::string_view remedy = {})
      : UnsupportedFileError(EINVAL, problem, remedy) {}
};

// The header is sound, and the records cannot be read.
class UnknownCodecError : public UnsupportedFileError {
 public:
  // `path` may be empty.
  explicit UnknownCodecError(Header header, const std::string& path = {})
      : UnsupportedFileError(ENOTSUP,
                             (path.empty() ? "" : path + ": ") + "the codec " + header.codec_class +
                                 " is not supported",
                             RemedyForCodec(header.codec_class)),
        header_(std::make_shared<Header>(std::move(header))) {}

  [[nodiscard]] const Header& header() const { return *header_; }

 private:
  std::shared_ptr<const Header> header_;  // Copying an exception must not fail.
};

// Throws ForeignFormatError, DamageError, or UnsupportedFileError with ENOTSUP for a SequenceFile
// of an unknown version or codec.
Header ReadHeader(const File& file);

// Always writes the newest version.
std::string EncodeHeader(const Header& header);

// The header for a new file like `model`: the newest version, with a marker of its own.
Header NewHeader(Header model);

// Whether two markers are the same but for a few damaged bytes.
bool MarkersResemble(std::string_view a, std::string_view b);

// A header with its classes looked up.
struct Format {
  explicit Format(Header from);

  [[nodiscard]] bool IsBlock() const { return header.compression == Compression::kBlock; }

  Header header;
  Writable key;
  Writable value;
  const Codec* codec;      // Null without compression.
  std::string sync_entry;  // Empty in version 1.
};

}  // namespace seqfs
