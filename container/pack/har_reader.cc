// A Hadoop archive is a folder. Its `_index` has a line for each member, which says where in the
// `part-N` files the content lies, and its `_masterindex` has the version and the index's length.

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <charconv>
#include <map>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/pack/archive_reader.h"
#include "container/parts/file_pool.h"
#include "container/parts/layout.h"

namespace seqfs {
namespace {

using Words = std::vector<std::string>;

Words WordsOf(std::string_view line) {
  return absl::StrSplit(std::string(line), ' ', absl::SkipEmpty());
}

uint64_t HarNumber(const std::string& word) {
  int64_t number = 0;
  if (!absl::SimpleAtoi(word, &number) || number < 0)
    FailDamaged("its index has '{:.40}' for a number", word);
  return number;
}

// As Java's URLDecoder.
std::string DecodeHarWord(std::string_view word) {
  std::string text;
  for (size_t i = 0; i < word.size(); ++i) {
    auto byte = static_cast<uint8_t>(word[i] == '+' ? ' ' : word[i]);
    if (byte == '%') {
      const std::string_view digits = word.substr(i + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) {
        FailDamaged("its index has a bad escape in '{:.40}'", word);
      }
      i += 2;
    }
    text.push_back(static_cast<char>(byte));
  }
  return text;
}

// A name that this machine does not know stands for the user who is packing.
uint32_t UserNamed(const std::string& name) {
  std::array<char, 16 * kKiB> buffer{};
  passwd user{};
  passwd* found = nullptr;
  getpwnam_r(name.c_str(), &user, buffer.data(), buffer.size(), &found);
  return found != nullptr ? user.pw_uid : geteuid();
}

uint32_t GroupNamed(const std::string& name) {
  std::array<char, 16 * kKiB> buffer{};
  group entry{};
  group* found = nullptr;
  getgrnam_r(name.c_str(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? entry.gr_gid : getegid();
}

class HarReader final : public ArchiveReader {
 public:
  HarReader(std::string folder, const TaskOptions& task) : folder_(std::move(folder)), task_(task) {
    const auto master = Open(kHarMasterIndexName);
    Input lines(*master, {0, master->Size()});
    const Words first = WordsOf(ReadLine(lines));
    version_ = HarNumber(first.empty() ? "" : first[0]);
    if (version_ < 1 || version_ > 3)
      Fail(ENOTSUP, "HAR version {} is not supported, only 1 to 3", version_);
    uint64_t length = 0;
    while (!lines.AtEnd()) {
      const Words words = WordsOf(ReadLine(lines));
      if (words.size() < 4 || HarNumber(words[2]) != length)
        FailDamaged("its _masterindex is damaged");
      length = HarNumber(words[3]);
    }
    index_file_ = Open(kHarIndexName);
    if (index_file_->Size() != length) {
      FailDamaged("its _index has {} bytes, and its _masterindex says {}", index_file_->Size(),
                  length);
    }
    index_.emplace(*index_file_, Span{0, length});
  }

  std::optional<Member> Next() override {
    while (!Read().empty()) {
    }
    if (index_->AtEnd()) return std::nullopt;
    const Words words = WordsOf(ReadLine(*index_));
    if (words.size() < 5 || (words[1] != "dir" && words[1] != "file"))
      FailDamaged("its _index is damaged");
    const bool is_directory = words[1] == "dir";
    const Time now = Time::Now();
    Member member{version_ > 1 ? DecodeHarWord(words[0]) : words[0],
                  {.mode = is_directory ? S_IFDIR | 0755U : S_IFREG | 0644U,
                   .uid = geteuid(),
                   .gid = getegid(),
                   .atime = now,
                   .mtime = now}};
    if (version_ == 3 && (is_directory || words.size() > 5)) {
      TakeProperties(WordsOf(DecodeHarWord(words[is_directory ? 2 : 5])), member.attributes);
    }
    if (is_directory) return member;
    if (!words[2].starts_with("part-") || words[2].contains('/'))
      FailDamaged("its _index names '{:.40}' as a part", words[2]);
    part_ = Open(words[2]);
    unread_ = {HarNumber(words[3]), HarNumber(words[4])};
    if (unread_.end() > part_->Size()) FailDamaged("its {} is cut short", words[2]);
    member.attributes.size = unread_.size;
    return member;
  }

  std::string_view Read() override {
    task_.FailIfCancelled();
    piece_.resize(std::min(unread_.size, kMiB));
    if (!piece_.empty()) part_->ReadExactly(unread_.offset, piece_);
    unread_ = {unread_.offset + piece_.size(), unread_.size - piece_.size()};
    position_ += piece_.size();
    return piece_;
  }

  [[nodiscard]] uint64_t position() const override { return position_; }

 private:
  // With the checksums that Hadoop may have left beside it.
  std::shared_ptr<File> Open(std::string_view name) {
    return files_.Open(JoinPath(folder_, name))->checked;
  }

  static std::string ReadLine(Input& in) {
    const uint64_t start = in.position();
    if (!in.Find("\n")) FailDamaged("its index is cut short");
    const uint64_t size = in.position() - start;
    in.Seek(start);
    return std::string(in.Take(size + 1).substr(0, size));
  }

  // They are the time in milliseconds, the mode, the owner and the group.
  void TakeProperties(const Words& properties, Attributes& attributes) {
    if (properties.size() < 4) return;
    const auto time = static_cast<int64_t>(HarNumber(properties[0]));
    attributes.atime =
        attributes.mtime = {time / 1000, static_cast<uint32_t>(time % 1000 * 1'000'000)};
    attributes.mode =
        (attributes.mode & S_IFMT) | (HarNumber(properties[1]) & (ACCESSPERMS | S_ISVTX));
    const auto [owner, is_new] = owners_.try_emplace({properties[2], properties[3]});
    if (is_new) owner->second = {UserNamed(properties[2]), GroupNamed(properties[3])};
    std::tie(attributes.uid, attributes.gid) = owner->second;
  }

  const std::string folder_;
  const TaskOptions& task_;
  FilePool files_{LocalStorage()};
  uint64_t version_ = 0;
  std::shared_ptr<File> index_file_;
  std::optional<Input> index_;
  std::shared_ptr<File> part_;
  Span unread_;
  std::string piece_;
  uint64_t position_ = 0;
  std::map<std::pair<std::string, std::string>, std::pair<uint32_t, uint32_t>> owners_;
};

}  // namespace

std::unique_ptr<ArchiveReader> OpenHar(const std::string& folder, const TaskOptions& task) {
  return std::make_unique<HarReader>(folder, task);
}

}  // namespace seqfs
