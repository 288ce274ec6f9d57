#pragma once

// An immutable sorted table: a tree of compressed pages, each a record of a sealed file. Opening
// one reads nothing, and a lookup reads one page per level.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "container/base/cache.h"
#include "container/base/error.h"
#include "container/catalog/cursor.h"
#include "container/format/sealed_file.h"
#include "container/storage/output.h"

namespace seqfs {

// All that is needed to read a table's file.
struct TableRoot {
  uint64_t seal = 0;
  Span page{};
  uint64_t rows = 0;

  static void Fields(auto& self, auto& archive) { archive(self.seal, self.page, self.rows); }
};

class TableDamageError : public DamageError {
 public:
  using DamageError::DamageError;
};

// Thread-safe. Its cursors keep it alive.
class Table : public std::enable_shared_from_this<Table> {
 public:
  static constexpr uint64_t kOwnCacheSize = 256 * kKiB;

  struct Page;
  struct Row {
    std::shared_ptr<const Page> owner;
    std::string_view value;
  };

  // `name` is for messages.
  Table(std::shared_ptr<File> file, TableRoot root, std::string name, std::shared_ptr<Cache> cache)
      : file_(std::move(file)), root_(root), name_(std::move(name)), cache_(std::move(cache)) {}

  [[nodiscard]] const TableRoot& root() const { return root_; }
  [[nodiscard]] const File& file() const { return *file_; }

  // Has remote storage fetch the upper levels, so that a lookup takes one request.
  void WillSearch() const;
  [[nodiscard]] std::optional<Row> Find(std::string_view key) const;
  // The rows from `key` on.
  [[nodiscard]] std::unique_ptr<Cursor> From(std::string_view key) const;
  // All rows, leaving the cache alone.
  [[nodiscard]] std::unique_ptr<Cursor> All() const;
  // The rows of all pages that are still sound.
  [[nodiscard]] std::unique_ptr<Cursor> Salvage() const;

 private:
  class TreeCursor;

  // `cache` may be null.
  [[nodiscard]] std::shared_ptr<const Page> Load(Span span, Cache* cache) const;

  std::shared_ptr<File> file_;
  TableRoot root_;
  std::string name_;
  std::shared_ptr<Cache> cache_;  // For lookups; if null they use own_pages_ too.
  // Enough to go on where a listing stopped, so that a walk does not sweep the shared cache.
  mutable Cache own_pages_{kOwnCacheSize};
  uint64_t cache_owner_ = Cache::NewOwner();
};

// Writes level after level, so that all pages above the leaves lie together at the end.
class TableWriter {
 public:
  TableWriter(std::shared_ptr<WritableFile> file, bool durable);

  // Keys must not decrease.
  void Add(std::string_view key, std::string_view value);
  [[nodiscard]] uint64_t rows() const { return rows_; }
  std::shared_ptr<Table> Finish(std::string name, std::shared_ptr<Cache> cache);

 private:
  void AddRow(std::string_view key, std::string_view value);
  Span WritePage();
  void ClosePage();

  Output out_;
  std::string sealed_;
  Sealer sealer_;
  size_t level_ = 0;
  std::string page_;
  size_t page_rows_ = 0;
  std::string rows_above_;  // For the next level: one for each page of this one.
  uint64_t rows_ = 0;
  std::string compressed_;
};

}  // namespace seqfs
