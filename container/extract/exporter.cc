// Extracting: first the directories, then the files on all cores in the order of their records, and
// last the attributes of the directories.

#include "container/extract/exporter.h"

#include <absl/container/flat_hash_map.h>

#include <atomic>

#include "container/base/fail.h"
#include "container/base/observer.h"
#include "container/base/path.h"
#include "container/base/pipeline.h"
#include "container/catalog/sorter.h"
#include "container/storage/archive.h"
#include "container/transfer/failure_counter.h"

namespace seqfs {
namespace {

constexpr uint64_t kWorkPerJob = 4 * kMiB;

// What it takes to write a file, in bytes.
uint64_t ExportWork(const Walked& file) { return file.attributes.size + 4 * kKiB; }

void Remember(Sorter& sorter, std::string_view order, const Walked& file) {
  sorter.Add(order, Pack(file.path, file.attributes, file.target));
}

Walked Recall(const Cursor& rows) {
  Walked file;
  Unpacker{rows.value()}(file.path, file.attributes, file.target);
  return file;
}

bool StopsAllFiles(const Error& error) {
  using enum ErrorKind;
  const ErrorKind kind = error.kind();
  return kind == kCancelled || kind == kNoSpace || kind == kServer || error.code() == EROFS;
}

class Exporter {
 public:
  Exporter(Container& container, const FolderWriter::Destination& destination,
           const ExtractOptions& options)
      : container_(container),
        destination_(destination),
        task_(options.task),
        failures_(options.on_failure),
        writer_(container, destination, task_) {}

  void Collect(const std::string& path) {
    Attempt([&] {
      if (FindPath(container_, path)) CollectDirectoriesTo(path);
      WalkTree(container_, path, Depth::kAll, [&](const Walked& file) { CollectOne(file); });
    });
  }

  // So that children come first: their parent may end up closed to us.
  void FinishLater(const Walked& directory) {
    std::string order;
    AppendU64(order, UINT64_MAX - directory.path.size());
    Remember(directories_, order, directory);
  }

  ExtractResult Finish() {
    Progress progress("extracting", work_, task_);
    WriteFiles(progress);
    WriteLinkedFiles(progress);
    for (const auto rows = directories_.Finish(); rows->Next();) {
      Attempt([&] { writer_.FinishDirectory(Recall(*rows)); });
    }
    return {extracted_, failures_.count()};
  }

 private:
  // Goes on after a failure, unless all that follows would fail too. Any thread may call this.
  void Attempt(absl::FunctionRef<void()> action) {
    try {
      task_.FailIfCancelled();
      action();
    } catch (const Error& error) {
      if (StopsAllFiles(error)) throw;
      failures_.Add(error);
    }
  }

  void CollectDirectoriesTo(std::string_view path) {
    HeldNode node = FindPath(container_, {}).value();
    for (size_t end = 0; end < path.size();) {
      end = std::min(path.find('/', end + 1), path.size());
      const auto child = container_.Lookup(node.id(), NameOf(path.substr(0, end)));
      if (!child) return;
      node = HeldNode(container_, *child);
      if (!node.attributes().IsDirectory()) return;
      CollectOne({std::string(path.substr(0, end)), node.attributes()});
    }
  }

  void CollectOne(const Walked& file) {
    if (!refused_.empty() && file.path.starts_with(refused_)) return;
    if (file.attributes.IsDirectory()) {
      refused_ = file.path + '/';
      return Attempt([&] {
        if (writer_.MakeDirectory(file.path) || destination_.overwrite) FinishLater(file);
        refused_.clear();
      });
    }
    std::string order;
    AppendU64(order, file.place.first);
    AppendU64(order, file.place.second);
    Remember(file.attributes.links > 1 ? linked_files_ : files_, order, file);
    work_ += ExportWork(file);
  }

  void WriteFiles(Progress& progress) {
    Pipeline<uint64_t> pipeline([&](uint64_t work) { progress.Advance(work); });
    const auto rows = files_.Finish();
    for (bool more = rows->Next(); more;) {
      std::vector<Walked> job;
      uint64_t work = 0;
      for (; more && work < kWorkPerJob; more = rows->Next()) {
        work += ExportWork(job.emplace_back(Recall(*rows)));
      }
      pipeline.Submit([this, work, files = std::move(job)] {
        FolderWriter writer(container_, destination_, task_);
        for (const Walked& file : files) {
          Attempt([&] {
            writer.Write(file);
            ++extracted_;
          });
        }
        return work;
      });
    }
    pipeline.Drain();
  }

  // On one thread, since a name may be linked only to one that has been written.
  void WriteLinkedFiles(Progress& progress) {
    absl::flat_hash_map<uint64_t, std::string> written;  // By inode.
    for (const auto rows = linked_files_.Finish(); rows->Next();) {
      const Walked file = Recall(*rows);
      Attempt([&] {
        std::string& first = written[file.attributes.inode];
        if (first.empty() || !writer_.Link(file.path, first)) {
          writer_.Write(file);
          first = file.path;
        }
        ++extracted_;
      });
      progress.Advance(ExportWork(file));
    }
  }

  Container& container_;
  const FolderWriter::Destination& destination_;
  const TaskOptions& task_;
  FailureCounter failures_;
  std::atomic<uint64_t> extracted_ = 0;
  FolderWriter writer_;
  std::string refused_;  // Starts the paths below a directory that could not be made.
  Sorter files_;
  Sorter linked_files_;
  Sorter directories_;
  uint64_t work_ = 0;
};

}  // namespace

ExtractResult Export(Container& container, const std::vector<std::string>& paths,
                     const FolderWriter::Destination& destination, const ExtractOptions& options) {
  Exporter exporter(container, destination, options);
  if (destination.is_new) exporter.FinishLater({{}, container.Stat(kRootNode)});
  for (const std::string& path : paths) exporter.Collect(path);
  return exporter.Finish();
}

}  // namespace seqfs
