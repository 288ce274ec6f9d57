#include "container/catalog/catalog.h"

namespace seqfs {

std::optional<Entry> Catalog::Find(std::string_view directory, std::string_view name) const {
  const std::string key = RowKey(directory, name);
  for (const auto& table : tables) {
    if (const auto row = table->Find(key)) {
      if (row->value.empty()) break;
      return Unpack<Entry>(row->value);
    }
  }
  return std::nullopt;
}

void Catalog::List(std::string_view directory, std::string_view after, EntryVisitor visit) const {
  const std::string prefix = RowKey(directory, {});
  const std::string first = RowKey(directory, after) + '\0';
  Cursors sources;
  for (const auto& table : tables) sources.push_back(table->From(first));
  // Removals are passed over here, where the end of the directory stops the search.
  const auto rows = Overlay(std::move(sources), Removals::kKeep);
  Entry entry;
  while (rows->Next() && rows->key().starts_with(prefix)) {
    if (rows->value().empty()) continue;
    Unpacker{rows->value()}(entry);
    if (!visit(rows->key().substr(prefix.size()), entry)) return;
  }
}

std::unique_ptr<Cursor> Catalog::Rows(size_t table_count) const {
  Cursors sources;
  for (size_t i = 0; i < std::min(table_count, tables.size()); ++i) {
    sources.push_back(tables[i]->All());
  }
  return Overlay(std::move(sources), Removals::kDrop);
}

std::unique_ptr<Cursor> Catalog::SalvageRows() const {
  Cursors sources;
  for (const auto& table : tables) sources.push_back(table->Salvage());
  return Overlay(std::move(sources), Removals::kDrop);
}

void Catalog::Verify() const {
  for (const auto& table : tables) {
    for (const auto rows = table->All(); rows->Next();) {
    }
  }
}

uint64_t Catalog::StoredSize() const {
  uint64_t size = 0;
  for (const auto& table : tables) size += table->file().Size();
  return size;
}

uint64_t Catalog::Cost() const {
  uint64_t cost = kKiB;
  for (const auto& table : tables) {
    const uint64_t size = table->file().Size();
    cost += size + std::min(8 * size, Table::kOwnCacheSize);  // Its pages, decoded.
  }
  return cost;
}

}  // namespace seqfs
