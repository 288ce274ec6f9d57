// Packing a folder: one thread walks and stores, while all cores read the small files ahead of it.

#include <absl/container/flat_hash_map.h>
#include <dirent.h>
#include <fcntl.h>

#include <array>
#include <climits>
#include <memory>
#include <optional>

#include "container/base/bytes.h"
#include "container/base/path.h"
#include "container/base/pipeline.h"
#include "container/content.h"
#include "container/pack/sources.h"

namespace seqfs {
namespace {

// These bound the memory and the descriptors that reading ahead takes.
constexpr size_t kReadAheadNames = 128;
constexpr size_t kReadAheadFolders = 16;
constexpr uint64_t kReadAheadSize = 8 * kMiB;

using FileIdentity = std::pair<dev_t, ino_t>;
using SharedFolder = std::shared_ptr<const Descriptor>;

struct SourceFile {
  SharedFolder folder;
  std::string path;  // In the container, and below the source.
  bool seems_regular = false;
  int error = 0;
  struct stat status{};
  std::optional<std::string> content{};  // Or a link's target. Without it, the file is streamed.

  [[nodiscard]] const char* name() const { return path.c_str() + (path.rfind('/') + 1); }
  [[nodiscard]] FileIdentity identity() const { return {status.st_dev, status.st_ino}; }
  [[nodiscard]] Descriptor Open(int flags) const {
    // Not blocking, in case it has turned into a FIFO.
    return Descriptor(openat(folder->get(), name(),
                             flags | O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  }
  bool Stat() { return fstatat(folder->get(), name(), &status, AT_SYMLINK_NOFOLLOW) == 0; }
};

// Each with whether it seems to be a regular file.
using Names = std::vector<std::pair<std::string, bool>>;

// Sorted so that a walk gives the paths in byte order. Returns false with errno set.
bool ReadNames(const Descriptor& folder, Names& names) {
  alignas(dirent64) std::array<char, 32 * kKiB> buffer;
  ssize_t size = 0;
  while ((size = getdents64(folder.get(), buffer.data(), buffer.size())) > 0) {
    for (const char* next = buffer.data(); next < buffer.data() + size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(next);
      next += entry->d_reclen;
      const std::string_view name = entry->d_name;
      if (name == "." || name == "..") continue;
      names.emplace_back(name, entry->d_type == DT_REG);
      if (entry->d_type == DT_DIR) names.back().first += '/';
    }
  }
  std::sort(names.begin(), names.end());
  for (auto& name : names) {
    if (name.first.ends_with('/')) name.first.pop_back();
  }
  return size == 0;
}

// Returns false, with errno set, if the file cannot be packed.
bool ReadAhead(SourceFile& file, uint64_t& budget) {
  if (!file.seems_regular) {
    if (file.status.st_mode == 0 && !file.Stat()) return false;
    if (S_ISLNK(file.status.st_mode)) {
      std::string target(PATH_MAX, '\0');
      const ssize_t size =
          readlinkat(file.folder->get(), file.name(), target.data(), target.size());
      if (size < 0) return false;
      file.content = target.substr(0, size);
    }
    if (!S_ISREG(file.status.st_mode)) return true;
  }
  const Descriptor opened = file.Open(0);
  if (!opened || fstat(opened.get(), &file.status) != 0) return false;
  const auto size = static_cast<uint64_t>(file.status.st_size);
  if (!S_ISREG(file.status.st_mode) || size > std::min(budget, kPieceSize)) return true;
  budget -= size;
  std::string content(size + 1, '\0');  // One read then also shows that the file ends there.
  if (read(opened.get(), content.data(), content.size()) != file.status.st_size) return true;
  content.pop_back();
  file.content = std::move(content);
  return true;
}

class FolderSource {
 public:
  FolderSource(Importer& importer, const std::string& source, const std::vector<std::string>& own)
      : importer_(importer), source_(source) {
    // By parent and name, since they may not exist yet.
    for (const std::string& path : own) {
      struct stat parent{};
      if (stat(std::string(DirectoryOf(path)).c_str(), &parent) != 0) continue;
      own_.emplace_back(FileIdentity{parent.st_dev, parent.st_ino}, NameOf(path));
    }
  }

  void Run(Descriptor root) {
    Enter({}, std::move(root));
    while (!levels_.empty()) {
      Level& level = levels_.back();
      if (level.next == level.names.size()) {
        levels_.pop_back();
        continue;
      }
      const auto& [name, seems_regular] = level.names[level.next++];
      SourceFile child{level.folder, JoinPath(level.path, name), seems_regular};
      // The container refuses a directory past its limit, and all that is below would fail alike.
      if (!seems_regular && child.Stat() && S_ISDIR(child.status.st_mode) &&
          levels_.size() <= kMaxDepth) {
        Descriptor below = child.Open(O_DIRECTORY);
        Enter(std::move(child), std::move(below));
      } else {
        Queue(std::move(child));
      }
    }
    Submit();
    pipeline_.Drain();
  }

 private:
  // A folder that the walk is inside of.
  struct Level {
    SharedFolder folder;
    std::string path;
    Names names;
    size_t next = 0;
  };

  void Enter(SourceFile directory, Descriptor opened) {
    Names names;
    if (!opened || fstat(opened.get(), &directory.status) != 0 || !ReadNames(opened, names)) {
      directory.error = errno;
    }
    for (const auto& own : own_) {
      if (own.first != directory.identity()) continue;
      std::erase_if(names, [&](const auto& name) { return name.first == own.second; });
    }
    levels_.push_back(
        {std::make_shared<const Descriptor>(std::move(opened)), directory.path, std::move(names)});
    Queue(std::move(directory));
    ++waiting_folders_;
  }

  void Queue(SourceFile file) {
    waiting_.push_back(std::move(file));
    if (waiting_.size() >= kReadAheadNames || waiting_folders_ >= kReadAheadFolders) Submit();
  }

  void Submit() {
    waiting_folders_ = 0;
    pipeline_.Submit([files = std::exchange(waiting_, {})]() mutable {
      uint64_t budget = kReadAheadSize;
      for (SourceFile& file : files) {
        if (file.error == 0 && !ReadAhead(file, budget)) file.error = errno;
      }
      return std::move(files);
    });
  }

  void Store(SourceFile& file) {
    // Reading ahead may have run out of memory for it.
    if (uint64_t budget = kPieceSize; file.error == 0 && S_ISREG(file.status.st_mode) &&
                                      !file.content && !ReadAhead(file, budget)) {
      file.error = errno;
    }
    if (file.error != 0) throw SourceError(JoinPath(source_, file.path), file.error);
    const Attributes attributes = AttributesOf(file.status);
    if (attributes.IsDirectory()) return importer_.AddDirectory(file.path, attributes);
    if (const auto first = first_names_.find(file.identity()); first != first_names_.end()) {
      return importer_.AddHardLink(file.path, first->second);
    }
    if (!attributes.IsRegular()) {
      importer_.AddSpecial(file.path, attributes, file.content.value_or(""));
    } else if (file.content) {
      importer_.progress().Advance(file.content->size());
      importer_.AddWhole(file.path, attributes, std::move(*file.content));
    } else {
      const std::string source = JoinPath(source_, file.path);
      const Descriptor opened = file.Open(0);
      if (!opened) throw SourceError(source);
      ImportFile(importer_, opened.get(), source, file.path);
    }
    if (attributes.links > 1) first_names_.emplace(file.identity(), file.path);
  }

  Importer& importer_;
  const std::string& source_;
  std::vector<std::pair<FileIdentity, std::string>> own_;
  absl::flat_hash_map<FileIdentity, std::string> first_names_;  // Of files with several.
  std::vector<Level> levels_;
  std::vector<SourceFile> waiting_;
  size_t waiting_folders_ = 0;
  Pipeline<std::vector<SourceFile>> pipeline_{[this](std::vector<SourceFile> files) {
    for (SourceFile& file : files) importer_.Attempt([&] { Store(file); });
  }};
};

}  // namespace

void ImportFolder(Importer& importer, Descriptor folder, const std::string& source,
                  const std::vector<std::string>& own) {
  FolderSource(importer, source, own).Run(std::move(folder));
}

}  // namespace seqfs
