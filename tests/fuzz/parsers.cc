// Feeds one input to every parser that meets other people's bytes. Only Error may come out.

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "container/catalog/manifest.h"
#include "container/format/crc_sidecar.h"
#include "container/format/map_index.h"
#include "container/journal/change.h"
#include "container/load/line_parser.h"
#include "container/naming/names.h"
#include "container/parts/part.h"
#include "container/records/record_range.h"
#include "container/storage/memory_file.h"
#include "container/store/intent.h"

namespace seqfs {
namespace {

class OneFile final : public Storage {
 public:
  explicit OneFile(std::shared_ptr<File> file) : file_(std::move(file)) {}

  std::string Resolve(const std::string& path) override { return path; }
  std::optional<Attributes> Stat(const std::string& /*path*/) override { return std::nullopt; }
  std::vector<DirectoryEntry> List(const std::string& /*directory*/) override { return {}; }
  std::shared_ptr<File> Open(const std::string& /*path*/) override { return file_; }

 private:
  std::shared_ptr<File> file_;
};

void Tolerate(const std::function<void()>& parse) {
  try {
    parse();
  } catch (const Error&) {
  }
}

void ReadAsPart(const std::shared_ptr<File>& file) {
  constexpr size_t kMostRecords = 200;
  const PartInfo info{.header = ReadHeader(*file)};
  const Part part(info, "input", std::make_shared<FilePool>(std::make_shared<OneFile>(file)),
                  std::make_shared<Cache>(16 * kMiB));
  const ScannedRange stretch =
      ScanRange(part.format(), *file, {info.header.size, file->Size() - info.header.size});
  static const LineFormat kLines({});
  Tolerate([&] {
    ReadRecordRange(
        {part, stretch.span, UINT64_MAX, &kLines, {}, kMostRecords, false, true, nullptr, 0});
  });
  for (size_t i = 0; i < std::min(stretch.records.size(), kMostRecords); ++i) {
    const ScannedRecord& scanned = stretch.records[i];
    const Record record{
        .unit = scanned.unit, .index = scanned.index, .key = std::string(stretch.Key(scanned))};
    // The scan has accepted the key, so these must not fail.
    const std::string path = PathOfKey(part.format().key, record.key).path;
    std::ignore = part.format().key.SortKey(record.key);
    if (NameOf(NumberedName(NameOf(path), 2)).size() > kMaxNameSize ||
        path.find('\0') != std::string::npos)
      std::abort();
    std::string end(std::min<uint64_t>(scanned.content_size, 4096), '\0');
    Tolerate(
        [&] { part.Read(record, scanned.content_size, scanned.content_size - end.size(), end); });
  }
}

// The size picks the class, since trying all of them would take thirty exceptions for each input.
void PrintAsObject(std::string_view bytes) {
  constexpr std::array kTypes{"Map",   "SortedMap",  "Object",    "ArrayPrimitive", "EnumSet",
                              "Tuple", "TypedBytes", "Array:Map", "TwoDArray:Text", "Text",
                              "UTF8",  "Double"};
  const char* type = kTypes.at(bytes.size() % kTypes.size());
  const Header header{.key_class = FullClassName("Null"),
                      .value_class = RecordType::Parse(type).class_name};
  for (const RecordStyle style : {RecordStyle::kPairs, RecordStyle::kJson}) {
    const LineFormat format({.style = style, .value_type = type});
    Tolerate([&] {
      std::string line;
      LinePrinter(format, header).Print({}, bytes, line);
      if (style == RecordStyle::kJson && !nlohmann::json::accept(line)) std::abort();
    });
  }
}

void ParseAsLines(std::string_view bytes) {
  constexpr std::array kClasses{"Text", "Bytes", "VInt", "Float", "Map"};
  const ClassNames classes{std::string(kTextClass),
                           FullClassName(kClasses.at(bytes.size() % kClasses.size()))};
  const RecordStyle style = bytes.starts_with('{') ? RecordStyle::kJson : RecordStyle::kPairs;
  std::ignore = LineParser(style, classes, {}).Parse(bytes, [](auto, auto) {});
}

}  // namespace
}  // namespace seqfs

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace seqfs;
  const std::string bytes(data, size);
  const auto file = std::make_shared<MemoryFile>(bytes);
  try {
    ReadAsPart(file);
  } catch (const ForeignFormatError&) {
  } catch (const Error& error) {
    // Once the header is read, damage is skipped, never thrown.
    if (error.code() != EFBIG) {
      bool header_is_sound = false;
      Tolerate([&] { header_is_sound = ReadHeader(*file).size > 0; });
      if (header_is_sound) throw;
    }
  }
  Tolerate([&] { ReadMapIndex(*file, std::string(kTextClass)); });
  Tolerate([&] { std::ignore = CheckAgainstSidecar(file, file)->Read({0, size}); });
  Tolerate([&] { ReadDocument(*file, "input"); });
  Tolerate([&] { Unpack<Manifest>(bytes); });
  Tolerate([&] { Unpack<Entry>(bytes); });
  Tolerate([&] { Unpack<Intent>(bytes); });
  Tolerate([&] { Unpack<Change>(bytes); });
  PrintAsObject(bytes);
  ParseAsLines(bytes);
  return 0;
}
