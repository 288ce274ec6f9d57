#pragma once

#include <absl/functional/function_ref.h>

#include "container/format/unit.h"
#include "container/storage/output.h"

namespace seqfs {

// Lays units out in a file, with sync entries between them, and never two of those in a row.
class SequenceWriter {
 public:
  // Returns the next piece of a value, or nothing after the last.
  using PieceSource = absl::FunctionRef<std::string_view()>;

  // With `base` 0, writes the header. Otherwise `file` gets a tail for a file that has that header,
  // is `base` bytes long and does not end in a sync entry. Offsets count from that file's start.
  SequenceWriter(std::shared_ptr<WritableFile> file, Header header, uint64_t base = 0);

  [[nodiscard]] const Format& format() const { return format_; }
  [[nodiscard]] uint64_t size() const { return base_ + out_.size(); }
  // Whether a tail's data held the file's marker, which would mislead a reader of splits.
  [[nodiscard]] bool stored_own_marker() const { return stored_own_marker_; }

  // Takes a unit from UnitEncoder.
  Span AppendUnit(std::string_view unit);
  // Takes a unit that is too large for memory, as another file of this format stores it.
  Span AppendUnit(PieceSource pieces);
  // Encodes a value that is too large for memory as a unit of its own.
  Span AppendRecord(std::string_view key, uint64_t value_size, PieceSource pieces);
  // Flushes and syncs.
  void Finish() { out_.Finish(); }

 private:
  uint64_t StartUnit();
  void Put(std::string_view bytes);

  Format format_;
  Output out_;
  uint64_t base_;
  uint64_t last_sync_ = 0;
  bool stored_own_marker_ = false;
  std::string seam_;  // The last bytes stored, for a marker that spans two pieces.
};

}  // namespace seqfs
