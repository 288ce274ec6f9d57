#include "container/records/record_stream.h"

#include <thread>

#include "container/base/observer.h"
#include "container/location.h"
#include "container/open/storage_for.h"
#include "container/parts/survey.h"

namespace seqfs {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kRecordSliceSize = kMiB;
// Fewer records than this are read sooner than other threads would help.
constexpr uint64_t kFewRecords = 10'000;

}  // namespace

ReadResult RecordStream::Run() && {
  while (true) {
    const auto start = std::chrono::steady_clock::now();
    const uint64_t before = result_.records;
    try {
      if (!ReadPass() || !options_.follows) return result_;
    } catch (const Error& error) {
      // A part was renamed or removed between the listing and the reading.
      const bool is_race = error.code() == ENOENT || error.code() == EREMCHG ||
                           (error.code() == EIO && error.kind() == ErrorKind::kOther);
      constexpr int kMostRaces = 20;
      if (!options_.follows || !has_opened_ || !is_race || ++failed_passes_ > kMostRaces) throw;
    }
    Pause(result_.records == before ? std::chrono::steady_clock::now() - start : 0s);
  }
}

// Looking for news takes at most a tenth of the time.
void RecordStream::Pause(std::chrono::steady_clock::duration last_pass) const {
  const auto end = std::chrono::steady_clock::now() +
                   std::max<decltype(last_pass)>(IsUrl(location_) ? 2s : 200ms, 9 * last_pass);
  while (std::chrono::steady_clock::now() < end) {
    options_.task.FailIfCancelled();
    std::this_thread::sleep_for(50ms);
  }
}

Recovered RecordStream::Open() {
  const LoadOptions load{.open = {.scan_cache = ""},
                         .cache = std::make_shared<Cache>(OpenOptions().cache_size),
                         .lists_parts_only = true,
                         .allows_no_parts = options_.follows};
  const Layout layout = Layout::Discover(StorageFor(location_, load.cache), location_);
  RequireReadableHiddenFolder(layout);
  has_opened_ = true;
  return RecoverInMemory(layout, load);
}

bool RecordStream::ReadPass() {
  const Recovered opened = Open();
  const Snapshot& parts = opened.tree->snapshot();
  const auto& committed = opened.hidden.committed;
  NoteFindings(opened.findings, parts.layout());
  RefuseIfRewritten(parts.manifest(), committed);
  cataloged_ = committed ? StoredSnapshot(parts.files(), *committed) : nullptr;
  scans_.clear();
  jobs_.clear();
  for (const PartInfo& part : parts.manifest().parts) {
    Bookmark& bookmark = BookmarkOf(part, parts.manifest());
    if (part.length < bookmark.offset) {
      Fail(ESTALE, "{}: it has become shorter, so it cannot be followed",
           parts.layout().DataPath(part));
    }
    if (part.length == bookmark.length) continue;
    NoteUnknownClasses(part.header);
    const PartInfo* known = committed ? FindPart(committed->parts, part.name) : nullptr;
    const bool has_checksums =
        known != nullptr && known->is_checksummed && known->Identity() == part.Identity();
    scans_.push_back(
        {parts.PartOf(part.id).get(), {bookmark.offset, part.length - bookmark.offset}});
    jobs_.push_back({&part, &bookmark, has_checksums ? known : nullptr});
  }
  if (wanted_ == 0) return false;
  const bool goes_on = ReadAll(scans_, kRecordSliceSize, !wanted_ || *wanted_ > kFewRecords);
  for (const Job& job : jobs_) job.bookmark->length = job.info->length;
  failed_passes_ = 0;
  return goes_on;
}

void RecordStream::NoteFindings(const Findings& findings, const Layout& layout) {
  const std::set<std::string> earlier = std::exchange(suspected_, {});
  for (const auto lines :
       {&Findings::faults, &Findings::losses, &Findings::hazards, &Findings::notes}) {
    for (const std::string& line : findings.*lines) {
      suspected_.insert(line);
      // A file that is just being made looks damaged for a moment.
      if (options_.follows && !earlier.contains(line)) continue;
      lines == &Findings::faults || lines == &Findings::losses ? NoteDamage(line) : LogOnce(line);
    }
  }
  if (findings.has_passed_over_journal) {
    LogOnce(fmt::format("{0}: its uncommitted changes are left out; 'seqfs commit {0}' stores them",
                        layout.path));
  }
  const bool is_cut_off =
      findings.has_unfinished_commit && WriterOf(layout) == WriterActivity::kNone;
  if (is_cut_off) {
    LogOnce(
        fmt::format("{0}: a commit or load was cut off; its records are printed, but Hadoop needs "
                    "'seqfs commit {0}' first",
                    layout.path));
  }
  result_.has_uncommitted_changes =
      is_cut_off || findings.has_passed_over_journal || findings.has_uncommitted_member;
}

// The records of a retired part are in other parts now, among new ones.
void RecordStream::RefuseIfRewritten(const Manifest& present,
                                     const std::optional<Manifest>& committed) const {
  for (const auto& [name, bookmark] : bookmarks_) {
    const PartInfo* part = FindPart(present.parts, name);
    if (committed && (part == nullptr || part->Identity() != bookmark.identity) &&
        committed->lineage.HasRetired(bookmark.identity)) {
      Fail(ESTALE,
           "{}: a commit has rewritten records that were read already, so the new ones cannot be "
           "told from them",
           WithoutSecrets(location_));
    }
  }
}

