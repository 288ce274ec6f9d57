#include "container/check/content_checker.h"

#include "container/storage/archive.h"

namespace seqfs {
namespace {

constexpr uint64_t kBatchSize = 2 * kMiB;

}  // namespace

std::optional<std::string> FindDamage(uint64_t size,
                                      absl::FunctionRef<void(uint64_t, std::span<char>)> read) {
  thread_local std::string piece;
  piece.resize(std::max<uint64_t>(piece.size(), std::min(size, kLargeValue)));
  try {
    for (uint64_t done = 0; done < size; done += piece.size()) {
      read(done, std::span(piece).first(std::min<uint64_t>(piece.size(), size - done)));
    }
  } catch (const Error& error) {
    if (error.code() != EIO) throw;
    return error.what();
  }
  return std::nullopt;
}

std::string ContentChecker::PlaceOf(uint64_t part, uint64_t offset) {
  std::string place;
  AppendU64(place, part);
  AppendU64(place, offset);
  return place;
}

ContentChecker::ContentChecker(const Snapshot& snapshot, std::unique_ptr<Cursor> files,
                               uint64_t total_size, Inspection& result)
    : snapshot_(snapshot),
      files_(std::move(files)),
      has_more_(files_->Next()),
      progress_("checking", total_size, snapshot.files().task),
      pipeline_([&result](const Findings& findings) {
        for (const auto& [file, cause] : findings) {
          result.damaged_files[file.first] = cause;
          result.damaged_parts.insert(file.second.record->part);
        }
      }) {
  progress_.Advance(0);  // So that it is the task that is shown, and not each part's scan.
}

void ContentChecker::Submit() {
  batch_size_ = 0;
  pipeline_.Submit([this, files = std::exchange(batch_, {})] {
    Findings findings;
    for (const Stored& file : files) {
      const Record& record = *file.second.record;
      const uint64_t size = file.second.attributes.size;
      const Part& part = *snapshot_.PartOf(record.part);
      if (auto cause =
              FindDamage(size, [&](auto at, auto out) { part.Read(record, size, at, out); })) {
        findings.emplace_back(file, std::move(*cause));
      }
    }
    return findings;
  });
}

void ContentChecker::CheckBefore(uint64_t part, uint64_t offset) {
  for (const std::string end = PlaceOf(part, offset); has_more_ && files_->key() < end;) {
    const uint64_t size =
        batch_.emplace_back(Unpack<Stored>(files_->value())).second.attributes.size;
    has_more_ = files_->Next();
    batch_size_ += size + kKiB;
    progress_.Advance(size);
    if (batch_size_ >= kBatchSize) Submit();
  }
}

void ContentChecker::Finish() {
  CheckBefore(UINT64_MAX, UINT64_MAX);
  Submit();
  pipeline_.Drain();
}

}  // namespace seqfs
