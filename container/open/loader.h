#pragma once

#include <memory>
#include <string>
#include <vector>

#include "container/open/hidden_files.h"
#include "container/options.h"
#include "container/snapshot/snapshot.h"

namespace seqfs {

// What is on disk, read without changing any of it.
struct Loaded {
  std::shared_ptr<Snapshot> snapshot;
  HiddenFiles hidden;  // Its journal builds on `snapshot`, unless it is stranded.
  bool journal_is_stranded = false;
  bool has_members = false;
  Findings findings;
};

struct LoadOptions {
  OpenOptions open;
  std::shared_ptr<Cache> cache;
  // Where there are many parts, or each look takes a request, known ones need not be opened.
  bool trusts_names = false;
  // For a repair: shows a journal on its own manifest, even if parts of that have been replaced.
  bool shows_stranded_journal = false;
  // For a refresh: passes over any journal that does not build on the commit with this id.
  std::optional<uint64_t> only_journal_of{};
  // For a refresh: a scan of the same parts, which stands in if the scan cache has none.
  std::shared_ptr<const Snapshot> earlier_scan{};
  // For work on records: the snapshot has the committed parts as they are on disk, and no names.
  // Nothing is scanned, and a journal is only noted in the findings.
  bool lists_parts_only = false;
  bool allows_no_parts = false;
};

// No intent may be in force, or else `layout` previews it.
Loaded Load(const Layout& layout, const LoadOptions& options);

// The snapshot that a manifest in the hidden folder describes, whatever has become of its parts.
std::shared_ptr<Snapshot> StoredSnapshot(const ContainerFiles& files, Manifest manifest);

// Opens the files that a commit renames or replaces, so that they stay readable.
void OpenMovableParts(const Snapshot& snapshot);

// One line for each stretch of the parts that holds no readable record.
std::vector<std::string> DescribeGaps(const Snapshot& snapshot);

}  // namespace seqfs
