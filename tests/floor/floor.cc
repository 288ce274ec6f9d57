// The floor of the benchmark: a FUSE server that holds a tree in memory and does no other work. It
// saves round trips as seqfs does, but stores, verifies and frees nothing, and checks no
// permission.
//
// Usage: seqfs_floor MOUNTPOINT [FOLDER TO LOAD]

#include <fmt/format.h>
#include <fuse_lowlevel.h>
#include <sys/stat.h>

#include <array>
#include <deque>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>
#include <vector>

#include "fusefs/mount/request_loop.h"

namespace {

constexpr double kForever = 1e9;
constexpr size_t kLargestStoredFile = size_t{128} << 10;

struct Inode {
  struct stat status{};
  fuse_ino_t parent = 0;
  std::string name;
  std::string content;
  std::vector<fuse_ino_t> children;
  std::unordered_map<std::string, fuse_ino_t> by_name;
  std::atomic<bool> is_listed = false;  // Whether the kernel has it from a listing.
};

// The benchmark reads or writes, and only one process changes anything.
class Floor {
 public:
  Floor() {
    inodes_.resize(FUSE_ROOT_ID + 1);
    inodes_.back().status.st_ino = FUSE_ROOT_ID;
    inodes_.back().status.st_mode = S_IFDIR | 0755;
  }

  void Load(const std::filesystem::path& folder, fuse_ino_t parent) {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      const bool is_folder = entry.is_directory();
      Inode& inode = Add(parent, entry.path().filename(), (is_folder ? S_IFDIR : S_IFREG) | 0755);
      if (is_folder) {
        Load(entry.path(), inode.status.st_ino);
      } else {
        inode.content.resize(entry.file_size());
        inode.status.st_size = std::ssize(inode.content);
        std::ifstream(entry.path()).read(inode.content.data(), inode.status.st_size);
      }
    }
  }

  void Lookup(fuse_req_t request, fuse_ino_t parent, const char* name) {
    const std::shared_lock lock(mutex_);
    const auto& names = inodes_[parent].by_name;
    const auto found = names.find(name);
    ReplyEntry(request, inodes_[found == names.end() ? 0 : found->second]);
  }

  void GetAttributes(fuse_req_t request, fuse_ino_t id, fuse_file_info* /*file*/) {
    const std::shared_lock lock(mutex_);
    fuse_reply_attr(request, &inodes_[id].status, kForever);
  }

  void SetAttributes(fuse_req_t request, fuse_ino_t id, struct stat* wanted, int fields,
                     fuse_file_info* /*file*/) {
    const std::unique_lock lock(mutex_);
    struct stat& status = inodes_[id].status;
    if ((fields & FUSE_SET_ATTR_MODE) != 0) status.st_mode = wanted->st_mode;
    if ((fields & FUSE_SET_ATTR_MTIME) != 0) status.st_mtim = wanted->st_mtim;
    fuse_reply_attr(request, &status, kForever);
  }

  void MakeNode(fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode,
                dev_t /*device*/) {
    const std::unique_lock lock(mutex_);
    ReplyEntry(request, Add(parent, name, mode));
  }

  void MakeDirectory(fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode) {
    MakeNode(request, parent, name, S_IFDIR | mode, 0);
  }

  // Only within a directory, as rsync does it.
  void Rename(fuse_req_t request, fuse_ino_t parent, const char* name, fuse_ino_t /*new_parent*/,
              const char* new_name, unsigned /*flags*/) {
    const std::unique_lock lock(mutex_);
    auto& names = inodes_[parent].by_name;
    const fuse_ino_t id = names.extract(name).mapped();
    names[inodes_[id].name = new_name] = id;
    fuse_reply_err(request, 0);
  }

  void Write(fuse_req_t request, fuse_ino_t id, const char* /*data*/, size_t size, off_t offset,
             fuse_file_info* /*file*/) {
    const std::unique_lock lock(mutex_);
    inodes_[id].status.st_size = offset + static_cast<off_t>(size);
    fuse_reply_write(request, size);
  }

