#include "container/check.h"

#include "container/base/fail.h"
#include "container/check/inspection.h"
#include "container/storage/location.h"

namespace seqfs {
namespace {

struct Verdict {
  std::vector<std::string> lines;
  CheckResult result;
};

Verdict CheckOnce(const std::string& path, const OpenOptions& options) {
  const auto core = Core::OpenToInspect(path, options);
  Inspection inspection = Inspect(*core);
  std::vector<std::string> lines = std::move(inspection.faults);
  for (const auto& [file, cause] : inspection.damaged_files) {
    lines.push_back(fmt::format("damaged file {}: {}", file, cause));
  }
  const CheckResult result{inspection.files, lines.size(), core->HasUncommitted()};
  return {std::move(lines), result};
}

// A commit can take a part away during the check. So a fault counts only if the container has not
// changed meanwhile, or if the next check finds it too.
Verdict CheckBesideWriter(const std::string& path, const OpenOptions& options) {
  constexpr int kMaxTries = 20;
  const Layout layout = Layout::Discover(options.storage ? options.storage : LocalStorage(), path);
  RequireReadableHiddenFolder(layout);
  AwaitWriter(layout);
  std::vector<std::string> earlier_lines;
  for (int tries = 0; tries < kMaxTries; ++tries) {
    const std::string stamp = StampOfState(layout);
    const auto is_at_rest = [&] {
      return StampOfState(layout) == stamp && (WriterOf(layout) == WriterActivity::kNone ||
                                               !layout.storage->Stat(layout.Hidden(kIntentName)));
    };
    try {
      Verdict verdict = CheckOnce(path, options);
      if (verdict.lines.empty() || is_at_rest() || (tries > 1 && verdict.lines == earlier_lines))
        return verdict;
      earlier_lines = std::move(verdict.lines);
    } catch (const Error&) {
      if (is_at_rest()) throw;
    }
  }
  Fail(EBUSY, "{}: commits keep changing it during the check; try again when they have ended",
       layout.path);
}

}  // namespace

CheckResult Check(const std::string& path, OpenOptions options, const Reporter& report) {
  options.access = Access::kRead;
  const Verdict verdict = IsUrl(path) ? CheckOnce(path, options) : CheckBesideWriter(path, options);
  for (const std::string& line : verdict.lines) report(line);
  return verdict.result;
}

}  // namespace seqfs
