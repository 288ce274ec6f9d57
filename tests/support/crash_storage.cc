#include "tests/support/crash_storage.h"

#include <set>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/storage/memory_file.h"

namespace seqfs::test {
namespace {

constexpr size_t kRootDirectory = 1;

class NoLock final : public WriterLock {
  void MarkFinishing() override {}
  [[nodiscard]] const File& file() const override { return file_; }

  MemoryFile file_;
};

}  // namespace

// The storage outlives its files. Only reads of finished files run on other threads.
class CrashStorage::OpenFile final : public WritableFile {
 public:
  OpenFile(CrashStorage& storage, Inode& inode, std::string path)
      : storage_(storage), inode_(inode), path_(std::move(path)) {}

  [[nodiscard]] uint64_t Size() const override { return inode_.current.bytes.size(); }

  size_t ReadAt(uint64_t offset, std::span<char> out) const override {
    return offset < Size() ? inode_.current.bytes.copy(out.data(), out.size(), offset) : 0;
  }

  void WriteAt(uint64_t offset, std::string_view bytes) override {
    try {
      storage_.Announce(Call::kWrite, path_);
    } catch (const Error&) {
      Record({offset, std::string(bytes.substr(0, bytes.size() / 2))});
      throw;
    }
    Record({offset, std::string(bytes)});
  }

  void Truncate(uint64_t size) override {
    storage_.Announce(Call::kOther, path_);
    Record({size, std::nullopt});
  }

  void Reserve(Span /*span*/) override { storage_.Announce(Call::kOther, path_); }

  void Sync() override {
    if (!storage_.Announce(Call::kSyncFile, path_)) return;
    inode_.durable = inode_.current;
    inode_.unsynced.clear();
  }

 private:
  void Record(Write write) {
    Do(write, inode_.current.bytes);
    inode_.unsynced.push_back(std::move(write));
  }

