// libarchive decodes the members of a zip and gives their attributes. Their names come from the
// central directory, and their sizes and checksums are compared with it here.

#include <libdeflate.h>
#include <unistd.h>

#include <algorithm>

#include "container/base/bytes.h"
#include "container/base/fail.h"
#include "container/content.h"
#include "container/pack.h"
#include "container/pack/libarchive.h"
#include "container/pack/name_decoder.h"
#include "container/pack/zip_directory.h"

namespace seqfs {
namespace {

class ZipReader final : public ArchiveReader {
 public:
  ZipReader(int file, const std::string& encoding, const TaskOptions& task)
      : task_(task),
        entries_(ReadZipDirectory(file, task)),
        encoding_(encoding.empty() ? "UTF-8" : encoding) {
    if (encoding != kRawEncoding) decoder_.emplace(encoding_);
    for (ZipEntry& entry : entries_) {
      if (!entry.is_utf8) entry.name = Decode(entry.name);
      if (entry.is_from_dos && entry.name.find('/') == std::string::npos) {
        std::replace(entry.name.begin(), entry.name.end(), '\\', '/');
      }
    }
    if (entries_.empty()) return;
    archive_read_support_format_zip_seekable(zip_.get());
    // The checksums are verified here, several times as fast.
    archive_read_set_format_option(zip_.get(), "zip", "ignorecrc32", "1");
    if (lseek(file, 0, SEEK_SET) != 0 ||
        archive_read_open_fd(zip_.get(), file, 256 * kKiB) != ARCHIVE_OK) {
      FailDamaged("{}", zip_.reason());
    }
  }

  std::optional<Member> Next() override {
    // Damage may be the very reason that the last member was not wanted.
    while (has_unread_content_) Read();
    if (next_ == entries_.size()) return std::nullopt;
    entry_ = &entries_[next_++];
    size_ = crc_ = 0;
    archive_entry* header = nullptr;
    // A warning is about the name, the size or the checksum, none of which is taken from there.
    const int result = archive_read_next_header(zip_.get(), &header);
    if (result != ARCHIVE_OK && result != ARCHIVE_WARN) FailInMember(zip_.reason());
    if (archive_entry_is_encrypted(header) != 0) FailInMember("it is encrypted");
    Member member = MemberOf(header, entry_->name);
    Attributes& attributes = member.attributes;
    if (attributes.uid == 0) {  // Most zips name no owner.
      attributes.uid = geteuid();
      attributes.gid = getegid();
    }
    if (member.name.ends_with('/') && !attributes.IsDirectory()) {
      attributes.mode = S_IFDIR | (attributes.mode & ALLPERMS) | S_IXUSR | S_IXGRP | S_IXOTH;
    }
    // A zip cannot describe a device, and unzip makes a regular file of it.
    if (!attributes.IsDirectory() && !attributes.IsSymlink()) {
      attributes.mode = S_IFREG | (attributes.mode & ALLPERMS);
      attributes.size = entry_->size;
      // libarchive fails to decode an empty LZMA member.
      has_unread_content_ = entry_->size > 0;
      if (!has_unread_content_) Verify();
      return member;
    }
    // A link's content is its target. A directory may have none, since it would be dropped.
    Count(member.target);
    Verify();
    if (!entry_->is_utf8) member.target = Decode(member.target);
    return member;
  }

  std::string_view Read() override {
    if (!has_unread_content_) return {};
    const la_ssize_t count = archive_read_data(zip_.get(), piece_.data(), piece_.size());
    if (count < 0) FailInMember(zip_.reason());
    const std::string_view piece(piece_.data(), count);
    task_.FailIfCancelled();
    Count(piece);
    has_unread_content_ = !piece.empty();
    if (piece.empty() || size_ > entry_->size) Verify();
    return piece;
  }

  [[nodiscard]] uint64_t position() const override {
    return entry_ != nullptr ? archive_filter_bytes(zip_.get(), -1) : 0;
  }

 private:
  std::string Decode(const std::string& name) {
    if (!decoder_) return name;
    if (auto decoded = decoder_->Decode(name)) return std::move(*decoded);
    Fail(
        EILSEQ,
        "the name {} is not {}; give the zip's encoding with --zip-encoding, such as CP437, CP866, "
        "CP932 or GBK, or '{}' to keep the bytes",
        name, encoding_, kRawEncoding);
  }

  void Count(std::string_view content) {
    size_ += content.size();
    crc_ = libdeflate_crc32(crc_, content.data(), content.size());
  }

  void Verify() const {
    if (size_ != entry_->size) FailInMember("its content does not have its stated size");
    if (crc_ != entry_->crc) FailInMember("its content does not match its checksum");
  }

  [[noreturn]] void FailInMember(std::string_view reason) const {
    FailDamaged("{}: {}", entry_->name, reason);
  }

  const TaskOptions& task_;
  std::vector<ZipEntry> entries_;
  const std::string encoding_;
  std::optional<NameDecoder> decoder_;
  Libarchive zip_;
  size_t next_ = 0;
  std::string piece_ = std::string(kPieceSize, '\0');

  // These describe the member that is being read, as far as it has been.
  const ZipEntry* entry_ = nullptr;
  bool has_unread_content_ = false;
  uint64_t size_ = 0;
  uint32_t crc_ = 0;
};

}  // namespace

std::unique_ptr<ArchiveReader> OpenZip(int file, const std::string& encoding,
                                       const TaskOptions& task) {
  return std::make_unique<ZipReader>(file, encoding, task);
}

}  // namespace seqfs
