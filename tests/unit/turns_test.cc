// Reading many files in turns, judged by the bytes that are read from the parts.

#include <atomic>
#include <filesystem>
#include <latch>
#include <thread>

#include "container/base/fail.h"
#include "container/parts/decoded_units.h"
#include "tests/support/library.h"

namespace seqfs::test {
namespace {

constexpr uint64_t kTurn = 128 * kKiB;

// Read-only. Counts the bytes that are read from the parts, and not those from the hidden folder.
class CountingStorage final : public Storage {
 public:
  using Path = const std::string&;

  std::string Resolve(Path path) override { return disk_->Resolve(path); }
  std::optional<Attributes> Stat(Path path) override { return disk_->Stat(path); }
  std::vector<DirectoryEntry> List(Path path) override { return disk_->List(path); }
  std::shared_ptr<File> Open(Path path) override {
    auto file = disk_->Open(path);
    if (NameOf(path) != "data") return file;
    stored_size = file->Size();
    return std::make_shared<CountingFile>(std::move(file), bytes_read);
  }

  std::atomic<uint64_t> bytes_read = 0;
  std::atomic<uint64_t> stored_size = 0;

 private:
  class CountingFile final : public File {
   public:
    CountingFile(std::shared_ptr<File> file, std::atomic<uint64_t>& count)
        : file_(std::move(file)), count_(count) {}

    [[nodiscard]] uint64_t Size() const override { return file_->Size(); }
    size_t ReadAt(uint64_t offset, std::span<char> out) const override {
      const size_t size = file_->ReadAt(offset, out);
      count_ += size;
      return size;
    }

   private:
    std::shared_ptr<File> file_;
    std::atomic<uint64_t>& count_;
  };

  std::shared_ptr<Storage> disk_ = LocalStorage();
};

// Files of equal size in one MapFile. Each is unlike the others, but quick to compress.
class EqualFiles {
 public:
  EqualFiles(const CreateOptions& format, size_t count, size_t size) : count_(count), size_(size) {
    Random random(size);
    while (pattern_.size() < size + count) {
      pattern_ += random.Noise(256) + std::string(3840, static_cast<char>(random.Below(256)));
    }
    Container container(path_, {.access = Access::kBatch, .create = format});
    for (size_t i = 0; i < count; ++i) Put(container, std::to_string(i), std::string(Content(i)));
    container.Commit();
  }

  // Returns how many times over the stored bytes were read.
  double ReadInTurns(uint64_t cache_size, int threads = 1) const {
    const auto storage = std::make_shared<CountingStorage>();
    Container container(path_, {.storage = storage, .cache_size = cache_size});
    std::vector<HeldNode> files;
    files.reserve(count_);
    for (size_t i = 0; i < count_; ++i)
      files.push_back(FindPath(container, std::to_string(i)).value());
    storage->bytes_read = 0;
    std::atomic<int> wrong_reads = 0;
    std::latch start(threads);
    const auto read_all = [&] {
      start.arrive_and_wait();
      std::string piece(kTurn, '\0');
      for (uint64_t offset = 0; offset < size_; offset += kTurn) {
        for (size_t i = 0; i < count_; ++i) {
          const size_t size = container.Read(files[i].id(), offset, piece);
          if (piece.compare(0, size, Content(i).substr(offset, kTurn)) != 0) ++wrong_reads;
        }
      }
    };
    {
      std::vector<std::jthread> readers(threads);
      for (std::jthread& reader : readers) reader = std::jthread(read_all);
    }
    CHECK(wrong_reads == 0);
    return static_cast<double>(storage->bytes_read) / static_cast<double>(storage->stored_size);
  }

 private:
  [[nodiscard]] std::string_view Content(size_t i) const {
    return std::string_view(pattern_).substr(i, size_);
  }

  Scratch scratch_;
  std::string path_ = scratch_ / "files.map";
  size_t count_;
  size_t size_;
  std::string pattern_;
};

// The nameless temporary files that this process has open.
struct TemporaryUse {
  TemporaryUse() {
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
      std::error_code error;
      const std::string target = std::filesystem::read_symlink(entry, error);
      struct stat status{};
      if (NameOf(target).starts_with("seqfs-") && target.ends_with(" (deleted)") &&
          stat(entry.path().c_str(), &status) == 0) {
        ++descriptors;
        bytes += status.st_blocks * 512;
      }
    }
  }

  size_t descriptors = 0;
  uint64_t bytes = 0;
};

void AddDecoded(DecodedUnits& units, const DecodedUnits::Key& key, const std::string& content) {
  units.AddLarge(key, content.size(), [&](SlottedBytes& out) { out.Append(content); });
}

}  // namespace

