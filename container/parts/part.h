#pragma once

#include <absl/container/flat_hash_set.h>

#include <atomic>
#include <condition_variable>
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

// Throws DamageError unless `chunks` has the record's checksums, if there are any. It starts at a
// chunk boundary, `offset`, and ends at one or with the content.
void VerifyContent(const Record& record, uint64_t offset, std::string_view chunks);

// Reads the values of one part, verified as far as they can be. Thread-safe. Damage throws a
// DamageError that names the part and the offset.
class Part {
 public:
  Part(const PartInfo& info, std::string path, std::shared_ptr<FilePool> files,
       std::shared_ptr<Cache> cache);
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;
  ~Part();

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

  // Reads the unit of a record whose content is `size` bytes long, and of which the bytes `wanted`
  // are asked for. The unit is kept if more of it is likely to be asked for.
  [[nodiscard]] std::shared_ptr<Loaded> Load(const Record& record, uint64_t size,
                                             Span wanted) const;
  [[nodiscard]] std::shared_ptr<Loaded> LoadAndKeep(Span span, uint64_t size, Span wanted) const;
  [[nodiscard]] std::shared_ptr<Loaded> FindLoaded(Span span) const;
  [[nodiscard]] std::shared_ptr<Loaded> Decode(Span span, uint64_t size, Span wanted) const;
  void DecodeInto(Loaded& loaded, const File& file, Span span, uint64_t size, Span wanted) const;
  [[nodiscard]] bool NoteDecoding(Span span) const;
  // `spilled` has the unit's decoded values, or is null if `loaded` reads them from the part.
  void ReadLarge(Loaded& loaded, const File* spilled, const Record& record, uint64_t size,
                 uint64_t offset, std::span<char> out) const;
  [[nodiscard]] Cache::Key CacheKey(Span unit) const { return {cache_owner_, unit.offset, 0}; }
  [[nodiscard]] DecodedUnits::Key DecodedKey(Span unit) const {
    return {cache_owner_, unit.offset};
  }
  auto NamingDamage(const Record& record, auto read) const;
  // Must follow each read: where there are no checksums, nothing else would notice that another
  // program has written over the file.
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
  mutable std::mutex mutex_;  // Guards all below.
  mutable std::shared_ptr<OpenPart> pinned_;
  mutable absl::flat_hash_set<uint64_t> loading_;  // The offsets of the units being loaded to keep.
  mutable std::condition_variable loading_ended_;
};

}  // namespace seqfs
