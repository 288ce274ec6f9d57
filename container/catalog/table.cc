#include "container/catalog/table.h"

#include <lz4.h>

#include <algorithm>

#include "container/base/fail.h"
#include "container/storage/archive.h"

namespace seqfs {
namespace {

constexpr size_t kPageSize = 8 * kKiB;

}  // namespace

// Level 0 holds rows. A higher level holds the first key and the place of each page below it.
struct Table::Page {
  explicit Page(std::string_view body) {
    constexpr uint64_t kBestRatio = 255;
    Input in(body);
    level = in.Size();
    const uint32_t size = in.Size();
    const std::string_view stored = in.Take(in.remaining());
    if (size > stored.size() * kBestRatio) FailDamaged("a page of {} bytes", size);
    bytes.resize(size);
    if (LZ4_decompress_safe(stored.data(), bytes.data(), static_cast<int>(stored.size()),
                            static_cast<int>(size)) != static_cast<int>(size)) {
      FailDamaged("a page does not decode");
    }
    keys.reserve(kPageSize / 64);
    for (Input rows(bytes); !rows.AtEnd(); rows.String()) keys.push_back(rows.String());
    if (level > 0 && keys.empty()) FailDamaged("an empty page");
  }

  [[nodiscard]] uint64_t Cost() const {
    return sizeof(Page) + bytes.capacity() + keys.capacity() * sizeof(std::string_view);
  }

  [[nodiscard]] std::string_view Value(size_t row) const {
    const size_t start = keys[row].data() + keys[row].size() - bytes.data();
    return Input(std::string_view(bytes).substr(start)).String();
  }

  // In a leaf, the first row from `key` on; otherwise the child in which that row may be.
  [[nodiscard]] size_t Search(std::string_view key) const {
    if (level == 0) return std::lower_bound(keys.begin(), keys.end(), key) - keys.begin();
    return std::upper_bound(keys.begin() + 1, keys.end(), key) - keys.begin() - 1;
  }

  uint32_t level;
  std::string bytes;
  std::vector<std::string_view> keys;
};

class Table::TreeCursor final : public Cursor {
 public:
  TreeCursor(std::shared_ptr<const Table> table, std::optional<std::string_view> from)
      : table_(std::move(table)), cache_(from ? &table_->own_pages_ : nullptr) {
    Descend(table_->root_.page, from);
  }

  bool Next() override {
    while (path_.back().row == path_.back().page->keys.size()) {
      if (path_.size() == 1) return false;
      path_.pop_back();
      Step& parent = path_.back();
      if (++parent.row < parent.page->keys.size()) Descend(ChildOf(*parent.page, parent.row), {});
    }
    Step& leaf = path_.back();
    SetRow(leaf.page->keys[leaf.row], leaf.page->Value(leaf.row));
    ++leaf.row;
    return true;
  }

  static Span ChildOf(const Page& page, size_t row) { return Unpack<Span>(page.Value(row)); }

 private:
  struct Step {
    std::shared_ptr<const Page> page;
    size_t row;
  };

  void Descend(Span span, std::optional<std::string_view> key) {
    while (true) {
      const auto page = table_->Load(span, cache_);
      path_.push_back({page, key ? page->Search(*key) : 0});
      if (page->level == 0) return;
      span = ChildOf(*page, path_.back().row);
    }
  }

  std::shared_ptr<const Table> table_;
  Cache* cache_;
  std::vector<Step> path_;
};

namespace {

class SalvageCursor final : public Cursor {
 public:
  explicit SalvageCursor(std::shared_ptr<const Table> table)
      : table_(std::move(table)), scanner_(table_->file(), "catalog") {}

  bool Next() override {
    while (!page_ || page_->level > 0 || row_ == page_->keys.size()) {
      const auto record = scanner_.Next();
      if (!record || scanner_.id() != table_->root().seal) return false;
      page_.emplace(record->body);
      row_ = 0;
    }
    SetRow(page_->keys[row_], page_->Value(row_));
    ++row_;
    return true;
  }