  void Read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
            fuse_file_info* /*file*/) {
    const std::shared_lock lock(mutex_);
    Inode& file = inodes_[id];
    if (file.is_listed.exchange(false)) {
      for (const fuse_ino_t sibling : inodes_[file.parent].children) Store(inodes_[sibling]);
    }
    const std::string_view part = std::string_view(file.content).substr(offset, size);
    fuse_reply_buf(request, part.data(), part.size());
  }

  void List(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
            fuse_file_info* /*file*/) {
    const std::shared_lock lock(mutex_);
    std::string buffer(size, '\0');
    size_t used = 0;
    for (const auto& children = inodes_[id].children; offset < std::ssize(children); ++offset) {
      Inode& child = inodes_[children[offset]];
      const fuse_entry_param entry = EntryOf(child);
      const size_t needed = fuse_add_direntry_plus(request, &buffer[used], size - used,
                                                   child.name.c_str(), &entry, offset + 1);
      if (needed > size - used) break;
      used += needed;
      child.is_listed = true;
    }
    fuse_reply_buf(request, buffer.data(), used);
  }

  fuse_session* session = nullptr;

 private:
  static fuse_entry_param EntryOf(const Inode& inode) {
    return {inode.status.st_ino, 0, inode.status, kForever, kForever};
  }

  static void ReplyEntry(fuse_req_t request, const Inode& inode) {
    const fuse_entry_param entry = EntryOf(inode);
    fuse_reply_entry(request, &entry);
  }

  Inode& Add(fuse_ino_t parent, const std::string& name, mode_t mode) {
    const fuse_ino_t id = inodes_.size();
    Inode& inode = inodes_.emplace_back();
    inode.status.st_ino = id;
    inode.status.st_mode = mode;
    inode.status.st_nlink = 1;
    inode.status.st_blksize = kLargestStoredFile;
    inode.parent = parent;
    inode.name = name;
    inodes_[parent].children.push_back(id);
    inodes_[parent].by_name[name] = id;
    return inode;
  }

  void Store(Inode& file) const {
    if (file.content.empty() || file.content.size() > kLargestStoredFile) return;
    if (!file.is_listed.exchange(false)) return;
    fuse_bufvec data{};
    data.count = 1;
    data.buf[0].mem = file.content.data();
    data.buf[0].size = file.content.size();
    fuse_lowlevel_notify_store(session, file.status.st_ino, 0, &data, {});
  }

  std::shared_mutex mutex_;
  std::deque<Inode> inodes_;
};

template <auto Method, class... Arguments>
void Serve(fuse_req_t request, Arguments... arguments) {
  (static_cast<Floor*>(fuse_req_userdata(request))->*Method)(request, arguments...);
}

fuse_lowlevel_ops Operations() {
  fuse_lowlevel_ops operations{};
  operations.init = [](void* /*floor*/, fuse_conn_info* connection) {
    connection->want &=
        ~(FUSE_CAP_READDIRPLUS_AUTO | FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ);
  };
  operations.open = operations.opendir = [](fuse_req_t request, fuse_ino_t, fuse_file_info*) {
    fuse_reply_err(request, ENOSYS);
  };
  operations.lookup = Serve<&Floor::Lookup>;
  operations.getattr = Serve<&Floor::GetAttributes>;
  operations.setattr = Serve<&Floor::SetAttributes>;
  operations.mknod = Serve<&Floor::MakeNode>;
  operations.mkdir = Serve<&Floor::MakeDirectory>;
  operations.rename = Serve<&Floor::Rename>;
  operations.read = Serve<&Floor::Read>;
  operations.write = Serve<&Floor::Write>;
  operations.readdirplus = Serve<&Floor::List>;
  return operations;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::invalid_argument("name a mount point");
  seqfs::RequestLoop::BlockSignals();
  Floor floor;
  std::string access = argc > 2 ? "-oro" : "-orw";
  if (argc > 2) floor.Load(argv[2], FUSE_ROOT_ID);
  std::array<char*, 2> words{argv[0], access.data()};
  fuse_args arguments = FUSE_ARGS_INIT(2, words.data());
  const fuse_lowlevel_ops operations = Operations();
  floor.session = fuse_session_new(&arguments, &operations, sizeof operations, &floor);
  if (floor.session == nullptr || fuse_session_mount(floor.session, argv[1]) != 0) return 1;
  seqfs::RequestLoop(floor.session).Run([] {});
  fuse_session_unmount(floor.session);
  _exit(0);  // Freeing the tree would count as time.
} catch (const std::exception& failure) {
  fmt::print(stderr, "seqfs_floor: {}\n", failure.what());
  return 1;
}
