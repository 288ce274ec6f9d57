#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "container/catalog/entry.h"
#include "container/catalog/manifest.h"
#include "container/parts/file_pool.h"

namespace seqfs {

// Values above this size are streamed, in and out.
constexpr uint64_t kLargeValue = kMiB;

// Reads the values of one part, verified as far as they can be. Thread-safe. Damage throws a
// DamageError that names the part and the offset.
class Part {
 public:
  Part(const PartInfo& info, std::string path, std::shared_ptr<FilePool> files,
       std::shared_ptr<Cache> cache);

  [[nodiscard]] const Format& format() const { return format_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::shared_ptr<OpenPart> Open() const;
  // Keeps the file open from now on, so that it can be read after it has been replaced.
  void Pin() const { Pin(Open()); }
  void Pin(std::shared_ptr<OpenPart> open) const;

  // Fills `out` from `offset` of a record's content, which is `size` bytes long.
  void Read(const Record& record, uint64_t size, uint64_t offset, std::span<char> out) const;
  // A scalar value as it is serialized.
  [[nodiscard]] std::string ReadScalar(const Record& record) const;
  // The number of records in the record's unit.
  [[nodiscard]] size_t CountInUnit(const Record& record) const;

 private:
  struct Loaded;

  [[nodiscard]] std::shared_ptr<Loaded> Load(const Record& record, uint64_t size, bool keep) const;
  [[nodiscard]] std::shared_ptr<Loaded> Decode(const File& file, Span span,
                                               uint64_t content_size) const;
  void ReadLarge(Loaded& loaded, const Record& record, uint64_t size, uint64_t offset,
                 std::span<char> out) const;
  auto NamingDamage(const Record& record, auto read) const;
  // Follows each read. Where there are no checksums, nothing else would notice another file's
  // bytes.
  void RequireSameFile(const File& file) const;

  Format format_;
  std::string path_;
  std::optional<PartInfo> unchecksummed_;  // What tells it from other files, if no checksums do.
  mutable std::atomic<uint64_t> verified_stamp_{0};
  bool has_torn_tail_;
  bool is_final_;  // It has checksums, and seqfs never adds to it.
  std::shared_ptr<FilePool> files_;
  std::shared_ptr<Cache> cache_;
  uint64_t cache_owner_ = Cache::NewOwner();
  mutable std::mutex mutex_;
  mutable std::shared_ptr<OpenPart> pinned_;  // Guarded by mutex_.
};

}  // namespace seqfs
