// The layouts are those of PKWARE's APPNOTE.TXT, sections 4.3.7, 4.3.12 to 4.3.16, 4.5.3 and 4.6.9.

#include "container/pack/zip_directory.h"

#include <libdeflate.h>
#include <unistd.h>

#include <algorithm>

#include "container/base/fail.h"

namespace seqfs {
namespace {

constexpr size_t kZipHeaderSize = 30;
constexpr size_t kZipEntrySize = 46;
constexpr size_t kZipEndSize = 22;
constexpr size_t kZip64EndSize = 56;
constexpr size_t kZip64LocatorSize = 20;
constexpr uint64_t kSeeZip64 = UINT32_MAX;

[[noreturn]] void FailZipDirectory() { FailDamaged("its list of members is damaged"); }

std::string_view Slice(std::string_view bytes, size_t at, size_t size) {
  if (at > bytes.size() || size > bytes.size() - at) FailZipDirectory();
  return bytes.substr(at, size);
}

uint64_t LittleEndian(std::string_view bytes, size_t at, size_t width) {
  const std::string_view field = Slice(bytes, at, width);
  uint64_t number = 0;
  while (width > 0) number = number << 8 | static_cast<uint8_t>(field[--width]);
  return number;
}

// The result is shorter if the file ends first.
std::string ReadRange(int file, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  size_t done = 0;
  while (done < size) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(file, &bytes[done], size - done, static_cast<off_t>(offset + done)));
    if (count < 0) throw Error(errno, std::generic_category().message(errno));
    if (count == 0) break;
    done += count;
  }
  bytes.resize(done);
  return bytes;
}

struct ZipExtent {
  uint64_t count;
  uint64_t size;
  uint64_t stated_offset;
  uint64_t end;  // In the file, which may have a program in front of the zip.
};

ZipExtent LocateZipDirectory(int file) {
  constexpr uint64_t kLongestTail = kZip64EndSize + kZip64LocatorSize + kZipEndSize + UINT16_MAX;
  const off_t file_size = lseek(file, 0, SEEK_END);
  if (file_size < 0) throw Error(errno, std::generic_category().message(errno));
  const uint64_t start = file_size - std::min<uint64_t>(file_size, kLongestTail);
  const std::string tail = ReadRange(file, start, kLongestTail);
  const size_t at = tail.size() < kZipEndSize ? std::string::npos
                                              : tail.rfind("PK\5\6", tail.size() - kZipEndSize);
  if (at == std::string::npos) {
    FailDamaged("it has no list of members at its end, so it is cut short or is not a zip");
  }
  if (const uint64_t disk = LittleEndian(tail, at + 4, 2); disk != 0 && disk != UINT16_MAX) {
    Fail(ENOTSUP, "it is one piece of a split zip; join the pieces with 'zip -s 0'");
  }
  if (at >= kZip64EndSize + kZip64LocatorSize &&
      Slice(tail, at - kZip64LocatorSize, 4) == "PK\6\7") {
    const size_t large = tail.rfind("PK\6\6", at - kZip64LocatorSize - kZip64EndSize);
    if (large == std::string::npos) FailZipDirectory();
    return {LittleEndian(tail, large + 32, 8), LittleEndian(tail, large + 40, 8),
            LittleEndian(tail, large + 48, 8), start + large};
  }
  return {LittleEndian(tail, at + 10, 2), LittleEndian(tail, at + 12, 4),
          LittleEndian(tail, at + 16, 4), start + at};
}

// Empty if there is none.
std::string_view ExtraField(std::string_view fields, uint64_t id) {
  while (fields.size() >= 4) {
    const std::string_view body = fields.substr(4, LittleEndian(fields, 2, 2));
    if (LittleEndian(fields, 0, 2) == id) return body;
    fields.remove_prefix(4 + body.size());
  }
  return {};
}

