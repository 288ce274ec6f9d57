#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "container/base/error.h"
#include "container/catalog/catalog.h"

namespace seqfs {

// The container cannot be served through its MapFile indexes after all.
class NeedsScanError : public Error {
 public:
  explicit NeedsScanError(const std::string& message) : Error(EIO, message) {}
};

// The names of one state of a container, and what each stands for. Every source gives the same
// answers for the same records. Immutable and thread-safe.
class NameSource {
 public:
  enum class Kind {
    kOwnCatalog,  // The tables that seqfs keeps in the container's hidden folder.
    kScan,        // Tables made by reading the parts, in temporary files or in the scan cache.
    kIndex,       // The indexes of MapFiles, searched on demand.
  };

  virtual ~NameSource() = default;

  [[nodiscard]] virtual Kind kind() const = 0;

  // Find and List throw TableDamageError for a damaged table, and NeedsScanError if only a scan can
  // give the answer.
  [[nodiscard]] virtual std::optional<Entry> Find(std::string_view directory,
                                                  std::string_view name) const = 0;
  // Visits the names after `after`, in byte order.
  virtual void List(std::string_view directory, std::string_view after,
                    EntryVisitor visit) const = 0;
};

// Names from tables, which have the same form in the container's own catalog and after a scan.
class CatalogNames final : public NameSource {
 public:
  CatalogNames(Catalog catalog, Kind kind) : catalog_(std::move(catalog)), kind_(kind) {}

  [[nodiscard]] Kind kind() const override { return kind_; }
  [[nodiscard]] std::optional<Entry> Find(std::string_view directory,
                                          std::string_view name) const override {
    return catalog_.Find(directory, name);
  }
  void List(std::string_view directory, std::string_view after, EntryVisitor visit) const override {
    catalog_.List(directory, after, visit);
  }

 private:
  Catalog catalog_;
  Kind kind_;
};

}  // namespace seqfs
