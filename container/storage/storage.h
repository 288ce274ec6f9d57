#pragma once

// The only way that a container reaches its bytes. Every call throws Error on failure.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "container/base/attributes.h"

namespace seqfs {

struct Span {
  uint64_t offset = 0;
  uint64_t size = 0;

  [[nodiscard]] uint64_t end() const { return offset + size; }
  bool operator==(const Span&) const = default;
  static void Fields(auto& self, auto& archive) { archive(self.offset, self.size); }
};

// An open file. Any number of threads may read while one writes elsewhere in it.
class File {
 public:
  virtual ~File() = default;

  [[nodiscard]] virtual uint64_t Size() const = 0;
  // Fills `out` unless the file ends first. Returns the bytes read.
  virtual size_t ReadAt(uint64_t offset, std::span<char> out) const = 0;
  // Says that all of `span` is about to be read, so that it can be fetched at once.
  virtual void WillRead(Span /*span*/) const {}
  // What Stat gives for this very file, as opposed to a copy of it; 0 if the storage cannot tell.
  [[nodiscard]] virtual uint64_t InodeNumber() const { return 0; }
  // Differs after a write to the file; 0 if the storage cannot tell.
  [[nodiscard]] virtual uint64_t ChangeStamp() const { return 0; }
  // Shows WriterOf that the file has a writer, under any name, for as long as this stays open.
  virtual void MarkAsHeld() {}
  // Where the file is now, after any moves. Empty if it has been removed or replaced.
  [[nodiscard]] virtual std::optional<std::string> CurrentPath() const { return std::nullopt; }

  // Throws DamageError if the file ends first.
  void ReadExactly(uint64_t offset, std::span<char> out) const;
  [[nodiscard]] std::string Read(Span span) const;
  // The first `size` bytes, or all if there are fewer.
  [[nodiscard]] std::string Head(size_t size) const;
};

// One range of a file, as a file of its own. The whole file outlives it.
class Excerpt final : public File {
 public:
  Excerpt(const File& file, Span range) : file_(file), range_(range) {}

  [[nodiscard]] uint64_t Size() const override { return range_.size; }
  size_t ReadAt(uint64_t offset, std::span<char> out) const override;

 private:
  const File& file_;
  Span range_;
};

class WritableFile : public File {
 public:
  virtual void WriteAt(uint64_t offset, std::string_view bytes) = 0;
  virtual void Truncate(uint64_t size) = 0;
  // Sets disk space aside without changing the size, where the filesystem can.
  virtual void Reserve(Span /*span*/) {}
  // Frees the disk space of bytes that will not be read, where the filesystem can. It never fails.
  virtual void Deallocate(Span /*span*/) {}
  // Says that `span` is final, so that a later Sync has less to wait for.
  virtual void StartSync(Span /*span*/) {}
  virtual void Sync() = 0;
};

// For a new file or directory. The owner is set as far as the caller is allowed to.
struct Ownership {
  uint32_t mode = 0;
  uint32_t uid = 0;
  uint32_t gid = 0;

  static Ownership Of(const Attributes& model) {
    return {model.mode & ALLPERMS, model.uid, model.gid};
  }
  // For a directory in `folder` that only this user can enter. A set-group-ID folder passes on its
  // group and that bit, as it does to any new directory.
  static Ownership PrivateIn(const Attributes& folder);
};

struct DirectoryEntry {
  std::string name;
  Attributes attributes;
};

struct Space {
  uint64_t total = 0;
  uint64_t available = 0;
};

// The right to write to a container, held until destroyed. Its file is then removed.
class WriterLock {
 public:
  virtual ~WriterLock() = default;
  // Tells others that the lock will be free as soon as the work in hand is done.
  virtual void MarkFinishing() = 0;
  [[nodiscard]] virtual const File& file() const = 0;
};

enum class WriterActivity { kNone, kActive, kFinishing };

// Paths follow symbolic links. A change to a directory is durable after SyncDirectory. The
// defaults make a read-only storage.
class Storage {
 public:
  virtual ~Storage() = default;

  // Absolute, with no links and no trailing slash. The path need not exist.
  virtual std::string Resolve(const std::string& path) = 0;
  // From now on `path`, and all below it, means `name` in the very directory that is at
  // `directory` now, wherever that is moved to. With the name ".", it means that directory.
  virtual void Bind(const std::string& /*path*/, const std::string& /*directory*/,
                    std::string_view /*name*/) {}
  virtual bool IsSymlink(const std::string& /*path*/) { return false; }
  // Empty if nothing is there.
  virtual std::optional<Attributes> Stat(const std::string& path) = 0;
  // Sorted by name.
  virtual std::vector<DirectoryEntry> List(const std::string& directory) = 0;
  virtual std::shared_ptr<File> Open(const std::string& path) = 0;
  // For a finished file whose every byte the caller checks against checksums of its own. A server
  // then need not be asked whether the file is still growing, or has changed.
  virtual std::shared_ptr<File> OpenChecksummed(const std::string& path) { return Open(path); }

  // Every call may then take a round trip, and a name stays what it was when it was first seen.
  [[nodiscard]] virtual bool IsRemote() const { return false; }
  virtual bool CanWrite(const std::string& /*path*/) { return false; }
  virtual Space SpaceAt(const std::string& /*path*/) { return {}; }
  // Whether some program has the file open for writing, as far as that can be seen.
  virtual bool IsOpenForWriting(const std::string& /*path*/) { return false; }
  // Makes other programs that open the file wait, if none has it open now, until LetOpenersIn or
  // for as long as the kernel allows. They then get whatever has that name by then.
  virtual void HoldBackOpeners(const std::string& /*path*/) {}
  virtual void LetOpenersIn() {}
  virtual WriterActivity WriterOf(const std::string& /*lock*/, const std::string& /*container*/) {
    return WriterActivity::kNone;
  }
  // Makes the lock file at `path`, with `note` in it for others to read. Null if another writer has
  // it, or has just removed its folder.
  virtual std::unique_ptr<WriterLock> TryLock(const std::string& path, const Ownership& owner,
                                              std::string_view note);
  virtual std::shared_ptr<WritableFile> OpenForWriting(const std::string& path);
  // Fails if the name exists.
  virtual std::shared_ptr<WritableFile> Create(const std::string& path, const Ownership& owner);
  virtual void MakeDirectory(const std::string& path, const Ownership& owner);
  virtual void ChangeOwnership(const std::string& /*path*/, const Ownership& /*owner*/) {}
  // Replaces a file at `to` in one step.
  virtual void Rename(const std::string& from, const std::string& to);
  // Removes a file or a whole directory, if it is there.
  virtual void Remove(const std::string& path);
  // Never fails.
  virtual void RemoveIfEmpty(const std::string& /*directory*/) {}
  virtual void SyncDirectory(const std::string& path);
};

std::shared_ptr<Storage> LocalStorage();

// Makes the folder at `path` and those above it, as far as they are missing.
void MakeFolders(Storage& storage, const std::string& path, const Ownership& owner);

// Scratch space with no name: in memory up to 1 MiB, and beyond that in $TMPDIR or /var/tmp.
std::shared_ptr<WritableFile> TemporaryFile();
// The free space in that folder; 0 if it cannot be found out.
uint64_t AvailableTemporarySpace();

// Copies all of `from` to `offset` of `to`. A copy that `is_durable` starts on its way to the disk
// at once.
void CopyFile(const File& from, WritableFile& to, uint64_t offset = 0, bool is_durable = false);

}  // namespace seqfs
