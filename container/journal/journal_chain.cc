#include "container/journal/journal_chain.h"

#include "container/base/fail.h"

namespace seqfs {
namespace {

constexpr std::string_view kLaterFilePrefix = "journal-";

// Null if it is missing.
std::shared_ptr<File> OpenIfThere(Storage& storage, const std::string& path) {
  try {
    return storage.Stat(path) ? storage.Open(path) : nullptr;
  } catch (const Error& error) {
    if (error.code() != ENOENT) throw;
    return nullptr;
  }
}

}  // namespace

std::string JournalFileName(uint64_t id) { return fmt::format("{}{:016x}", kLaterFilePrefix, id); }

bool IsLaterJournalFile(std::string_view name) {
  return name.starts_with(kLaterFilePrefix) && name.size() == JournalFileName(0).size();
}

JournalChain::JournalChain(const Layout& layout) : layout_(layout) {
  const std::string path = layout.Hidden(kJournalName);
  files_.push_back(std::make_unique<JournalReader>(layout.storage->Open(path), path));
  manifest_ = UnpackManifest(current().start(), current().version());
  if (layout.storage->IsRemote()) return;  // No writer is at work there.
  for (const DirectoryEntry& entry : layout.storage->List(layout.Hidden())) {
    if (!IsLaterJournalFile(entry.name)) continue;
    later_files_[entry.name] = OpenIfThere(*layout.storage, layout.Hidden(entry.name));
  }
}

bool JournalChain::Advance() {
  while (current().Next()) {
  }
  const uint64_t id = current().successor();
  if (id == 0 || !breach_.empty()) return false;
  const std::string path = layout_.Hidden(JournalFileName(id));
  try {
    std::shared_ptr<File> file = std::move(later_files_[JournalFileName(id)]);
    if (!file) file = OpenIfThere(*layout_.storage, path);
    if (!file) FailDamaged("{}: missing", path);
    auto next = std::make_unique<JournalReader>(std::move(file), path);
    const auto is_read = [&](const auto& earlier) { return earlier->id() == id; };
    if (next->id() != id || std::ranges::any_of(files_, is_read)) {
      FailDamaged("{}: it is not the file that the journal goes on in", path);
    }
    files_.push_back(std::move(next));
  } catch (const DamageError& error) {
    breach_ = error.what();
  }
  return breach_.empty();
}

void JournalChain::SkipToEnd() {
  while (Advance()) {
  }
}

std::vector<JournalRun> JournalChain::runs() const {
  std::vector<JournalRun> runs;
  for (const auto& file : files_) runs.insert(runs.end(), file->runs().begin(), file->runs().end());
  return runs;
}

}  // namespace seqfs
