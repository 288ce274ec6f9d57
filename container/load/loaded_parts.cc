#include "container/load/loaded_parts.h"

#include "container/base/fail.h"
#include "container/base/observer.h"
#include "container/base/path.h"
#include "container/base/pipeline.h"
#include "container/catalog/sorter.h"

namespace seqfs {

LoadedParts::~LoadedParts() {
  if (is_released_) return;
  try {
    for (const Written& part : parts_) target_.storage->Remove(part.path);
  } catch (const Error&) {  // The next writer sweeps them.
  }
}

void LoadedParts::Write(LoadTarget target, LineReader& lines, const LineParser& parser,
                        const TaskOptions& task) {
  target_ = std::move(target);
  format_.emplace(target_.model);
  target_.has_map_files ? WriteSorted(lines, parser, task) : WriteInOrder(lines, parser, task);
  if (parts_.empty() && target_.needs_a_part) OpenPart();
  if (data_) ClosePart();
  task.FailIfCancelled();
}

void LoadedParts::ParseAll(LineReader& lines, absl::FunctionRef<Batch(std::string_view)> parse,
                           absl::FunctionRef<void(const Batch&)> consume, const TaskOptions& task) {
  constexpr size_t kLargeChunk = 16 * kMiB;
  Progress progress("loading", kUnknownTotal, task);
  Pipeline<Batch> pipeline([&](const Batch& batch) {
    records_ += batch.outcome.records;
    if (batch.outcome.misfit) {
      Fail(EINVAL, "{}: line {}: {}; nothing was stored", lines.name(), records_ + 1,
           *batch.outcome.misfit);
    }
    consume(batch);
  });
  for (std::string chunk = lines.Next(); !chunk.empty(); chunk = lines.Next()) {
    const size_t size = chunk.size();
    pipeline.Submit([parse, chunk = std::move(chunk)] { return parse(chunk); });
    if (size > kLargeChunk) pipeline.Drain();
    progress.Advance(size);
  }
  pipeline.Drain();
}

void LoadedParts::WriteInOrder(LineReader& lines, const LineParser& parser,
                               const TaskOptions& task) {
  const auto encode = [&](std::string_view chunk) {
    Batch batch{.encoded = std::make_unique<UnitEncoder>(*format_)};
    batch.outcome =
        parser.Parse(chunk, [&](auto key, auto value) { batch.encoded->Add(key, value); });
    batch.encoded->EndBlock();
    return batch;
  };
  ParseAll(lines, encode, [this](const Batch& batch) { Store(batch); }, task);
}

void LoadedParts::WriteSorted(LineReader& lines, const LineParser& parser,
                              const TaskOptions& task) {
  const auto gather = [&](std::string_view chunk) {
    Batch batch;
    batch.outcome = parser.Parse(chunk, [&](auto key, auto value) {
      AppendString(batch.records, key);
      AppendString(batch.records, value);
    });
    return batch;
  };
  Sorter sorter;
  const auto sort = [&](const Batch& batch) {
    for (Input in(batch.records); !in.AtEnd();) {
      const uint64_t start = in.position();
      const std::string sort_key = format_->key.SortKey(in.String());
      in.String();
      sorter.Add(sort_key, std::string_view(batch.records).substr(start, in.position() - start));
    }
  };
  ParseAll(lines, gather, sort, task);

  Pipeline<Batch> pipeline([this](const Batch& batch) { Store(batch); });
  std::string records;
  const auto submit = [&] {
    task.FailIfCancelled();
    pipeline.Submit([this, records = std::exchange(records, {})]() mutable {
      Batch batch{.encoded = std::make_unique<UnitEncoder>(*format_),
                  .records = std::move(records)};
      for (Input in(batch.records); !in.AtEnd();) {
        const std::string_view key = in.String();
        batch.encoded->Add(key, in.String());
      }
      batch.encoded->EndBlock();
      return batch;
    });
  };
  for (const auto rows = sorter.Finish(); rows->Next();) {
    if (records.append(rows->value()).size() >= kMiB) submit();
  }
  submit();
  pipeline.Drain();
}

void LoadedParts::Store(const Batch& batch) {
  Input bytes(batch.encoded->bytes());
  Input records(batch.records);
  for (const UnitEncoder::Encoded& unit : batch.encoded->units()) {
    if (data_ && data_->size() >= target_.part_size) ClosePart();
    if (!data_) OpenPart();
    const Span span = data_->AppendUnit(bytes.Take(unit.size));
    for (size_t i = 0; target_.has_map_files && i < unit.count; ++i) {
      index_.Add(records.String(), span.offset);
      records.String();
    }
  }
}

void LoadedParts::OpenPart() {
  const std::string path = target_.path_of_part(parts_.size());
  const Written& part =
      parts_.emplace_back(path, target_.base != 0 ? target_.model : NewHeader(target_.model));
  if (target_.has_map_files) target_.storage->MakeDirectory(path, target_.directory_owner);
  data_.emplace(target_.storage->Create(target_.has_map_files ? JoinPath(path, kMapDataName) : path,
                                        target_.file_owner),
                part.header, target_.base);
}

void LoadedParts::ClosePart() {
  if (data_->stored_own_marker()) {
    Fail(EINVAL,
         "the records hold the sync marker of the file that they are for, which would mislead "
         "Hadoop; load them into another");
  }
  data_->Finish();
  Written& part = parts_.back();
  part.length = data_->size();
  data_.reset();
  if (!target_.has_map_files) return;
  WriteMapIndex(target_.storage->Create(JoinPath(part.path, kMapIndexName), target_.file_owner),
                part.header.key_class, std::exchange(index_, IndexSampler()).entries());
  target_.storage->SyncDirectory(part.path);
}

}  // namespace seqfs
