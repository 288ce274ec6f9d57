#include "container/check/joined_files.h"

#include "container/base/fail.h"
#include "container/parts/survey.h"

namespace seqfs {
namespace {

// Where the next header is, or else the end of `file`.
uint64_t LengthOfFirstFile(const File& file, const Header& header) {
  const Format format(header);
  for (uint64_t offset = header.size; offset < file.Size();) {
    const ScannedRange found = ScanRange(format, file, {offset, file.Size() - offset});
    const auto next = std::ranges::find_if(found.gaps, &Gap::StartsAnotherFile);
    if (next != found.gaps.end()) return next->span.offset;
    offset = found.span.end();
  }
  return file.Size();
}

}  // namespace

std::vector<PartInfo> StageJoinedFiles(const Snapshot& snapshot, Manifest& manifest,
                                       const Reporter& report) {
  const Layout& layout = snapshot.layout();
  std::vector<PartInfo> staged;
  const auto stage_all_in = [&](const PartInfo& part, Span range) {
    const auto whole = snapshot.PartOf(part.id)->Open()->raw;
    while (range.size > 0) {
      const Excerpt rest(*whole, range);
      const Header header = ReadHeader(rest);
      const uint64_t length = LengthOfFirstFile(rest, header);
      const std::string which =
          fmt::format("the file at offset {} of {}", range.offset, layout.DataPath(part));
      range = {range.offset + length, range.size - length};
      if (header.key_class != part.header.key_class ||
          header.value_class != part.header.value_class) {
        report(
            fmt::format("left out {}, which has other classes; it is in the kept original", which));
      } else if (length > header.size) {
        PartInfo& added = staged.emplace_back(PartInfo{
            .id = manifest.next_id++, .length = length, .mtime = part.mtime, .is_staged = true});
        SetHeader(added, header);
        const auto file = layout.storage->Create(layout.DataPath(added), layout.FileOwner());
        CopyFile(Excerpt(rest, {0, length}), *file);
        file->Sync();
        report("took in the records of " + which);
      }
    }
  };
  for (const PartInfo& part : snapshot.manifest().parts) {
    for (const Gap& gap : part.gaps) {
      if (!gap.StartsAnotherFile()) continue;
      if (part.name.find('/') != std::string::npos) {
        Fail(EROFS, "{}: repair the folder that it is in by itself", layout.DataPath(part));
      }
      stage_all_in(part, gap.span);
    }
  }
  return staged;
}

}  // namespace seqfs
