#include "container/check.h"

#include "container/check/inspection.h"
#include "container/session/writer_lock.h"
#include "container/storage/location.h"

namespace seqfs {

CheckResult Check(const std::string& path, OpenOptions options, const Reporter& report) {
  if (!IsUrl(path)) {
    AwaitWriter(Layout::Discover(options.storage ? options.storage : LocalStorage(), path));
  }
  options.access = Access::kRead;
  options.scan_cache = "";  // What an earlier scan saw proves nothing.
  Session session(path, std::move(options), Session::Purpose::kCheck);
  const Inspection inspection = Inspect(session);
  for (const std::string& fault : inspection.faults) report(fault);
  for (const auto& [file, cause] : inspection.damaged_files) {
    report(fmt::format("damaged file {}: {}", file, cause));
  }
  return {inspection.files, inspection.faults.size() + inspection.damaged_files.size(),
          session.HasUncommitted()};
}

}  // namespace seqfs
