// Loading into a container that no catalog describes, as other programs' tables and logs are.

#include <charconv>

#include "container/base/fail.h"
#include "container/base/observer.h"
#include "container/load/load.h"
#include "container/open/recovery.h"
#include "container/parts/part_labels.h"
#include "container/store/intent_reader.h"
#include "container/store/part_store.h"
#include "container/work/sweep.h"

namespace seqfs {
namespace {

// Whether a record or a block could follow at once: the file ends with a whole one, or its header.
bool EndsWithWholeUnit(const Part& part, const PartInfo& info) {
  const auto file = part.Open()->raw;
  uint64_t start = info.header.size;
  for (uint64_t back = 256 * kKiB; back < info.length - info.header.size; back *= 4) {
    const uint64_t from = info.length - back;
    if (const auto sync = FindSyncEntry(part.format(), *file, from, info.length, info.length)) {
      start = *sync;
      break;
    }
  }
  uint64_t units_end = start;
  while (start < info.length) {
    const ScannedRange found = ScanRange(part.format(), *file, {start, info.length - start});
    if (!found.gaps.empty() || found.has_doubled_sync) return false;
    if (!found.records.empty()) units_end = found.records.back().unit.end();
    start = found.span.end();
  }
  return units_end == info.length;
}

bool CanTakeTail(const Snapshot& listed) {
  const Layout& layout = listed.layout();
  const PartInfo& part = listed.manifest().parts.at(0);
  // A file with another hard link is shared with a copy of the container.
  return part.header.version == kNewestVersion &&
         layout.storage->Stat(layout.path).value_or(Attributes{}).links == 1 &&
         EndsWithWholeUnit(*listed.PartOf(part.id), part);
}

// A free name that sorts after all parts, so that the records are read in the order of their loads.
std::string NameAfter(const Layout& layout, const std::string& last) {
  std::string prefix = last < OwnPartName(0) ? "" : last + '-';
  uint64_t number = 0;
  if (const size_t own = last.rfind("part-");
      own != std::string::npos && IsOwnPartName(last.substr(own))) {
    std::from_chars(last.data() + own + std::strlen("part-"), last.data() + last.size(), number);
    if (last.substr(0, own) + OwnPartName(number + 1) > last) {
      prefix = last.substr(0, own);
    } else {
      number = 0;
    }
  }
  while (layout.storage->Stat(JoinPath(layout.path, prefix + OwnPartName(number))) ||
         prefix + OwnPartName(number) <= last)
    ++number;
  return prefix + OwnPartName(number);
}

void AddTail(const Layout& layout, const LoadedParts::Written& tail, uint64_t base,
             IntentBuilder& steps) {
  if (layout.storage->IsOpenForWriting(layout.path)) {
    Fail(ETXTBSY, "{}: another program has it open for writing, so nothing was stored",
         layout.path);
  }
  const auto file = layout.storage->OpenForWriting(layout.path);
  if (file->Size() != base || ReadHeader(*file).marker != tail.header.marker) {
    Fail(ESTALE, "{}: another program has changed it, so nothing was stored", layout.path);
  }
  file->Reserve(
      {base, tail.length - base + 1});  // A full disk has to show before the commit point.
  steps.Append(tail.path, layout.path, base);
}

bool NeedsCatalog(const Layout& layout, const Recovered& opened) {
  const Findings& findings = opened.findings;
  const Snapshot& listed = opened.tree->snapshot();
  const auto& parts = listed.manifest().parts;
  return !findings.faults.empty() || !findings.leftovers.empty() || !findings.hazards.empty() ||
         layout.storage->Stat(layout.Hidden(kManifestName)) ||
         layout.storage->Stat(layout.Hidden(kJournalName)) ||
         std::ranges::any_of(parts, &PartInfo::is_map_file) ||
         (parts.empty() && !findings.notes.empty()) ||
         (layout.shape == Shape::kSequenceFile && !CanTakeTail(listed));
}

}  // namespace

std::optional<uint64_t> TryToLoadBeside(const Layout& layout, LoadRequest& request) {
  Tenure tenure(layout, {});
  if (const auto intent = FindIntent(layout);
      intent && intent->standing == FoundIntent::Standing::kInForce) {
    Log(layout.path +
        ": first finishing a load or commit that was cut off, whose records count as stored");
  }
  const Recovered opened =
      RecoverOnDisk(layout, tenure,
                    {.open = {.scan_cache = ""},
                     .cache = std::make_shared<Cache>(OpenOptions().cache_size),
                     .lists_parts_only = true,
                     .allows_no_parts = true});
  if (NeedsCatalog(layout, opened)) return std::nullopt;
  const Layout& found = opened.tree->snapshot().layout();  // It has the permissions of the parts.
  const Manifest& manifest = opened.tree->snapshot().manifest();
  const bool is_empty = manifest.parts.empty();
  if (!is_empty) request.CheckFits(layout, manifest);
  Sweep(layout, {});

  const bool is_tail = layout.shape == Shape::kSequenceFile;
  const uint64_t base = is_tail ? manifest.parts[0].length : 0;
  LoadedParts parts;
  request.Write(
      parts, {.storage = layout.storage,
              .model = is_empty  ? request.NewModel()
                       : is_tail ? manifest.parts[0].header
                                 : manifest.model,
              .part_size = is_tail ? UINT64_MAX : request.NewPartSize(),
              .file_owner = found.FileOwner(),
              .path_of_part =
                  [&](size_t number) { return layout.PartPath({.id = number, .is_staged = true}); },
              .base = base,
              .needs_a_part = is_empty});
  if (parts.parts().empty()) return 0;

  const PartStore store(layout, std::nullopt);
  const Intent intent = store.PrepareSteps([&](IntentBuilder& steps) {
    if (is_tail) return AddTail(layout, parts.parts()[0], base, steps);
    std::string name = is_empty ? "" : manifest.parts.back().name;
    for (const LoadedParts::Written& part : parts.parts()) {
      name = NameAfter(layout, name);
      steps.Install(IntentBuilder::kInstall, part.path, JoinPath(layout.path, name));
    }
  });
  layout.storage->SyncDirectory(layout.Root());  // The hidden folder may be new.
  tenure.Verify([] { return true; });
  parts.Release();
  tenure.Change([&] { store.TakeSteps(intent); });
  Sweep(layout, {});
  return parts.records();
}

}  // namespace seqfs
