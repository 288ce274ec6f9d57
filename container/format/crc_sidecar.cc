#include "container/format/crc_sidecar.h"

#include <libdeflate.h>

#include <algorithm>

#include "container/base/bytes.h"
#include "container/base/fail.h"
#include "container/base/path.h"

namespace seqfs {
namespace {

constexpr std::string_view kSidecarMagic{"crc\0", 4};
constexpr uint64_t kHeaderSize = 8;

class CheckedFile final : public File {
 public:
  CheckedFile(std::shared_ptr<File> file, std::shared_ptr<File> sidecar, uint64_t chunk_size,
              bool is_cut)
      : file_(std::move(file)),
        sidecar_(std::move(sidecar)),
        chunk_size_(chunk_size),
        sum_count_((sidecar_->Size() - kHeaderSize) / 4),
        is_cut_(is_cut) {}

  [[nodiscard]] uint64_t Size() const override { return file_->Size(); }

  size_t ReadAt(uint64_t offset, std::span<char> out) const override {
    const uint64_t first = offset / chunk_size_;
    const uint64_t end = (offset + out.size() + chunk_size_ - 1) / chunk_size_;
    if (first >= sum_count_) return file_->ReadAt(offset, out);
    std::string bytes((end - first) * chunk_size_, '\0');
    bytes.resize(file_->ReadAt(first * chunk_size_, bytes));
    const std::string sums =
        sidecar_->Read({kHeaderSize + 4 * first, 4 * (std::min(end, sum_count_) - first)});
    for (uint64_t i = 0; 4 * i < sums.size() && i * chunk_size_ < bytes.size(); ++i) {
      Check(first + i, std::string_view(bytes).substr(i * chunk_size_, chunk_size_),
            LoadU32(&sums[4 * i]));
    }
    const size_t skip = offset - first * chunk_size_;
    return skip < bytes.size() ? bytes.copy(out.data(), out.size(), skip) : 0;
  }

 private:
  void Check(uint64_t number, std::string_view chunk, uint32_t sum) const {
    if (libdeflate_crc32(0, chunk.data(), chunk.size()) == sum) return;
    const bool is_last = number + 1 == sum_count_;
    if (chunk.size() < chunk_size_ && (is_cut_ || !is_last)) return;  // The file was cut here.
    if (is_last) {  // The file may have grown since.
      uint32_t start_sum = 0;
      for (const char& byte : chunk) {
        start_sum = libdeflate_crc32(start_sum, &byte, 1);
        if (start_sum == sum) return;
      }
    }
    FailDamaged("the bytes at offset {} do not match the .crc file", number * chunk_size_);
  }

  std::shared_ptr<File> file_;
  std::shared_ptr<File> sidecar_;
  uint64_t chunk_size_;
  uint64_t sum_count_;
  bool is_cut_;
};

}  // namespace

std::string SidecarPath(std::string_view path) {
  return JoinPath(DirectoryOf(path), fmt::format(".{}.crc", NameOf(path)));
}

bool IsSidecarName(std::string_view name) {
  return name.starts_with('.') && name.ends_with(".crc");
}

std::shared_ptr<File> CheckAgainstSidecar(std::shared_ptr<File> file, std::shared_ptr<File> sidecar,
                                          bool is_cut) {
  std::string header(kHeaderSize, '\0');
  if (sidecar->ReadAt(0, header) < kHeaderSize || !header.starts_with(kSidecarMagic)) return file;
  const uint32_t chunk_size = LoadU32(&header[kSidecarMagic.size()]);
  if (chunk_size == 0 || chunk_size > kMiB) return file;
  return std::make_shared<CheckedFile>(std::move(file), std::move(sidecar), chunk_size, is_cut);
}

}  // namespace seqfs
