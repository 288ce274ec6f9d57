#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "container/storage/local_file.h"
#include "container/storage/local_place.h"

namespace seqfs {

// Makes other programs that open a file wait, by a write lease. The kernel grants one only on a
// file that is open nowhere else, and makes our own opens wait too. So all of a storage's files are
// opened here, and those of a closed gate share one open file. Thread-safe.
class LocalGate {
 public:
  std::shared_ptr<LocalFile> Open(const LocalPlace& place, int flags);

  // Does nothing if there is no lease to be had.
  void Close(const LocalPlace& place);
  [[nodiscard]] bool IsClosed(const LocalPlace& place);
  // Lets all through. Whoever has waited for a file that was replaced still gets the old one, so
  // that is given the new content first.
  void Release();

 private:
  struct Leased {
    LocalPlace place;
    std::unique_ptr<LocalFile> file;
  };

  // Null unless the file that is there now is leased. Needs mutex_.
  [[nodiscard]] const LocalFile* LeasedAt(const LocalPlace& place) const;

  std::mutex mutex_;  // Guards all below.
  std::vector<std::pair<std::string, std::weak_ptr<LocalFile>>> opened_;
  std::map<std::string, Leased> leased_;  // By path.
};

// Whether the kernel grants a lease of that type. Its breaking then sends no fatal signal.
bool TakeLease(const Descriptor& file, int type);

}  // namespace seqfs