// A part is known by its sync marker, so it can be renamed. Another under its name starts afresh.
RecordStream::Bookmark& RecordStream::BookmarkOf(const PartInfo& part, const Manifest& present) {
  const auto own = bookmarks_.find(part.name);
  if (own != bookmarks_.end() && own->second.identity == part.Identity()) return own->second;
  Bookmark bookmark{.identity = part.Identity(), .offset = std::min(part.header.size, part.length)};
  const auto is_renamed = [&](const auto& other) {
    if (other.second.identity != bookmark.identity || part.header.marker.empty()) return false;
    const PartInfo* now = FindPart(present.parts, other.first);
    return now == nullptr || now->Identity() != bookmark.identity;
  };
  if (const auto old =
          options_.follows ? std::ranges::find_if(bookmarks_, is_renamed) : bookmarks_.end();
      old != bookmarks_.end()) {
    bookmark = old->second;
    bookmarks_.erase(old);
  } else if (own != bookmarks_.end()) {
    // The part that had this name may turn up under another, as in the rotation of a log.
    bookmarks_[fmt::format("/{}", own->second.identity)] = own->second;
  }
  return bookmarks_[part.name] = bookmark;
}

void RecordStream::NoteUnknownClasses(const Header& header) {
  if (format_ == nullptr) return;
  const auto note = [&](const RecordType& type, std::string_view field) {
    if (type.kind != RecordType::Kind::kUnknown) return;
    LogOnce(
        fmt::format("{0}s of class {1} are printed as hex; if they are serialized as one of "
                    "Hadoop's classes, name it, as in --{0}-class ArrayWritable:Text",
                    field, type.class_name));
  };
  if (format_->style != RecordStyle::kValues) note(format_->KeyTypeOf(header), "key");
  note(format_->ValueTypeOf(header), "value");
}

void RecordStream::LogOnce(const std::string& message) {
  if (said_.insert(message).second) Log(message);
}

void RecordStream::NoteDamage(const std::string& message) {
  result_.has_damage = true;
  if (options_.follows && !said_.insert(message).second) return;
  options_.on_damage ? options_.on_damage(DamageError(message)) : Log(message);
}

RecordRange RecordStream::Read(size_t job, Span range, uint64_t stop, Turn turn) {
  const PartInfo* checksummed = jobs_[job].checksummed;
  std::unique_lock lock(mutex_);
  const RecordRequest request{.part = *scans_[job].part,
                              .range = range,
                              .stop = stop,
                              .format = format_,
                              .table_sizes = jobs_[job].bookmark->table_sizes,
                              .limit = wanted_,
                              .may_grow = options_.follows || jobs_[job].info->IsInUse(),
                              .is_guess = turn == Turn::kAhead,
                              .catalog = checksummed != nullptr ? &cataloged_->catalog() : nullptr,
                              .part_id = checksummed != nullptr ? checksummed->id : 0};
  // New memory would have to be faulted in, which takes as long as filling it.
  std::string buffer;
  if (!spare_buffers_.empty()) {
    buffer = std::move(spare_buffers_.back());
    spare_buffers_.pop_back();
  }
  lock.unlock();
  return ReadRecordRange(request, std::move(buffer));
}

bool RecordStream::IsStillValid(size_t job, const RecordRange& range) {
  return range.table_sizes_before == jobs_[job].bookmark->table_sizes;
}

// Only the gaps that start before the offset `before` count.
void RecordStream::NoteGaps(const Job& job, const Part& part, const RecordRange& range,
                            uint64_t before) {
  Bookmark& bookmark = *job.bookmark;
  bookmark.offset = std::max(bookmark.offset, range.units_end);
  std::vector<Gap> gaps = range.gaps;
  gaps.insert(gaps.end(), range.bad_units.begin(), range.bad_units.end());
  std::ranges::sort(gaps, {}, [](const Gap& gap) { return gap.span.offset; });
  for (const Gap& gap : gaps) {
    const bool is_torn = gap.span.end() == job.info->length && gap.span.offset >= range.units_end &&
                         !gap.StartsAnotherFile();
    // Its writer has yet to add the rest of the last record.
    if (gap.span.offset >= before || (is_torn && (options_.follows || job.info->IsInUse())))
      continue;
    bookmark.offset = std::max(bookmark.offset, gap.span.end());
    bookmark.has_gaps = true;
    NoteDamage(gap.Describe(part.path(), is_torn));
  }
  bookmark.keys_hash += range.keys_hash;
  const PartInfo* known = job.checksummed;
  if (known != nullptr && before == UINT64_MAX && range.span.end() == known->length &&
      job.info->length == known->length && !bookmark.has_gaps && known->gaps.empty() &&
      !options_.follows && bookmark.keys_hash != known->keys_hash) {
    NoteDamage(part.path() +
               ": its keys are not those that were stored; 'seqfs check' tells which");
  }
}

bool RecordStream::Consume(size_t job, RecordRange& range) {
  const Part& part = *scans_[job].part;
  const bool is_last = wanted_ && range.count >= *wanted_;
  uint64_t before = UINT64_MAX;
  if (is_last) {
    range.count = *wanted_;
    range.text.resize(range.marks[range.count - 1].text_end);
    before = range.marks[range.count - 1].unit_offset + 1;
  }
  if (range.count > 0) receive_(part.format().header, range.text);
  result_.records += range.count;
  NoteGaps(jobs_[job], part, range, before);
  constexpr size_t kMostNotes = 100;
  if (!range.undecodable.empty() && said_.size() < kMostNotes)
    LogOnce(range.undecodable + " are printed as hex");

  constexpr size_t kLargestSpare = 64 * kMiB;
  const std::lock_guard lock(mutex_);
  jobs_[job].bookmark->table_sizes = range.table_sizes_after;
  if (wanted_) *wanted_ -= range.count;
  if (range.text.capacity() <= kLargestSpare) spare_buffers_.push_back(std::move(range.text));
  return !is_last;
}

}  // namespace seqfs
