#include "container/catalog/namer.h"

namespace seqfs {
namespace {

// A claim's key is its row key, a NUL, whether it is a file, its kind and its record's place.
constexpr size_t kPlaceSize = 4 + 6 + 3;
constexpr size_t kSuffixSize = 3 + kPlaceSize;
constexpr size_t kMaxRecentDirectories = 16384;

std::string_view RowKeyOfClaim(std::string_view key) {
  return key.substr(0, key.size() - kSuffixSize);
}

Namer::Claim KindOfClaim(std::string_view key) {
  return static_cast<Namer::Claim>(key[key.size() - kPlaceSize - 1]);
}

bool IsUnnamedRecord(Namer::Claim claim) {
  return claim == Namer::Claim::kRecord || claim == Namer::Claim::kDerived;
}

// Records that lose a name are numbered in their stored order, however their keys are spelled.
std::string LoserKey(std::string_view claim_key) {
  std::string key(claim_key);
  if (IsUnnamedRecord(KindOfClaim(key))) {
    key[key.size() - kPlaceSize - 1] = static_cast<char>(Namer::Claim::kRecord);
  }
  return key;
}

}  // namespace

Entry ForeignEntry(Record record, uint64_t content_size, bool key_ends_in_slash, Time time) {
  const uint32_t type = key_ends_in_slash && content_size == 0 ? S_IFDIR : S_IFREG;
  return {.attributes =
              {.mode = type, .size = content_size, .atime = time, .mtime = time, .ctime = time},
          .inherits_access = true,
          .record = std::move(record)};
}

Entry Namer::ImpliedDirectory(Time time) {
  return {.attributes = {.mode = S_IFDIR, .atime = time, .mtime = time, .ctime = time},
          .inherits_access = true,
          .is_implied = true};
}

void Namer::AssignInode(std::string_view row_key, Entry& entry, uint64_t seed) {
  // Above all the numbers that new files are given, and below the bits that overlayfs uses.
  constexpr uint64_t kForeignBit = uint64_t{1} << 59;
  if (entry.attributes.inode != 0) return;
  entry.attributes.inode = kForeignBit | Hash(row_key, entry.is_implied ? 0 : seed) % kForeignBit;
}

void Namer::Add(std::string_view path, const Entry& entry, Claim claim) {
  key_.assign(DirectoryOf(path)).append(1, '\0').append(NameOf(path));
  const bool is_file = !entry.attributes.IsDirectory() || claim == Claim::kDonor;
  key_ += {'\0', static_cast<char>(is_file), static_cast<char>(claim)};
  if (entry.record) {
    AppendBigEndian(key_, entry.record->part, 4);
    AppendBigEndian(key_, entry.record->unit.offset, 6);
    AppendBigEndian(key_, entry.record->index, 3);
  } else {
    key_.append(kPlaceSize, '\0');
  }
  value_.clear();
  Packer{value_}(entry);
  claims_.Add(key_, value_);
}

void Namer::AddDirectoriesOf(std::string_view path) {
  if (recent_directories_.size() > kMaxRecentDirectories) recent_directories_.clear();
  for (path = DirectoryOf(path); !path.empty(); path = DirectoryOf(path)) {
    if (!recent_directories_.try_emplace(absl::string_view(path.data(), path.size())).second) break;
    Add(path, ImpliedDirectory(settings_.directory_time), Claim::kImplied);
  }
}

std::shared_ptr<Table> Namer::ChooseWinners(Sorter& losers) {
  TableWriter winners(settings_.new_file(), false);
  const auto claims = claims_.Finish();
  std::string row_key;
  Entry winner;
  for (bool more = claims->Next(); more;) {
    row_key = RowKeyOfClaim(claims->key());
    const Claim winning_claim = KindOfClaim(claims->key());
    Unpacker{claims->value()}(winner);
    while ((more = claims->Next()) && RowKeyOfClaim(claims->key()) == row_key) {
      const Claim claim = KindOfClaim(claims->key());
      if (claim == Claim::kImplied) continue;
      auto rival = Unpack<Entry>(claims->value());
      if (claim == Claim::kDonor) {
        if (IsUnnamedRecord(winning_claim)) settings_.inherit(rival, winner);
      } else if (rival.attributes.IsDirectory() && !winner.record) {
        winner.record = std::move(rival.record);
      } else {
        losers.Add(LoserKey(claims->key()), claims->value());
      }
    }
    if (winning_claim == Claim::kDonor) continue;
    AssignInode(row_key, winner, settings_.inode_seed);
    value_.clear();
    Packer{value_}(winner);
    winners.Add(row_key, value_);
  }
  return winners.Finish("a temporary catalog", settings_.cache);
}

// Numbered forms of different names never coincide, so only the winners can be in the way.
std::shared_ptr<Table> Namer::NumberLosers(Sorter& losers, const Table& winners) {
  Sorter numbered;
  std::string wanted;
  uint64_t number = 0;
  for (const auto rows = losers.Finish(); rows->Next();) {
    if (RowKeyOfClaim(rows->key()) != wanted) {
      wanted = RowKeyOfClaim(rows->key());
      number = 1;
    }
    do {
      key_ = RowKey(RowDirectory(wanted), NumberedName(RowName(wanted), ++number));
    } while (winners.Find(key_));
    auto entry = Unpack<Entry>(rows->value());
    AssignInode(key_, entry, settings_.inode_seed);
    numbered.Add(key_, Pack(entry));
  }
  TableWriter table(settings_.new_file(), false);
  for (const auto rows = numbered.Finish(); rows->Next();) table.Add(rows->key(), rows->value());
  return table.Finish("a temporary catalog", settings_.cache);
}

Catalog Namer::Finish() {
  Sorter losers;
  Catalog catalog{{ChooseWinners(losers)}};
  if (losers.count() > 0) catalog.tables.push_back(NumberLosers(losers, *catalog.tables[0]));
  return catalog;
}

}  // namespace seqfs