 private:
  std::shared_ptr<const Table> table_;
  SealedScanner scanner_;
  std::optional<Table::Page> page_;
  size_t row_ = 0;
};

}  // namespace

std::shared_ptr<const Table::Page> Table::Load(Span span, Cache* cache) const {
  const auto read = [&] {
    thread_local std::string buffer;
    try {
      auto page = std::make_shared<Page>(ReadSealed(*file_, root_.seal, span, buffer));
      // Children are written first, so no chain of pages can loop.
      for (size_t row = 0; page->level > 0 && row < page->keys.size(); ++row) {
        if (TreeCursor::ChildOf(*page, row).offset >= span.offset) FailDamaged("pages in a loop");
      }
      return page;
    } catch (const DamageError& error) {
      throw TableDamageError(fmt::format("{}: {}", name_, error.what()));
    }
  };
  return cache != nullptr ? cache->Get<Page>({cache_owner_, span.offset, 0}, read) : read();
}

void Table::WillSearch() const {
  // A page has a few hundred children. A small table is fetched whole.
  const uint64_t end = root_.page.end();
  const uint64_t size = end <= 128 * kKiB ? end : end / 128 + root_.page.size;
  file_->WillRead({end - size, size});
}

std::optional<Table::Row> Table::Find(std::string_view key) const {
  Cache* cache = cache_ ? cache_.get() : &own_pages_;
  auto page = Load(root_.page, cache);
  while (page->level > 0) page = Load(TreeCursor::ChildOf(*page, page->Search(key)), cache);
  const size_t row = page->Search(key);
  if (row == page->keys.size() || page->keys[row] != key) return std::nullopt;
  return Row{page, page->Value(row)};
}

std::unique_ptr<Cursor> Table::From(std::string_view key) const {
  return std::make_unique<TreeCursor>(shared_from_this(), key);
}

std::unique_ptr<Cursor> Table::All() const {
  return std::make_unique<TreeCursor>(shared_from_this(), std::nullopt);
}

std::unique_ptr<Cursor> Table::Salvage() const {
  return std::make_unique<SalvageCursor>(shared_from_this());
}

TableWriter::TableWriter(std::shared_ptr<WritableFile> file, bool durable)
    : out_(std::move(file), durable), sealer_("catalog", sealed_) {}

void TableWriter::AddRow(std::string_view key, std::string_view value) {
  // Two children at least, or huge keys would add levels without end.
  if (page_rows_ > std::min<size_t>(level_, 1) && page_.size() >= kPageSize) ClosePage();
  AppendString(page_, key);
  AppendString(page_, value);
  ++page_rows_;
}

void TableWriter::Add(std::string_view key, std::string_view value) {
  ++rows_;
  AddRow(key, value);
}

Span TableWriter::WritePage() {
  const int size = static_cast<int>(page_.size());
  compressed_.resize(LZ4_compressBound(size));
  compressed_.resize(LZ4_compress_default(page_.data(), compressed_.data(), size,
                                          static_cast<int>(compressed_.size())));
  const Span span = sealer_.Seal(Pack(level_, size), compressed_, sealed_);
  out_.Append(sealed_);
  sealed_.clear();
  return span;
}

void TableWriter::ClosePage() {
  AppendString(rows_above_, Input(page_).String());
  AppendString(rows_above_, Pack(WritePage()));
  page_.clear();
  page_rows_ = 0;
}

std::shared_ptr<Table> TableWriter::Finish(std::string name, std::shared_ptr<Cache> cache) {
  while (!rows_above_.empty()) {
    ClosePage();
    ++level_;
    const std::string rows = std::exchange(rows_above_, {});
    for (Input in(rows); !in.AtEnd();) {
      const std::string_view key = in.String();
      AddRow(key, in.String());
    }
  }
  const TableRoot root{sealer_.id(), WritePage(), rows_};
  out_.Finish();
  return std::make_shared<Table>(out_.file(), root, std::move(name), std::move(cache));
}

}  // namespace seqfs