// Numbers that do not fit their places follow each other in one extra field.
void TakeZip64Numbers(std::string_view field, uint64_t stored_size, ZipEntry& entry) {
  size_t at = 0;
  for (uint64_t* number : {&entry.size, &stored_size, &entry.offset}) {
    if (*number == kSeeZip64) *number = LittleEndian(field, std::exchange(at, at + 8), 8);
  }
}

// Info-ZIP and WinZip add the name in UTF-8, with a checksum of the name that it stands for.
void TakeUnicodeName(std::string_view field, ZipEntry& entry) {
  constexpr size_t kNameAt = 5;
  if (entry.is_utf8 || field.size() < kNameAt ||
      LittleEndian(field, 1, 4) != libdeflate_crc32(0, entry.name.data(), entry.name.size())) {
    return;
  }
  if (field.size() > kNameAt) entry.name = field.substr(kNameAt);
  entry.is_utf8 = true;
}

void CompareWithHeader(int file, const ZipEntry& entry) {
  const std::string header = ReadRange(file, entry.offset, kZipHeaderSize + entry.name.size());
  if (!header.starts_with("PK\3\4") || header.size() != kZipHeaderSize + entry.name.size() ||
      LittleEndian(header, 26, 2) != entry.name.size() || !header.ends_with(entry.name)) {
    FailDamaged("{}: its header does not agree with the list of members", entry.name);
  }
}

}  // namespace

std::vector<ZipEntry> ReadZipDirectory(int file, const TaskOptions& task) {
  constexpr uint64_t kUtf8Flag = 1 << 11;
  const ZipExtent extent = LocateZipDirectory(file);
  if (extent.size > extent.end || extent.stated_offset > extent.end - extent.size) {
    FailZipDirectory();
  }
  const uint64_t start = extent.end - extent.size;
  const uint64_t prefix_size = start - extent.stated_offset;
  // In "cat a.zip b.zip", all of a.zip would pass for a program in front of b.zip.
  if (prefix_size > 0 && ReadRange(file, 0, 4) == "PK\3\4") {
    FailDamaged("its list of members is damaged, or belongs to the last of several zips in a row");
  }
  const std::string directory = ReadRange(file, start, extent.size);
  std::vector<ZipEntry> entries;
  for (std::string_view rest = directory; !rest.empty();) {
    task.FailIfCancelled();
    if (!rest.starts_with("PK\1\2")) FailZipDirectory();
    const std::string_view name = Slice(rest, kZipEntrySize, LittleEndian(rest, 28, 2));
    const std::string_view extra =
        Slice(rest, kZipEntrySize + name.size(), LittleEndian(rest, 30, 2));
    const size_t size = kZipEntrySize + name.size() + extra.size() + LittleEndian(rest, 32, 2);
    ZipEntry entry{.name = std::string(name),
                   .offset = LittleEndian(rest, 42, 4),
                   .size = LittleEndian(rest, 24, 4),
                   .crc = static_cast<uint32_t>(LittleEndian(rest, 16, 4)),
                   .is_utf8 = (LittleEndian(rest, 8, 2) & kUtf8Flag) != 0,
                   .is_from_dos = rest[5] == 0};
    TakeZip64Numbers(ExtraField(extra, 0x0001), LittleEndian(rest, 20, 4), entry);
    if (entry.offset >= extent.stated_offset) FailZipDirectory();
    entry.offset += prefix_size;
    CompareWithHeader(file, entry);
    TakeUnicodeName(ExtraField(extra, 0x7075), entry);
    entries.push_back(std::move(entry));
    rest.remove_prefix(Slice(rest, 0, size).size());
  }
  // Programs from before zip64 let the count wrap around.
  if (static_cast<uint16_t>(entries.size()) != static_cast<uint16_t>(extent.count)) {
    FailZipDirectory();
  }
  std::sort(entries.begin(), entries.end(),
            [](const ZipEntry& a, const ZipEntry& b) { return a.offset < b.offset; });
  return entries;
}

}  // namespace seqfs
