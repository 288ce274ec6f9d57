#pragma once

#include <functional>
#include <memory>
#include <string>

#include "container/catalog/catalog.h"
#include "container/catalog/sorter.h"
#include "container/naming/names.h"

namespace seqfs {

// Settles who gets a name that several want, and gives the others a numbered one. The result
// depends only on the claims, not on the order in which they are made. Bounded memory.
class Namer {
 public:
  // Directories beat files. Among each, an earlier kind beats a later one.
  enum class Claim : char {
    kPinned,   // A name that the catalog has given to a record or a directory.
    kRecord,   // A record that has no name yet, and whose key is exactly this path.
    kDerived,  // Such a record whose key spells the path in another way, or has none.
    kImplied,  // A directory on the way to something else.
    kSpecial,  // A link or device, which has no record.
    kDonor,    // Wants nothing, but may hand its attributes to a record of the same content.
  };

  struct Settings {
    std::function<std::shared_ptr<WritableFile>()> new_file;
    std::shared_ptr<Cache> cache;
    Time directory_time{};
    uint64_t inode_seed = 0;
    // Merges `donor` into `heir` if they match.
    std::function<void(const Entry& donor, Entry& heir)> inherit{};
  };

  explicit Namer(Settings settings) : settings_(std::move(settings)) {}

  // Among claims of one kind, the earliest record of the part with the lowest id wins. An entry
  // without an inode number gets one.
  void Add(std::string_view path, const Entry& entry, Claim claim);
  // Claims the directories on the way to `path`.
  void AddDirectoriesOf(std::string_view path);
  Catalog Finish();

  // The claim of a record that has no name yet.
  static Claim ClaimOf(const KeyPath& key) {
    return key.is_exact ? Claim::kRecord : Claim::kDerived;
  }
  static Entry ImpliedDirectory(Time time);
  // The same for an entry whether it was found by a scan or through an index.
  static void AssignInode(std::string_view row_key, Entry& entry, uint64_t seed = 0);

 private:
  std::shared_ptr<Table> ChooseWinners(Sorter& losers);
  std::shared_ptr<Table> NumberLosers(Sorter& losers, const Table& winners);

  Settings settings_;
  Sorter claims_;
  absl::flat_hash_map<std::string, bool> recent_directories_;
  std::string key_, value_;
};

// The entry for a record that another program wrote.
Entry ForeignEntry(Record record, uint64_t content_size, bool key_ends_in_slash, Time time);

}  // namespace seqfs
