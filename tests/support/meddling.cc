#include "tests/support/meddling.h"

#include <filesystem>

#include "container/parts/layout.h"
#include "tests/support/scratch.h"

namespace seqfs::test {
namespace {

class InterruptedStorage final : public Storage {
 public:
  using Path = const std::string&;

  explicit InterruptedStorage(std::function<void()> event) : event_(std::move(event)) {}

  std::string Resolve(Path path) override { return disk_->Resolve(path); }
  void Bind(Path path, Path directory, std::string_view name) override {
    disk_->Bind(path, directory, name);
  }
  bool IsSymlink(Path path) override { return disk_->IsSymlink(path); }
  std::optional<Attributes> Stat(Path path) override { return disk_->Stat(path); }
  std::vector<DirectoryEntry> List(Path path) override { return disk_->List(path); }
  std::shared_ptr<File> Open(Path path) override { return disk_->Open(path); }
  bool CanWrite(Path path) override { return disk_->CanWrite(path); }
  std::unique_ptr<WriterLock> TryLock(Path path, const Ownership& owner,
                                      std::string_view note) override {
    return disk_->TryLock(path, owner, note);
  }
  void RemoveIfEmpty(Path path) override { disk_->RemoveIfEmpty(path); }

  std::shared_ptr<WritableFile> OpenForWriting(Path path) override {
    return Disk().OpenForWriting(path);
  }
  std::shared_ptr<WritableFile> Create(Path path, const Ownership& owner) override {
    return Disk().Create(path, owner);
  }
  void MakeDirectory(Path path, const Ownership& owner) override {
    Disk().MakeDirectory(path, owner);
  }
  void Rename(Path from, Path to) override { Disk().Rename(from, to); }
  void Remove(Path path) override { Disk().Remove(path); }
  void SyncDirectory(Path /*path*/) override {}

 private:
  Storage& Disk() {
    event_();
    return *disk_;
  }

  std::function<void()> event_;
  std::shared_ptr<Storage> disk_ = LocalStorage();
};

}  // namespace

void CopyOver(const std::string& from, const std::string& to, const CopyMode& mode) {
  namespace fs = std::filesystem;
  const auto disk = LocalStorage();
  fs::create_directories(to);
  for (const DirectoryEntry& old : disk->List(to)) {
    const bool is_left_out = !mode.takes_hidden && IsHiddenName(old.name);
    if (mode.deletes && !is_left_out && !fs::exists(fs::path(from) / old.name)) {
      fs::remove_all(fs::path(to) / old.name);
    }
  }
  for (const auto& [name, attributes] : disk->List(from)) {
    if (!mode.takes_hidden && IsHiddenName(name)) continue;
    const std::string source = fs::path(from) / name;
    const std::string target = fs::path(to) / name;
    const auto old = disk->Stat(target);
    if (old && old->IsDirectory() != attributes.IsDirectory()) fs::remove_all(target);
    if (attributes.IsDirectory()) {
      CopyOver(source, target, mode);
    } else if (!mode.skips || !mode.skips()) {
      if (!mode.in_place) fs::remove(target);
      WriteFile(target, ReadFile(source));
    } else {
      continue;
    }
    fs::permissions(target, static_cast<fs::perms>(attributes.mode & ALLPERMS));
  }
}

std::shared_ptr<Storage> LocalStorageWith(std::function<void()> event) {
  return std::make_shared<InterruptedStorage>(std::move(event));
}

}  // namespace seqfs::test
