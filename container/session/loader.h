#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "container/journal/journal_reader.h"
#include "container/options.h"
#include "container/parts/survey.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

// What is on disk, read without changing any of it.
struct Loaded {
  std::shared_ptr<Snapshot> snapshot;
  std::optional<Manifest> committed;
  // At its start, if there is a journal. It builds on `snapshot`, unless it is stranded.
  std::unique_ptr<JournalReader> journal;
  bool journal_is_stranded = false;
  std::vector<std::string> strays;
  std::vector<std::string> losses;  // Parts of ours that are gone since the last commit.
  std::vector<std::string> faults;  // What needs a repair before anything is written.
};

// There must be no intent, or else `layout` previews it. `trusts_names` is as for SurveyParts.
Loaded Load(Layout layout, const OpenOptions& options, std::shared_ptr<Cache> cache,
            bool trusts_names = false);

// A snapshot of the same parts that relies on neither their indexes nor the scan cache nor, with
// `salvage`, the soundness of the catalog.
std::shared_ptr<Snapshot> Rescan(const Snapshot& snapshot, const OpenOptions& options,
                                 bool salvage);

// The snapshot that a manifest in the hidden folder describes, whatever has become of its parts.
std::shared_ptr<Snapshot> StoredSnapshot(const Site& site, Manifest manifest);

// One line for each stretch of the parts that holds no readable record.
std::vector<std::string> DescribeGaps(const Snapshot& snapshot);

}  // namespace seqfs
