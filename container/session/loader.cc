#include "container/session/loader.h"

#include <algorithm>

#include "container/base/fail.h"
#include "container/snapshot/derive.h"
#include "container/snapshot/scan_cache.h"

namespace seqfs {
namespace {

// A lookup asks every part.
constexpr size_t kMaxIndexedParts = 256;

struct Fit {
  bool is_exact = true;   // The parts are the manifest's, and no others.
  bool is_intact = true;  // All that the manifest describes is still there, if perhaps cut short.
  std::vector<std::string> cuts;
  std::vector<std::string> losses;
};

Fit FitOf(const Manifest& manifest, const Survey& survey, const Site& site, bool by_time = false) {
  Fit fit;
  size_t published = 0;
  for (const PartInfo& known : manifest.parts) {
    if (known.is_staged) continue;
    ++published;
    const PartInfo* found = FindPart(survey.parts, known.name);
    const Likeness likeness =
        found != nullptr ? Compare(known, *found, site.layout, *site.files) : Likeness::kOther;
    if (likeness == Likeness::kCut) {
      fit.cuts.push_back(fmt::format("{}: cut short at offset {}; {} bytes are missing",
                                     site.layout.DataPath(known), found->length,
                                     known.length - found->length));
    }
    if (likeness == Likeness::kOther && known.is_ours) {
      fit.losses.push_back(fmt::format(
          "{}: {} since the last commit, with its {} records; put it back before anything is "
          "written",
          site.layout.DataPath(known), found != nullptr ? "replaced" : "missing", known.records));
    }
    fit.is_intact &= likeness != Likeness::kOther;
    fit.is_exact &= likeness != Likeness::kOther && likeness != Likeness::kGrown &&
                    (!by_time || found->mtime == known.mtime);
  }
  fit.is_exact &= published == survey.parts.size();
  return fit;
}

bool SuitsIndexes(const Survey& survey, const OpenOptions& options) {
  uint64_t size = 0;
  for (const PartInfo& part : survey.parts) {
    if (!part.is_map_file || part.header.key_class != kTextClass ||
        part.name.find('/') != std::string::npos) {
      return false;
    }
    size += part.length;
  }
  return size >= options.index_threshold && survey.parts.size() <= kMaxIndexedParts;
}

// Derives a snapshot from `earlier`, which may be null, and from what is cached. An entry in the
// cache is replaced if it is found to be damaged.
std::shared_ptr<Snapshot> Scan(const Site& site, const Survey& survey, const Snapshot* earlier,
                               const OpenOptions& options, bool may_use_indexes) {
  const ScanCache cache(options.scan_cache, site,
                        earlier != nullptr ? Hash(Pack(earlier->manifest())) : 0);
  auto cached = cache.Load();
  try {
    // Found later, damage to this copy would pass for damage to the container's own catalog.
    if (cached && earlier != nullptr) cached->catalog().Verify();
  } catch (const TableDamageError&) {
    cached = nullptr;
  }
  if (cached && FitOf(cached->manifest(), survey, site, true).is_exact) return cached;
  if (earlier == nullptr && may_use_indexes && SuitsIndexes(survey, options)) {
    try {
      return Snapshot::FromIndexes(site, ManifestOf(survey));
    } catch (const NeedsScanError&) {  // The scan reports whatever is wrong.
    }
  }
  std::shared_ptr<Snapshot> scanned;
  try {
    scanned = earlier != nullptr ? Derive(site, survey, earlier, Reuse::kAll)
                                 : Derive(site, survey, cached.get(), Reuse::kLocations);
  } catch (const TableDamageError&) {
    if (earlier != nullptr) throw;
    scanned = Derive(site, survey, nullptr, Reuse::kLocations);
  }
  // An empty container is quicker to scan than to look up.
  if (std::any_of(survey.parts.begin(), survey.parts.end(),
                  [](const PartInfo& part) { return part.length > part.header.size; })) {
    cache.Save(*scanned);
  }
  return scanned;
}

void ReadHiddenFiles(const Layout& layout, Loaded& loaded) {
  Storage& storage = *layout.storage;
  try {
    if (const std::string path = layout.Hidden(kManifestName); storage.Stat(path)) {
      loaded.committed = Unpack<Manifest>(ReadDocument(*storage.Open(path), path).body);
    }
  } catch (const DamageError& error) {
    loaded.faults.push_back(
        fmt::format("{}; attributes, links and checksums are lost", error.what()));
  }
  try {
    if (const std::string path = layout.Hidden(kJournalName); storage.Stat(path)) {
      loaded.journal = std::make_unique<JournalReader>(storage.Open(path), path);
    }
  } catch (const DamageError& error) {
    loaded.faults.push_back(fmt::format("{}; the uncommitted changes are not shown", error.what()));
  }
}

// Now, since a writer's next commit renames them.
void OpenStagedParts(const Snapshot& snapshot) {
  for (const PartInfo& part : snapshot.manifest().parts) {
    if (part.is_staged && snapshot.layout().storage->Stat(snapshot.layout().DataPath(part))) {
      std::ignore = snapshot.PartOf(part.id)->Open();
    }
  }
}

[[noreturn]] void RefuseEmptyFolder(const Layout& layout, const Survey& survey) {
  const auto& reasons = survey.damaged.empty() ? survey.strays : survey.damaged;
  Fail(EINVAL,
       "{}: no SequenceFile or MapFile in this folder{}; name a container, or make one in "
       "a new or empty folder with 'mount --create' or 'pack'",
       layout.path, reasons.empty() ? "" : fmt::format(" ({})", reasons[0]));
}

}  // namespace

std::shared_ptr<Snapshot> StoredSnapshot(const Site& site, Manifest manifest) {
  Catalog catalog = OpenCatalog(*site.layout.storage, site.layout.Hidden(), manifest, site.cache);
  return std::make_shared<Snapshot>(site, std::move(manifest), std::move(catalog),
                                    Snapshot::Source::kOwnCatalog);
}

Loaded Load(Layout layout, const OpenOptions& options, std::shared_ptr<Cache> cache,
            bool trusts_names) {
  Loaded loaded;
  ReadHiddenFiles(layout, loaded);
  const Manifest* newest = loaded.journal     ? &loaded.journal->manifest()
                           : loaded.committed ? &*loaded.committed
                                              : nullptr;
  const auto files = std::make_shared<FilePool>(layout.storage);
  const auto known = newest != nullptr ? newest->parts : std::vector<PartInfo>();
  Survey survey = SurveyParts(layout, *files, known, trusts_names);
  // Trust is only for the usual case, in which nobody else has been at work.
  if (trusts_names &&
      !std::all_of(survey.parts.begin(), survey.parts.end(),
                   [&](const PartInfo& part) { return FindPart(known, part.name); })) {
    survey = SurveyParts(layout, *files, known);
  }
  if (survey.parts.empty() && newest == nullptr) RefuseEmptyFolder(layout, survey);
  layout.access.mode &= survey.mode;
  const Site site{std::move(layout), std::move(cache), files};
  loaded.strays = survey.strays;
  loaded.faults.insert(loaded.faults.end(), survey.damaged.begin(), survey.damaged.end());

  Fit fit;
  if (loaded.journal) {
    fit = FitOf(loaded.journal->manifest(), survey, site);
    loaded.journal_is_stranded = !fit.is_intact;
    if (fit.is_intact) {
      loaded.snapshot = StoredSnapshot(site, loaded.journal->manifest());
      OpenStagedParts(*loaded.snapshot);
    } else {
      loaded.faults.push_back(site.layout.Hidden(kJournalName) +
                              ": its changes are to parts that another program has since replaced, "
                              "so they are not shown");
    }
  }
  if (!loaded.snapshot && loaded.committed) {
    fit = FitOf(*loaded.committed, survey, site);
    const auto stored = StoredSnapshot(site, *loaded.committed);
    try {
      loaded.snapshot = fit.is_exact ? stored : Scan(site, survey, stored.get(), options, false);
    } catch (const TableDamageError& error) {
      loaded.faults.emplace_back(error.what());
      loaded.snapshot = Derive(site, survey, stored.get(), Reuse::kSalvage);
    }
  }
  if (!loaded.snapshot) loaded.snapshot = Scan(site, survey, nullptr, options, true);
  loaded.faults.insert(loaded.faults.end(), fit.cuts.begin(), fit.cuts.end());
  loaded.losses = std::move(fit.losses);
  return loaded;
}

std::shared_ptr<Snapshot> Rescan(const Snapshot& snapshot, const OpenOptions& options,
                                 bool salvage) {
  const Site& site = snapshot.site();
  const Survey survey = SurveyParts(site.layout, *site.files, snapshot.manifest().parts);
  if (salvage) return Derive(site, survey, &snapshot, Reuse::kSalvage);
  auto scanned = Derive(site, survey, nullptr, Reuse::kLocations);
  ScanCache(options.scan_cache, site, 0).Save(*scanned);
  return scanned;
}

std::vector<std::string> DescribeGaps(const Snapshot& snapshot) {
  std::vector<std::string> lines;
  for (const PartInfo& part : snapshot.manifest().parts) {
    const std::string path = snapshot.layout().DataPath(part);
    for (const Gap& gap : part.gaps) {
      lines.push_back(fmt::format("{}: skipped {} {} bytes at offset {} ({})", path, gap.span.size,
                                  gap.span.offset >= part.records_end ? "torn" : "damaged",
                                  gap.span.offset, gap.cause));
    }
    if (part.has_doubled_sync) {
      lines.push_back(path + ": skipped a doubled sync entry, at which Hadoop stops reading");
    }
  }
  return lines;
}

}  // namespace seqfs
