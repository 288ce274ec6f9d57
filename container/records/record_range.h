#pragma once

// Decoding the records in a range of one part.

#include <string>
#include <vector>

#include "container/records/line_printer.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

struct RecordRange : WalkedRange {
  struct Mark {
    size_t text_end;
    uint64_t unit_offset;
  };

  // The lines; or without a LineFormat, each key and each value after its length.
  std::string text;
  uint64_t count = 0;
  std::vector<Mark> marks;  // For each record, if there is a limit.
  uint64_t units_end = 0;   // Where the last whole unit ends; 0 if there is none.
  // The units that lie between the gaps, and whose records are left out all the same.
  std::vector<Gap> bad_units;
  uint64_t keys_hash = 0;  // As in PartInfo, if there is a catalog to compare with.
  TableSizes table_sizes_before;
  TableSizes table_sizes_after;
  std::string undecodable;  // As in LinePrinter.
};

struct RecordRequest {
  const Part& part;
  Span range;  // This and `stop` are as for WalkUnits.
  uint64_t stop;
  const LineFormat* format;  // May be null.
  TableSizes table_sizes;
  std::optional<uint64_t> limit;
  bool may_grow;
  // A guess ends before any unit that is large or damaged. So there is one of those at a time.
  bool is_guess;
  // If seqfs has checksums for the part: the catalog that has them, and the part's id in it.
  const Catalog* catalog;
  uint64_t part_id;
};

// `buffer` gives its memory to the result's text.
RecordRange ReadRecordRange(const RecordRequest& request, std::string buffer = {});

}  // namespace seqfs
