#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <optional>
#include <vector>

#include "container/catalog/entry.h"
#include "container/catalog/table.h"

namespace seqfs {

// Takes the next name of a directory, and may change the entry. Returns false to stop.
using EntryVisitor = absl::FunctionRef<bool(std::string_view name, Entry& entry)>;

// Names and what they stand for, as a stack of tables in which the newest row of a key counts.
// Immutable and thread-safe. Damage throws TableDamageError.
struct Catalog {
  [[nodiscard]] std::optional<Entry> Find(std::string_view directory, std::string_view name) const;
  // Visits the names after `after`, in byte order.
  void List(std::string_view directory, std::string_view after, EntryVisitor visit) const;
  // The rows that the newest `table_count` tables hold.
  [[nodiscard]] std::unique_ptr<Cursor> Rows(size_t table_count = SIZE_MAX) const;
  [[nodiscard]] std::unique_ptr<Cursor> SalvageRows() const;

  // Reads every page.
  void Verify() const;

  // The bytes in its files, and what it takes in a cache.
  [[nodiscard]] uint64_t StoredSize() const;
  [[nodiscard]] uint64_t Cost() const;

  std::vector<std::shared_ptr<Table>> tables;  // Newest first.
};

}  // namespace seqfs
