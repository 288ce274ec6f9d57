#pragma once

// The SequenceFiles that seqfs keeps for itself: journal, catalog and manifest. Each record is
// numbered, and sealed with a checksum that covers the file's id and the record's offset, so that
// neither damage nor a stale or embedded copy can pass for it. See docs/format.md.

#include <memory>
#include <optional>
#include <string>

#include "container/storage/input.h"

namespace seqfs {

constexpr uint64_t kFormatVersion = 2;

// Turns bodies into the bytes to append. A copy remembers a position to go back to.
class Sealer {
 public:
  // For a new file. Appends its header to `out`.
  Sealer(std::string_view kind, std::string& out);
  // For a file of `size` bytes that holds `count` records. A file keeps the version it began with.
  Sealer(uint64_t id, uint64_t size, uint64_t count, uint64_t version = kFormatVersion)
      : id_(id), size_(size), count_(count), version_(version) {}

  // Appends a record whose body is `head` then `tail`. Returns its place in the file.
  Span Seal(std::string_view head, std::string_view tail, std::string& out);

  [[nodiscard]] uint64_t id() const { return id_; }
  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] uint64_t count() const { return count_; }

 private:
  uint64_t id_;
  uint64_t size_;
  uint64_t count_ = 0;
  uint64_t version_ = kFormatVersion;
};

// Reads one record into `buffer` and returns its body. Throws DamageError.
std::string_view ReadSealed(const File& file, uint64_t id, Span record, std::string& buffer);

// Reads all sound records in order, passing over damage. The file outlives the scanner.
class SealedScanner {
 public:
  struct Record {
    Span span;
    uint64_t number;
    std::string_view body;  // Until the next call.
  };

  // `name` is for the error that refuses a newer format version.
  SealedScanner(const File& file, std::string_view name);

  std::optional<Record> Next();
  // Both are known after the first record.
  [[nodiscard]] uint64_t id() const { return id_.value_or(0); }
  [[nodiscard]] uint64_t version() const { return version_; }

 private:
  const File& file_;
  std::string name_;
  Input in_;
  std::optional<uint64_t> id_;
  uint64_t version_ = 0;
};

// A small file that holds `body` twice, so that it outlives damage to one copy.
std::string SealDocument(std::string_view kind, std::string_view body);

struct Document {
  std::string body;
  uint64_t version;
  bool is_whole;  // Both copies are sound.
};

// Throws DamageError if no copy is left.
Document ReadDocument(const File& file, std::string_view name);

}  // namespace seqfs
