#include "container/core/condition.h"

#include <absl/container/flat_hash_set.h>

#include "container/base/fail.h"
#include "container/base/observer.h"
#include "container/location.h"
#include "container/open/loader.h"

namespace seqfs {
namespace {

constexpr size_t kMaxLinesOfAKind = 20;
constexpr std::string_view kDamaged = "it is damaged; run 'seqfs check --repair'";

void LogNew(const std::vector<std::string>& lines, const std::vector<std::string>& earlier) {
  const absl::flat_hash_set<std::string> known(earlier.begin(), earlier.end());
  size_t count = 0;
  for (const std::string& line : lines) {
    if (!known.contains(line) && ++count <= kMaxLinesOfAKind) Log(line);
  }
  if (count > kMaxLinesOfAKind) Log(fmt::format("and {} more like that", count - kMaxLinesOfAKind));
}

}  // namespace

std::string Condition::WhyReadOnly() const {
  const std::lock_guard lock(mutex_);
  return why_read_only_;
}

void Condition::RefuseIfReadOnly() const {
  if (state_ == State::kWritable) return;
  Fail(EROFS, "{}: cannot be written to, because {}", path_, WhyReadOnly());
}

void Condition::StopWriting(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  if (reason.empty() || state_ != State::kWritable) return;
  why_read_only_ = reason;
  state_ = State::kReadOnly;
}

void Condition::NoteUnknown(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  why_read_only_ = reason;
  state_ = State::kUnknown;
}

Findings Condition::findings() const {
  const std::lock_guard lock(mutex_);
  return findings_;
}

void Condition::Adopt(Findings findings) {
  const Findings earlier = this->findings();
  LogNew(findings.notes, earlier.notes);
  if (on_fault_ == OnFault::kLogAndStopWriting) {
    for (const auto lines : {&Findings::faults, &Findings::losses, &Findings::hazards}) {
      LogNew(findings.*lines, earlier.*lines);
    }
    if (!findings.faults.empty()) StopWriting(std::string(kDamaged));
  }
  const std::lock_guard lock(mutex_);
  findings_ = std::move(findings);
}

void Condition::AddFault(const std::string& fault) {
  Findings more = findings();
  more.faults.push_back(fault);
  Adopt(std::move(more));
}

void Condition::NoteGaps(const Snapshot& snapshot) const {
  if (on_fault_ == OnFault::kLogAndStopWriting) LogNew(DescribeGaps(snapshot), {});
}

void Condition::NoteCommit() {
  const std::lock_guard lock(mutex_);
  findings_.hazards.clear();
}

}  // namespace seqfs