TEST_SUITE_BEGIN("turns");

TEST_CASE("large values of a stream codec are decoded once, however small the cache") {
  for (const std::string codec : {"zlib", "gzip", "bzip2", "zstd"}) {
    CAPTURE(codec);
    const EqualFiles files({.codec = codec}, codec == "zlib" ? 200 : 20, 1100 * kKiB);
    CHECK(files.ReadInTurns(64 * kKiB) < 1.2);
  }
  const EqualFiles blocks({.compression = Compression::kBlock, .codec = "zlib"}, 20, 2 * kMiB);
  CHECK(blocks.ReadInTurns(64 * kKiB) < 1.2);
}

TEST_CASE("a turn in a large Snappy or LZ4 value costs only the chunks that it touches") {
  for (const std::string codec : {"snappy", "lz4"}) {
    CAPTURE(codec);
    const EqualFiles files({.codec = codec}, 40, 3 * kMiB);
    CHECK(files.ReadInTurns(64 * kMiB) < 1.2);
    CHECK(files.ReadInTurns(64 * kKiB) < 1.2);
  }
}

TEST_CASE("values that fit in memory but not in the cache are not decoded at every turn") {
  for (const std::string codec : {"zlib", "snappy", "lz4"}) {
    CAPTURE(codec);
    const EqualFiles files({.codec = codec}, 40, kMiB);
    CHECK(files.ReadInTurns(64 * kMiB) < 1.1);
    CHECK(files.ReadInTurns(64 * kKiB) < (codec == "zlib" ? 2.1 : 4.5));
  }
  CHECK(EqualFiles({.compression = Compression::kNone}, 40, kMiB).ReadInTurns(64 * kKiB) < 3.0);
}

TEST_CASE("threads that ask for the same value at once decode it once") {
  for (const uint64_t size : {kMiB, 4 * kMiB}) {
    CHECK(EqualFiles({.codec = "bzip2"}, 1, size).ReadInTurns(64 * kMiB, 8) < 1.2);
  }
}

TEST_CASE("decoded units share one descriptor, and give their disk space back") {
  const TemporaryUse before;
  const std::string content = Random(1).Noise(kMiB);
  DecodedUnits units({.most_large = 20, .finished_bytes = 2 * kMiB});
  for (uint64_t i = 0; i < 30; ++i) AddDecoded(units, {1, i}, content);
  CHECK(units.size() == 20 * kMiB);
  CHECK(units.Find({1, 9}) == nullptr);
  CHECK(TemporaryUse().descriptors == before.descriptors + 1);

  auto held = units.Find({1, 10});
  for (uint64_t i = 10; i < 30; ++i) units.NoteDelivered({1, i}, kMiB);
  CHECK(units.size() == 2 * kMiB);
  CHECK(TemporaryUse().bytes < before.bytes + 4 * kMiB);

  // Neither the slots that are used again nor those of zeros show older bytes.
  const std::string sparse = std::string(kMiB, '\0') + "end";
  AddDecoded(units, {2, 0}, sparse);
  CHECK((units.Find({2, 0})->Head(2 * kMiB) == sparse));
  CHECK((held->Head(2 * kMiB) == content));

  held.reset();
  units.DropPart(1);
  CHECK(units.size() == sparse.size());
  units.DropPart(2);
  CHECK(TemporaryUse().descriptors == before.descriptors);
}

TEST_CASE("decoded units that nobody reads are dropped without another call") {
  DecodedUnits units({.idle_time = std::chrono::milliseconds(1)});
  for (uint64_t round = 0; round < 3; ++round) {
    AddDecoded(units, {1, round}, "abandoned");
    for (int wait = 0; wait < 60'000 && units.size() > 0; ++wait) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    CHECK(units.Find({1, round}) == nullptr);
  }
}

TEST_CASE("a full temporary disk makes the other units give way, and spilling has a limit") {
  DecodedUnits units({.spilled_bytes = 10});
  CHECK(units.TrySpill({1, 0}, 7, "spilled"));
  CHECK_FALSE(units.TrySpill({1, 1}, 7, "refused"));
  const auto bytes = units.AddLarge({1, 2}, 5, [&](SlottedBytes& out) {
    out.Append("la");
    if (units.size() > 0) Fail(ENOSPC, "the disk is full");
    out.Append("rge");
  });
  CHECK(bytes->Head(10) == "large");
  CHECK(units.Find({1, 0}) == nullptr);
}

TEST_SUITE_END();

}  // namespace seqfs::test
