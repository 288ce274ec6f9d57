#include "container/format/header.h"

#include <array>

#include "container/base/fail.h"
#include "container/base/hash.h"

namespace seqfs {
namespace {

using std::literals::operator""sv;
using TextPair = std::pair<std::string_view, std::string_view>;

constexpr std::string_view kMagic = "SEQ";
constexpr uint64_t kMaxHeaderSize = 32 * kMiB;
constexpr uint32_t kMaxMetadataPairs = 65536;

struct OtherFormat {
  std::string_view magic;
  std::string_view name;
  std::string_view remedy;
};

constexpr std::array<OtherFormat, 10> kOtherFormats{{
    {"RCF\1", "an RCFile", "read it with Hive"},
    {"Obj\1", "an Avro file", "read it with avro-tools or Spark"},
    {"PAR1", "a Parquet file", "read it with Spark or DuckDB"},
    {"ORC", "an ORC file", "read it with Spark or Hive"},
    {"\x1f\x8b", "a gzip file", "if it holds a SequenceFile, gunzip it first"},
    {"BZh", "a bzip2 file", "if it holds a SequenceFile, bunzip2 it first"},
    {"\x28\xb5\x2f\xfd", "a zstd file", "if it holds a SequenceFile, unzstd it first"},
    {"PK\3\4", "a zip archive", "make a container of it with 'seqfs pack'"},
    {"crc\0"sv, "a Hadoop checksum file", "name the file that it belongs to"},
    {"version https://git-lfs", "a Git LFS pointer", "run 'git lfs pull'"},
}};

constexpr std::array<TextPair, 4> kShortClassNames{{
    {"null", "org.apache.hadoop.io.NullWritable"},
    {"long", kLongClass},
    {"UTF8", "org.apache.hadoop.io.UTF8"},
    {"MD5Hash", "org.apache.hadoop.io.MD5Hash"},
}};

void CheckMagic(std::string_view start) {
  // Text that happens to start with "SEQ" has no control character where the version belongs.
  if (start.starts_with(kMagic) && (start.size() == kMagic.size() || (start[3] & 0xf8) == 0))
    return;
  for (const auto& [magic, name, remedy] : kOtherFormats) {
    if (start.starts_with(magic)) {
      throw ForeignFormatError(fmt::format("not a SequenceFile but {}", name), remedy);
    }
  }
  throw ForeignFormatError(start.empty() ? "not a SequenceFile: the file is empty"
                                         : "not a SequenceFile: it does not start with SEQ");
}

std::string ReadClassName(Input& in, uint8_t version) {
  const std::string_view name = version < 4 ? in.Take(in.BigEndian(2)) : in.String();
  for (const auto& [short_name, full_name] : kShortClassNames) {
    if (name == short_name) return std::string(full_name);
  }
  return std::string(name);
}

void ReadFields(Input& in, Header& header) {
  header.key_class = ReadClassName(in, header.version);
  header.value_class = ReadClassName(in, header.version);
  const bool compressed = header.version >= 3 && in.Byte() != 0;
  const bool in_blocks = header.version >= 4 && in.Byte() != 0;
  if (in_blocks && !compressed) FailDamaged("blocks without compression");
  if (compressed) {
    header.compression = in_blocks ? Compression::kBlock : Compression::kRecord;
    header.codec_class = header.version >= 5 ? in.String() : kDefaultCodecClass;
  }
  const uint32_t pairs = header.version >= 6 ? in.U32() : 0;
  if (pairs > kMaxMetadataPairs) FailDamaged("{} metadata entries", pairs);
  for (uint32_t i = 0; i < pairs; ++i) {
    std::string name(in.String());
    header.metadata.emplace_back(std::move(name), in.String());
  }
  if (header.version >= 2) header.marker = in.Take(kMarkerSize);
  header.size = in.position();
}

}  // namespace

std::string_view Header::Find(std::string_view name) const {
  std::string_view last;
  for (const auto& pair : metadata) {
    if (pair.first == name) last = pair.second;
  }
  return last;
}

Header ReadHeader(const File& file) {
  Input in(file, {0, std::min(file.Size(), kMaxHeaderSize)}, kKiB);
  CheckMagic(in.Peek(kKiB));
  Header header;
  try {
    in.Skip(kMagic.size());
    header.version = in.Byte();
    if (header.version == 0 || header.version > kNewestVersion) {
      throw UnsupportedFileError(
          ENOTSUP,
          fmt::format("SequenceFile version {} is not supported, only 1 to 6", header.version));
    }
    if (in.Peek(kKiB).substr(0, 64).find("hive.ql.io.RCFile$KeyBuffer") != std::string::npos) {
      CheckMagic(kOtherFormats[0].magic);  // Old RCFiles carry a SequenceFile's magic.
    }
    ReadFields(in, header);
  } catch (const DamageError& error) {
    FailDamaged("the header is cut short or damaged ({}); copy the file again", error.what());
  }
  if (header.compression != Compression::kNone && FindCodec(header.codec_class) == nullptr) {
    throw UnknownCodecError(std::move(header));
  }
  return header;
}

std::string EncodeHeader(const Header& header) {
  std::string out(kMagic);
  out.push_back(kNewestVersion);
  AppendString(out, header.key_class);
  AppendString(out, header.value_class);
  out.push_back(header.compression != Compression::kNone ? '\1' : '\0');
  out.push_back(header.compression == Compression::kBlock ? '\1' : '\0');
  if (header.compression != Compression::kNone) AppendString(out, header.codec_class);
  AppendU32(out, header.metadata.size());
  for (const auto& [name, value] : header.metadata) {
    AppendString(out, name);
    AppendString(out, value);
  }
  return out.append(header.marker);
}

Header NewHeader(Header model) {
  model.version = kNewestVersion;
  model.marker.clear();
  while (model.marker.size() < kMarkerSize) AppendU64(model.marker, RandomNumber());
  model.size = EncodeHeader(model).size();
  return model;
}

bool MarkersResemble(std::string_view a, std::string_view b) {
  if (a.size() != kMarkerSize || b.size() != kMarkerSize) return false;
  size_t equal = 0;
  for (size_t i = 0; i < kMarkerSize; ++i) equal += a[i] == b[i] ? 1 : 0;
  return equal >= kMarkerSize / 2;
}

Format::Format(Header from)
    : header(std::move(from)),
      key(header.key_class),
      value(header.value_class),
      codec(FindCodec(header.codec_class)),
      sync_entry(header.marker.empty() ? "" : "\xff\xff\xff\xff" + header.marker) {}

}  // namespace seqfs
