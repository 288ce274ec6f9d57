// libarchive parses each tar. What it would let pass is checked here: the end of each tar, what
// follows it, and whether it is a later volume of a set.

#include <algorithm>
#include <cstring>
#include <exception>
#include <utility>

#include "container/base/fail.h"
#include "container/pack/libarchive.h"
#include "container/pack/plain_stream.h"

namespace seqfs {
namespace {

constexpr size_t kTarBlock = 512;
constexpr size_t kTarEndSize = 2 * kTarBlock;
// A member that crosses the end of the buffer takes one more write, so the buffer is large.
constexpr size_t kTarBufferSize = kMiB;
// The headers that mark a later volume lie within this much of its start.
constexpr size_t kVolumeHeadSize = 16 * kTarBlock;

// GNU tar starts a later volume with the rest of a file. In its own format that member has the type
// 'M', and may follow a label or a long name. In the POSIX format a global header announces it.
bool ContinuesAVolume(std::string_view head) {
  constexpr size_t kSizeAt = 124;
  constexpr size_t kSizeDigits = 11;
  constexpr size_t kTypeAt = 156;
  while (head.size() >= kTarBlock) {
    const char type = head[kTypeAt];
    if (type != 'V' && type != 'L' && type != 'g') return type == 'M';
    const std::string digits(head.substr(kSizeAt, kSizeDigits));
    const std::string_view body = head.substr(kTarBlock, std::strtoull(digits.c_str(), nullptr, 8));
    if (type == 'g' && body.find(" GNU.volume.filename=") != std::string_view::npos) return true;
    const size_t blocks = 1 + (body.size() + kTarBlock - 1) / kTarBlock;
    head.remove_prefix(std::min(blocks * kTarBlock, head.size()));
  }
  return false;
}

class TarReader final : public ArchiveReader {
 public:
  TarReader(int file, const TaskOptions& task) : stream_(file, task) {}

  std::optional<Member> Next() override {
    while (tar_ || StartTar()) {
      if (has_member_ && archive_read_data_skip(tar_->get()) != ARCHIVE_OK) FailInMember();
      const int64_t start = ParsedSize();
      archive_entry* entry = nullptr;
      const int result = archive_read_next_header(tar_->get(), &entry);
      has_member_ = result != ARCHIVE_EOF;
      if (has_member_) return Accept(result, entry);
      EndTar(start);
    }
    return std::nullopt;
  }

  std::string_view Read() override {
    static const std::string kZeros(kTarBufferSize, '\0');
    if (offset_ == data_offset_ && data_.empty()) FetchData();
    const std::string_view piece = offset_ < data_offset_
                                       ? std::string_view(kZeros).substr(0, data_offset_ - offset_)
                                       : std::exchange(data_, {});
    offset_ += piece.size();
    data_offset_ = std::max(data_offset_, offset_);
    return piece;
  }

  [[nodiscard]] uint64_t position() const override { return stream_.position(); }

 private:
  [[nodiscard]] int64_t ParsedSize() const { return archive_filter_bytes(tar_->get(), 0); }

  // Keeps what is unread, and fills the rest of the buffer.
  void Refill() {
    if (!unread_.empty()) std::memmove(buffer_.data(), unread_.data(), unread_.size());
    const size_t count = stream_.Read(std::span(buffer_).subspan(unread_.size()));
    filled_ = unread_.size() + count;
    unread_ = {buffer_.data(), filled_};
  }

