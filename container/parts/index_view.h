#pragma once

#include <memory>
#include <string>
#include <vector>

#include "container/catalog/name_source.h"
#include "container/parts/sorted_part.h"

namespace seqfs {

// Stands in for the catalog of MapFiles with Text keys, using only their indexes, and gives the
// names that a scan would give. Where it cannot, it throws NeedsScanError. Thread-safe.
//
// "/a/x", "./a/y" and "a/z" sort far apart, so a directory is a set of key prefixes, found by
// probing. A name that one key alone asks for is found directly; any other by listing.
class IndexView final : public NameSource {
 public:
  IndexView(std::vector<SortedPart> parts, Time directory_time, std::shared_ptr<Cache> cache);

  [[nodiscard]] Kind kind() const override { return Kind::kIndex; }
  [[nodiscard]] std::optional<Entry> Find(std::string_view directory,
                                          std::string_view name) const override;
  void List(std::string_view directory, std::string_view after, EntryVisitor visit) const override;

 private:
  // The keys of one part that start with `text`, which is empty or ends in a slash.
  struct Prefix {
    size_t part;
    std::string text;
  };
  struct Prefixes;
  struct Claims;

  [[nodiscard]] Cache::Key KeyFor(uint64_t owner, std::string_view directory) const;
  [[nodiscard]] std::shared_ptr<Prefixes> PrefixesOf(std::string_view directory) const;
  void WillSeek(const Prefixes& prefixes, std::string_view rest) const;
  void Probe(Prefix start, std::vector<Prefix>& found) const;
  void CollectClaims(const Prefix& prefix, std::string_view component, Claims& claims) const;
  [[nodiscard]] Claims ClaimsTo(std::string_view directory, std::string_view name) const;
  [[nodiscard]] bool IsOnlySpelled(std::string_view directory, std::string_view name) const;
  [[nodiscard]] std::shared_ptr<Catalog> Listing(std::string_view directory) const;
  [[nodiscard]] std::shared_ptr<Catalog> MakeListing(std::string_view directory) const;

  std::vector<SortedPart> parts_;
  Time directory_time_;
  std::shared_ptr<Cache> cache_;
  uint64_t prefix_owner_ = Cache::NewOwner();
  uint64_t listing_owner_ = Cache::NewOwner();
};

}  // namespace seqfs