  CrashStorage& storage_;
  Inode& inode_;
  std::string path_;
};

CrashStorage::CrashStorage() { inodes_[kRootDirectory] = {S_IFDIR | 0755}; }

bool CrashStorage::Announce(Call call, const std::string& path) const {
  if (before_sync && (call == Call::kSyncFile || call == Call::kSyncDirectory)) before_sync();
  return !before_change || before_change(call, path);
}

void CrashStorage::Do(const Write& write, std::string& bytes) {
  if (!write.bytes || write.offset > bytes.size()) bytes.resize(write.offset);
  if (write.bytes) bytes.replace(write.offset, write.bytes->size(), *write.bytes);
}

void CrashStorage::Do(const Move& move, Content Inode::* view) {
  if (move.from.directory != 0) {
    auto& children = (inodes_.at(move.from.directory).*view).children;
    const auto child = children.find(move.from.name);
    if (child != children.end() && child->second == move.inode) children.erase(child);
  }
  if (move.to.directory != 0)
    (inodes_.at(move.to.directory).*view).children[move.to.name] = move.inode;
}

// A move needs the earlier moves of the same file, and those that made room for it.
void CrashStorage::Persist(const std::function<bool(const Move&)>& is_chosen) {
  std::set<size_t> inodes;
  std::set<std::pair<size_t, std::string>> names;
  std::vector<bool> chosen(unsynced_moves_.size());
  for (size_t i = chosen.size(); i-- > 0;) {
    const Move& move = unsynced_moves_[i];
    chosen[i] = is_chosen(move) || inodes.contains(move.inode) ||
                names.contains({move.to.directory, move.to.name}) ||
                names.contains({move.from.directory, move.from.name});
    if (!chosen[i]) continue;
    inodes.insert(move.inode);
    if (move.to.directory != 0) names.emplace(move.to.directory, move.to.name);
  }
  const std::vector<Move> moves = std::exchange(unsynced_moves_, {});
  for (size_t i = 0; i < moves.size(); ++i) {
    if (chosen[i]) {
      Do(moves[i], &Inode::durable);
    } else {
      unsynced_moves_.push_back(moves[i]);
    }
  }
}

std::shared_ptr<CrashStorage> CrashStorage::AfterKill() const {
  auto copy = std::make_shared<CrashStorage>(*this);
  copy->before_change = nullptr;
  copy->before_sync = nullptr;
  return copy;
}

std::shared_ptr<CrashStorage> CrashStorage::AfterPowerCut(Random& random) const {
  auto image = AfterKill();
  // Some cuts lose everything, some nearly nothing.
  const uint64_t percent_kept = random.Pick(std::array{0, 50, 50, 90});
  image->Persist([&](const Move&) { return random.Below(100) < percent_kept; });
  image->unsynced_moves_.clear();
  for (auto& [number, inode] : image->inodes_) {
    for (Write& write : std::exchange(inode.unsynced, {})) {
      const bool is_kept = random.Below(100) < percent_kept;
      if (!is_kept && (!write.bytes || write.bytes->empty() || random.OneIn(2))) continue;
      if (!is_kept) {
        const size_t size = write.bytes->size();
        const size_t intact = random.Below(size);
        write.bytes->resize(intact);
        if (random.OneIn(2))
          *write.bytes +=
              random.OneIn(2) ? random.Noise(size - intact) : std::string(size - intact, '\0');
      }
      Do(write, inode.durable.bytes);
    }
    inode.current = inode.durable;
  }
  return image;
}

void CrashStorage::CollectFiles(size_t directory, const std::string& path, Files& files) const {
  for (const auto& [name, number] : inodes_.at(directory).current.children) {
    const Inode& inode = inodes_.at(number);
    if (S_ISREG(inode.mode)) files[JoinPath(path, name)] = inode.current.bytes;
    CollectFiles(number, JoinPath(path, name), files);
  }
}

Files CrashStorage::AllFiles() const {
  Files files;
  CollectFiles(kRootDirectory, "/", files);
  return files;
}

size_t CrashStorage::Find(std::string_view path) const {
  if (path == "/") return kRootDirectory;
  const size_t directory = Find(DirectoryOf(path));
  if (directory == 0) return 0;
  const auto& children = inodes_.at(directory).current.children;
  const auto child = children.find(std::string(NameOf(path)));
  return child != children.end() ? child->second : 0;
}

size_t CrashStorage::Require(const std::string& path) const {
  const size_t inode = Find(path);
  if (inode == 0) FailSystem(path, "find", ENOENT);
  return inode;
}

CrashStorage::Name CrashStorage::NameAt(const std::string& path) const {
  return {Require(std::string(DirectoryOf(path))), std::string(NameOf(path))};
}

std::optional<Attributes> CrashStorage::Stat(const std::string& path) {
  const size_t number = Find(path);
  if (number == 0) return std::nullopt;
  const Inode& inode = inodes_.at(number);
  return Attributes{.inode = number, .mode = inode.mode, .size = inode.current.bytes.size()};
}

std::vector<DirectoryEntry> CrashStorage::List(const std::string& directory) {
  std::vector<DirectoryEntry> entries;
  for (const auto& child : inodes_.at(Require(directory)).current.children) {
    entries.push_back({child.first, Stat(JoinPath(directory, child.first)).value()});
  }
  return entries;
}

std::unique_ptr<WriterLock> CrashStorage::TryLock(const std::string& /*path*/,
                                                  const Ownership& /*owner*/,
                                                  std::string_view /*note*/) {
  return std::make_unique<NoLock>();
}

std::shared_ptr<WritableFile> CrashStorage::OpenForWriting(const std::string& path) {
  return std::make_shared<OpenFile>(*this, inodes_.at(Require(path)), path);
}

size_t CrashStorage::Add(const std::string& path, uint32_t mode) {
  Announce(Call::kOther, path);
  if (Find(path) != 0) FailSystem(path, "create", EEXIST);
  const Move move{inodes_.rbegin()->first + 1, {}, NameAt(path)};
  inodes_[move.inode] = {mode};
  Do(unsynced_moves_.emplace_back(move), &Inode::current);
  return move.inode;
}

std::shared_ptr<WritableFile> CrashStorage::Create(const std::string& path,
                                                   const Ownership& owner) {
  Add(path, S_IFREG | owner.mode);
  return OpenForWriting(path);
}

void CrashStorage::MakeDirectory(const std::string& path, const Ownership& owner) {
  Add(path, S_IFDIR | owner.mode);
}

void CrashStorage::Rename(const std::string& from, const std::string& to) {
  Announce(Call::kOther, to);
  Do(unsynced_moves_.emplace_back(Move{Require(from), NameAt(from), NameAt(to)}), &Inode::current);
}

void CrashStorage::Remove(const std::string& path) {
  if (Find(path) == 0) return;
  for (const DirectoryEntry& entry : List(path)) Remove(JoinPath(path, entry.name));
  Announce(Call::kOther, path);
  Do(unsynced_moves_.emplace_back(Move{Require(path), NameAt(path), {}}), &Inode::current);
}

void CrashStorage::SyncDirectory(const std::string& path) {
  if (!Announce(Call::kSyncDirectory, path)) return;
  const size_t directory = Require(path);
  // Syncing where a file came from does not make its rename durable.
  Persist([&](const Move& move) {
    return (move.to.directory != 0 ? move.to : move.from).directory == directory;
  });
}

}  // namespace seqfs::test
