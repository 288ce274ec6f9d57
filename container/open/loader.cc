#include "container/open/loader.h"

#include <algorithm>
#include <set>

#include "container/base/fail.h"
#include "container/open/fit.h"
#include "container/open/members.h"
#include "container/open/scan.h"
#include "container/snapshot/salvage.h"
#include "container/snapshot/scan.h"
#include "container/snapshot/scan_plan.h"

namespace seqfs {
namespace {

// Up to this many parts are opened at once, so that a reader keeps them through another's commit.
constexpr size_t kMaxPartsOpenedEagerly = 256;

[[noreturn]] void RefuseEmptyFolder(const Layout& layout, const Survey& survey) {
  if (!survey.damaged.empty()) throw DamageError(survey.damaged[0].message);
  const auto& reasons = survey.strays;
  Fail(EINVAL,
       "{}: no SequenceFile or MapFile in this folder{}; name a container, or make one in "
       "a new or empty folder with 'mount --create' or 'pack'",
       layout.path, reasons.empty() ? "" : fmt::format(" ({})", reasons[0]));
}

bool IsAtOrBelow(std::string_view name, std::string_view top) {
  return name.starts_with(top) && (name.size() == top.size() || name[top.size()] == '/');
}

void Append(std::vector<std::string>& lines, const std::vector<std::string>& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

class Loader {
 public:
  // A member's uncommitted changes are not shown through its folder.
  Loader(const Layout& layout, const LoadOptions& options, bool is_member)
      : options_(options),
        is_member_(is_member),
        files_{layout, options.cache, std::make_shared<FilePool>(layout.storage),
               options.open.task} {}

  Loaded Run() && {
    hidden_ = ReadHiddenFiles(layout(), findings_);
    if (is_member_ && (std::exchange(hidden_.journal, nullptr) ||
                       layout().storage->Stat(layout().Hidden(kIntentName)))) {
      findings_.has_uncommitted_member = true;
      (options_.lists_parts_only ? findings_.notes : findings_.losses)
          .push_back(fmt::format(
              "{0}: it has uncommitted changes, which show only when it is opened itself; "
              "run 'seqfs commit {0}'",
              layout().path));
    }
    if (hidden_.journal && options_.lists_parts_only) {
      findings_.has_passed_over_journal = true;
      hidden_.journal.reset();
    }
    if (hidden_.journal && options_.only_journal_of &&
        hidden_.journal->manifest().lineage.commit != *options_.only_journal_of) {
      hidden_.journal.reset();
    }
    FindParts();
    if (hidden_.journal) LoadJournalBase();
    if (options_.lists_parts_only) ListParts();
    if (!loaded_.snapshot) LoadCommitted();
    NoteLeftoversAmongParts();
    return std::move(loaded_);
  }

 private:
  [[nodiscard]] const Layout& layout() const { return files_.layout; }

  void FindParts() {
    const Manifest* newest = hidden_.Newest();
    const size_t most_opened = std::min(kMaxPartsOpenedEagerly, files_.pool->capacity());
    const bool trusts = options_.trusts_names && newest != nullptr &&
                        (layout().storage->IsRemote() || newest->parts.size() > most_opened);
    survey_ = SurveyParts(layout(), *files_.pool, newest, [&](const PartInfo&) { return trusts; });
    // Trust is only for the usual case, in which nobody else has been at work.
    if (trusts && !FitOf(*newest, survey_, files_).is_exact) {
      survey_ = SurveyParts(layout(), *files_.pool, newest);
    }
    if (survey_.parts.empty() && newest == nullptr && !options_.allows_no_parts) {
      RefuseEmptyFolder(layout(), survey_);
    }
    files_.layout.access.mode &= survey_.mode | S_ISGID;
    for (const std::string& stray : survey_.strays) findings_.notes.push_back("skipped " + stray);
    for (const Survey::Damaged& file : survey_.damaged) findings_.faults.push_back(file.message);

    if (newest == nullptr) return;
    if (layout().shape == Shape::kFolder) return NoteStrangers(*newest, survey_, files_, findings_);
    // seqfs has written this file, but not in the commit that the hidden folder describes.
    if (survey_.container != 0 && !FitOf(*newest, survey_, files_).is_intact) {
      DisownHiddenFiles(layout(), survey_.container, hidden_, findings_);
    }
  }

  void NoteFit(const Fit& fit) {
    Append(findings_.faults, fit.cuts);
    // A commit would hide that a copy of a folder is incomplete. A single file that was replaced is
    // a whole container, though another.
    Append(layout().shape == Shape::kFolder ? findings_.faults : findings_.losses, fit.losses);
    is_exact_ = fit.is_exact;
  }

  void LoadJournalBase() {
    const Fit fit = FitOf(hidden_.journal->manifest(), survey_, files_);
    loaded_.journal_is_stranded = !fit.is_intact;
    if (fit.is_intact || !hidden_.committed) NoteFit(fit);
    if (fit.is_intact) {
      loaded_.snapshot = StoredSnapshot(files_, hidden_.journal->manifest());
      return OpenMovableParts(*loaded_.snapshot);
    }
    findings_.faults.push_back(
        layout().Hidden(kJournalName) +
        ": its changes are to parts that another program has since replaced, "
        "so they are not shown");
  }

  void ListParts() {
    if (hidden_.committed) NoteFit(FitOf(*hidden_.committed, survey_, files_));
    std::ranges::sort(survey_.members);
    for (const std::string& name : survey_.members) {
      if (const auto member = MemberLayout(name)) LoadMember(name, *member);
    }
    // The manifest still knows the header of a part that has lost its own.
    for (PartInfo& part : survey_.parts) {
      const PartInfo* known =
          hidden_.committed ? FindPart(hidden_.committed->parts, part.name) : nullptr;
      if (known != nullptr && known->is_checksummed &&
          Compare(*known, part, layout(), *files_.pool) != Likeness::kOther) {
        part.header = known->header;
      }
    }
    loaded_.snapshot =
        std::make_shared<Snapshot>(files_, ManifestOf(survey_), Catalog{}, Snapshot::Source::kScan);
  }

  void LoadCommitted() {
    std::shared_ptr<Snapshot> stored;
    if (hidden_.committed) {
      NoteFit(FitOf(*hidden_.committed, survey_, files_));
      loaded_.snapshot = stored = StoredSnapshot(files_, *hidden_.committed);
      if (is_exact_) return;
    }
    try {
      auto [earlier, salt] = JoinMembers(stored);
      loaded_.snapshot = Scan(files_, survey_, earlier.get(), salt, options_);
    } catch (const TableDamageError& error) {
      findings_.faults.emplace_back(error.what());
      loaded_.snapshot =
          stored ? Salvage(files_, survey_, *stored) : ScanIntoCatalog(files_, survey_);
    }
    // Only a snapshot that has something in common with the stored one takes on its lineage.
    if (stored &&
        loaded_.snapshot->manifest().lineage.commit != stored->manifest().lineage.commit) {
      if (loaded_.journal_is_stranded) return;  // A repair merges the two.
      DisownHiddenFiles(layout(), survey_.container, hidden_, findings_);
    }
  }

  // The names that are known without a scan, and a number that stands for them.
  std::pair<std::shared_ptr<Snapshot>, uint64_t> JoinMembers(std::shared_ptr<Snapshot> stored) {
    std::optional<MemberJoiner> joiner;
    std::ranges::sort(survey_.members);
    for (const std::string& name : survey_.members) {
      const auto member = MemberLayout(name);
      if (!member) continue;
      if (!joiner) {
        joiner.emplace(files_, stored ? stored->manifest() : ManifestOf(survey_));
        if (stored) joiner->Add({}, *stored);
      }
      joiner->Add(name, *LoadMember(name, *member));
    }
    loaded_.has_members = joiner.has_value();
    const uint64_t salt = joiner ? joiner->digest() : stored ? Hash(Pack(stored->manifest())) : 0;
    return {joiner ? std::move(*joiner).Finish() : std::move(stored), salt};
  }

  // Empty if it has no manifest, or if one that was read before describes it.
  [[nodiscard]] std::optional<Layout> MemberLayout(const std::string& name) const {
    const auto holds = [&](const PartInfo& part) { return IsAtOrBelow(part.name, name); };
    if (IsInMember(name) ||
        (hidden_.committed && std::ranges::any_of(hidden_.committed->parts, holds))) {
      return std::nullopt;
    }
    Layout member = layout();
    member.path = JoinPath(layout().path, name);
    if (const PartInfo* part = FindPart(survey_.parts, name)) {
      member.shape = part->is_map_file ? Shape::kMapFile : Shape::kSequenceFile;
    }
    if (!member.storage->Stat(member.Hidden(kManifestName))) return std::nullopt;
    return member;
  }

  [[nodiscard]] bool IsInMember(std::string_view name) const {
    while (!name.empty() && !members_.contains(name)) name = DirectoryOf(name);
    return !name.empty();
  }

  std::shared_ptr<Snapshot> LoadMember(const std::string& name, const Layout& member_layout) {
    LoadOptions options = options_;
    options.open.index_threshold = UINT64_MAX;
    options.trusts_names = false;
    options.earlier_scan.reset();
    Loaded member = Loader(member_layout, options, true).Run();
    members_.insert(name);
    for (const auto lines :
         {&Findings::faults, &Findings::losses, &Findings::hazards, &Findings::notes}) {
      for (const std::string& line : member.findings.*lines) {
        if (std::ranges::count(findings_.*lines, line) == 0) (findings_.*lines).push_back(line);
      }
    }
    findings_.is_mixture |= member.findings.is_mixture;
    findings_.has_uncommitted_member |= member.findings.has_uncommitted_member;
    // The member knows which of its parts are leftovers.
    const auto& shown = member.snapshot->manifest().parts;
    std::erase_if(survey_.parts, [&](const PartInfo& part) {
      return part.name.size() > name.size() && IsAtOrBelow(part.name, name) &&
             FindPart(shown, std::string_view(part.name).substr(name.size() + 1)) == nullptr;
    });
    return std::move(member.snapshot);
  }

  void NoteLeftoversAmongParts() {
    for (const PartInfo& part : survey_.retired) {
      findings_.hazards.push_back(
          layout().PartPath(part) +
          ": a later commit has retired this part, so it is not shown, but Hadoop would read it; "
          "'seqfs commit' sets it aside");
    }
    for (const std::string& path : survey_.hollow_parts) {
      findings_.hazards.push_back(path +
                                  ": an empty part, on which jobs fail; 'seqfs commit' removes it");
    }
    const bool is_marked = std::ranges::count(survey_.marked_folders, "") > 0;
    if (is_marked && hidden_.committed && !hidden_.journal) {
      findings_.is_mixture |= !is_exact_;
      (is_exact_ ? findings_.hazards : findings_.faults)
          .push_back(
              layout().MarkerPath() +
              (is_exact_
                   ? ": a leftover of a commit, on which jobs fail; 'seqfs commit' removes it"
                   : ": the parts were copied during a commit, and the hidden folder was not"));
    }
    std::set<std::string> folders(survey_.marked_folders.begin(), survey_.marked_folders.end());
    for (const PartInfo& part : survey_.parts) {
      if (part.is_trusted || part.folder_digest == 0) continue;
      if (hidden_.Newest() == nullptr || FindPart(hidden_.Newest()->parts, part.name) == nullptr) {
        folders.emplace(DirectoryOf(part.name));
      }
    }
    for (const std::string& folder : folders) {
      if (folder.empty() ? hidden_.Newest() == nullptr : !IsInMember(folder)) {
        NoteIncompleteCopy(folder, survey_, layout(), findings_);
      }
    }
  }

  const LoadOptions& options_;
  const bool is_member_;
  ContainerFiles files_;
  Survey survey_;
  bool is_exact_ = false;  // The parts are those of the manifest that is shown.
  std::set<std::string, std::less<>> members_;
  Loaded loaded_;
  HiddenFiles& hidden_ = loaded_.hidden;
  Findings& findings_ = loaded_.findings;
};

}  // namespace

std::shared_ptr<Snapshot> StoredSnapshot(const ContainerFiles& files, Manifest manifest) {
  Catalog catalog =
      OpenCatalog(*files.layout.storage, files.layout.Hidden(), manifest, files.cache);
  return std::make_shared<Snapshot>(files, std::move(manifest), std::move(catalog),
                                    Snapshot::Source::kOwnCatalog);
}

void OpenMovableParts(const Snapshot& snapshot) {
  const Layout& layout = snapshot.layout();
  for (const PartInfo& part : snapshot.manifest().parts) {
    const bool is_movable = part.is_staged || layout.shape == Shape::kSequenceFile;
    if (!is_movable || !layout.storage->Stat(layout.DataPath(part))) continue;
    // The pool may close it again, and a SequenceFile could not be found after a move.
    if (part.is_staged) {
      std::ignore = snapshot.PartOf(part.id)->Open();
    } else {
      snapshot.PartOf(part.id)->Pin();
    }
  }
}

Loaded Load(const Layout& layout, const LoadOptions& options) {
  return Loader(layout, options, false).Run();
}

std::vector<std::string> DescribeGaps(const Snapshot& snapshot) {
  std::vector<std::string> lines;
  for (const PartInfo& part : snapshot.manifest().parts) {
    const std::string path = snapshot.layout().DataPath(part);
    for (const Gap& gap : part.gaps) {
      lines.push_back(gap.Describe(path, gap.span.offset >= part.records_end));
    }
    if (part.has_doubled_sync) {
      lines.push_back(path + ": skipped a doubled sync entry, at which Hadoop stops reading");
    }
  }
  return lines;
}

}  // namespace seqfs
