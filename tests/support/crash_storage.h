#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "container/storage/storage.h"
#include "tests/support/scratch.h"

namespace seqfs::test {

// A filesystem in memory that knows what has been synced. It can fail any call, and can show what a
// power cut might leave: each write that was not synced is kept, dropped, torn or garbled, and each
// such change to a directory is kept or dropped, all regardless of their order.
class CrashStorage final : public Storage {
 public:
  enum class Call { kWrite, kSyncFile, kSyncDirectory, kOther };

  CrashStorage();

  // Runs before each call that changes something. If it throws, the call fails; a write then leaves
  // half of its bytes. If it returns false, a sync does nothing.
  std::function<bool(Call call, const std::string& path)> before_change;
  // Runs before that, for each sync. It stands for another thread, and may use the storage.
  std::function<void()> before_sync;

  [[nodiscard]] std::shared_ptr<CrashStorage> AfterPowerCut(Random& random) const;
  // What a killed process leaves: all that was written, of which as little is durable as before.
  [[nodiscard]] std::shared_ptr<CrashStorage> AfterKill() const;
  // Contents by absolute path.
  [[nodiscard]] Files AllFiles() const;

  std::string Resolve(const std::string& path) override { return path; }
  std::optional<Attributes> Stat(const std::string& path) override;
  std::vector<DirectoryEntry> List(const std::string& directory) override;
  std::shared_ptr<File> Open(const std::string& path) override { return OpenForWriting(path); }
  bool CanWrite(const std::string& /*path*/) override { return true; }
  std::unique_ptr<WriterLock> TryLock(const std::string& path, const Ownership& owner,
                                      std::string_view note) override;
  std::shared_ptr<WritableFile> OpenForWriting(const std::string& path) override;
  std::shared_ptr<WritableFile> Create(const std::string& path, const Ownership& owner) override;
  void MakeDirectory(const std::string& path, const Ownership& owner) override;
  void Rename(const std::string& from, const std::string& to) override;
  void Remove(const std::string& path) override;
  void SyncDirectory(const std::string& path) override;

 private:
  class OpenFile;

  struct Content {
    std::string bytes;
    std::map<std::string, size_t> children;
  };
  struct Write {
    uint64_t offset;
    std::optional<std::string> bytes;  // Without them, a truncation.
  };
  struct Inode {
    uint32_t mode;
    Content current{};
    Content durable{};
    std::vector<Write> unsynced{};
  };
  struct Name {
    size_t directory = 0;  // 0 for none.
    std::string name{};
  };
  // A creation, a removal or a rename, which is all or nothing.
  struct Move {
    size_t inode;
    Name from;
    Name to;
  };

  bool Announce(Call call, const std::string& path) const;
  [[nodiscard]] size_t Find(std::string_view path) const;
  [[nodiscard]] size_t Require(const std::string& path) const;
  [[nodiscard]] Name NameAt(const std::string& path) const;
  size_t Add(const std::string& path, uint32_t mode);
  void Do(const Move& move, Content Inode::* view);
  void Persist(const std::function<bool(const Move&)>& is_chosen);
  static void Do(const Write& write, std::string& bytes);
  void CollectFiles(size_t directory, const std::string& path, Files& files) const;

  std::map<size_t, Inode> inodes_;
  std::vector<Move> unsynced_moves_;
};

}  // namespace seqfs::test