  // No exception may unwind through libarchive.
  static la_ssize_t Supply(archive* /*tar*/, void* context, const void** bytes) {
    auto& self = *static_cast<TarReader*>(context);
    try {
      if (self.unread_.empty()) self.Refill();
    } catch (...) {
      self.stream_failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
    *bytes = self.unread_.data();
    const auto size = static_cast<la_ssize_t>(std::exchange(self.unread_, {}).size());
    self.supplied_ += size;
    return size;
  }

  // Passes over the zeros that pad the last tar. Returns false if nothing else follows.
  bool SkipPadding() {
    while (true) {
      if (unread_.empty()) Refill();
      if (unread_.empty()) return false;
      const size_t zeros = std::min(unread_.find_first_not_of('\0'), unread_.size());
      if (zeros < unread_.size()) {
        unread_.remove_prefix(zeros - zeros % kTarBlock);
        return true;
      }
      unread_ = {};
    }
  }

  bool StartTar() {
    if (!is_first_ && !SkipPadding()) return false;
    if (unread_.size() < kVolumeHeadSize) Refill();
    if (unread_.empty()) Fail(EINVAL, "it is empty, which no tar is");
    const bool is_later_volume = ContinuesAVolume(unread_);
    supplied_ = 0;
    tar_ = std::make_unique<Libarchive>();
    archive_read_support_format_tar(tar_->get());
    const bool is_tar =
        archive_read_open(tar_->get(), this, nullptr, Supply, nullptr) == ARCHIVE_OK;
    if (is_later_volume) {
      Fail(ENOTSUP, "it is a later volume of a multi-volume tar; unpack the set with 'tar -xM'");
    }
    if (!is_tar) {
      FailReading(is_first_ ? "it is not a tar, or its start is damaged"
                            : "what follows the end of the tar is not another tar");
    }
    is_first_ = false;
    return true;
  }

  // `start` is where the last member ended.
  void EndTar(int64_t start) {
    if (std::cmp_less(ParsedSize() - start, kTarEndSize)) {
      FailReading("it lacks the mark that ends a tar, so it is cut short or damaged");
    }
    // Every buffer but the last holds whole blocks, so libarchive has read ahead only within one.
    const auto surplus = static_cast<size_t>(supplied_ - ParsedSize());
    unread_ = std::string_view(buffer_.data(), filled_).substr(filled_ - surplus);
    tar_.reset();
  }

  Member Accept(int result, archive_entry* entry) {
    // This warning is about a name that is not ASCII, which then keeps its bytes.
    const bool is_harmless = result == ARCHIVE_WARN && archive_errno(tar_->get()) == EILSEQ;
    const char* name =
        result == ARCHIVE_OK || is_harmless ? archive_entry_pathname(entry) : nullptr;
    if (name == nullptr) {
      FailReading(fmt::format("a header near offset {} of the tar cannot be read ({})",
                              ParsedSize(), tar_->reason()));
    }
    Member member = MemberOf(entry, name_ = name);
    size_ = member.attributes.size;
    offset_ = data_offset_ = 0;
    data_ = {};
    has_more_data_ = true;
    return member;
  }

  // Finds the next stored bytes of the member. A sparse file has holes before and after them.
  void FetchData() {
    while (has_more_data_ && data_.empty()) {
      const void* bytes = nullptr;
      size_t size = 0;
      la_int64_t offset = 0;
      const int result = archive_read_data_block(tar_->get(), &bytes, &size, &offset);
      if (result != ARCHIVE_OK && result != ARCHIVE_EOF) FailInMember();
      has_more_data_ = result == ARCHIVE_OK;
      data_offset_ = has_more_data_ ? offset : size_;
      if (has_more_data_) data_ = {static_cast<const char*>(bytes), size};
      if (data_offset_ < offset_ || data_offset_ > size_ || data_.size() > size_ - data_offset_) {
        FailReading(fmt::format("{}: its content does not fit its stated size", name_));
      }
    }
  }

  // Damage to the compressed data is no member's fault, whichever was being read when it showed.
  [[noreturn]] void FailReading(std::string_view reason) const {
    if (stream_failure_) std::rethrow_exception(stream_failure_);
    FailDamaged("{}", reason);
  }

  [[noreturn]] void FailInMember() const {
    FailReading(
        fmt::format("it ends within {}, so it is cut short, or is one volume of several", name_));
  }

  PlainStream stream_;
  std::exception_ptr stream_failure_;
  std::string buffer_ = std::string(kTarBufferSize, '\0');
  size_t filled_ = 0;
  std::string_view unread_;  // The end of the filled buffer, which libarchive has not been given.

  std::unique_ptr<Libarchive> tar_;  // Null between tars.
  int64_t supplied_ = 0;
  bool is_first_ = true;

  // These describe the member that is being read.
  bool has_member_ = false;
  std::string name_;
  uint64_t size_ = 0;
  uint64_t offset_ = 0;
  std::string_view data_;  // Its next stored bytes, which belong at data_offset_.
  uint64_t data_offset_ = 0;
  bool has_more_data_ = false;
};

}  // namespace

std::unique_ptr<ArchiveReader> OpenTar(int file, const TaskOptions& task) {
  return std::make_unique<TarReader>(file, task);
}

}  // namespace seqfs
