#include "container/journal/journal_reader.h"

#include "container/base/fail.h"
#include "container/storage/archive.h"

namespace seqfs {

JournalReader::JournalReader(std::shared_ptr<File> file, const std::string& path)
    : file_(std::move(file)), path_(path), scanner_(*file_, path) {
  const auto first = scanner_.Next();
  if (!first || first->number >= kStartRecords) FailDamaged("{}: its start is damaged", path);
  start_ = first->body;
  run_id_ = scanner_.id();
  data_ = std::make_shared<JournalFile>(file_, scanner_.id(), path);
  next_number_ = kStartRecords;
  end_ = first->span.end();
}

bool JournalReader::WasSynced(uint64_t number) {
  if (!synced_records_) {
    synced_records_ = 0;
    SealedScanner all(*file_, path_);
    while (const auto record = all.Next()) {
      if (record->number < kStartRecords) continue;
      synced_records_ = std::max(*synced_records_, Unpack<Lookback>(record->body).synced_records);
    }
  }
  return number < *synced_records_;
}

std::optional<JournalReader::Step> JournalReader::Next() {
  auto record = scanner_.Next();
  if (record && record->number < kStartRecords) {
    end_ = record->span.end();
    record = scanner_.Next();
  }
  if (!record || record->number < next_number_) return std::nullopt;
  Step step{.data = {data_, record->span}, .lost = record->number - next_number_};
  if (step.lost > 0 && !WasSynced(next_number_)) return std::nullopt;
  Unpacker fields(record->body);
  fields(step.lookback, step.change);
  step.change.data = fields.Rest();
  next_number_ = record->number + 1;
  end_ = record->span.end();
  NoteInRun(step.change);
  return step;
}

void JournalReader::NoteInRun(const Change& change) {
  if (change.kind == Change::Kind::kContinue) {
    successor_ = change.successor;
    return;
  }
  if (change.kind == Change::Kind::kMark) {
    if (change.data.size() == sizeof run_id_) run_id_ = LoadU64(change.data.data());
    return;
  }
  if (runs_.empty() || runs_.back().id != run_id_) runs_.push_back({run_id_});
  runs_.back().end = next_number_;
}

}  // namespace seqfs
