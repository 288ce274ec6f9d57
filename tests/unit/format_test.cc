#include <absl/strings/escaping.h>

#include "container/format/sequence_reader.h"
#include "container/format/sequence_writer.h"
#include "container/storage/memory_file.h"
#include "tests/support/library.h"

namespace seqfs::test {
namespace {

std::string Unhex(std::string hex) {
  std::erase(hex, ' ');
  return absl::HexStringToBytes(hex);
}

std::string Decoded(const Codec& codec, const std::string& stored) {
  std::string whole;
  codec.Decode(stored, 10, 10 * kMiB, whole);
  std::string streamed;
  Input in(stored);
  codec.Stream(in, 1, [&](std::string_view piece) {
    return !streamed.append(piece).empty() || piece.empty();
  });
  CHECK((streamed == whole));
  return whole;
}

Files FilesOfBytes(const std::string& bytes) {
  const Scratch scratch;
  WriteFile(scratch / "file", bytes);
  return FilesIn(scratch / "file");
}

}  // namespace

TEST_SUITE_BEGIN("format");

TEST_CASE("vlongs are Hadoop's") {
  const std::map<int64_t, std::string> examples{{127, "7f"},
                                                {-1, "ff"},
                                                {-112, "90"},
                                                {128, "8f80"},
                                                {256, "8e0100"},
                                                {65536, "8d010000"},
                                                {-113, "8770"},
                                                {-257, "860100"},
                                                {INT64_MAX, "887fffffffffffffff"},
                                                {INT64_MIN, "807fffffffffffffff"}};
  for (const auto& [number, hex] : examples) {
    std::string bytes;
    AppendVLong(bytes, number);
    CHECK(bytes == Unhex(hex));
    CHECK(Input(bytes).VLong() == number);
  }
  CHECK(Input(Unhex("8c00000005")).Size() == 5);
  CHECK_THROWS_AS(Input(Unhex("ff")).Size(), DamageError);
}

TEST_CASE("records and blocks have the bytes that Hadoop gives them") {
  const Format plain({});
  UnitEncoder record(plain);
  record.Add(AsText("a"), AsBytes("hi"));
  CHECK(record.bytes() == Unhex("00000008 00000002 0161 000000026869"));
  const Format snappy({.compression = Compression::kBlock, .codec_class = CodecClassOf("Snappy")});
  UnitEncoder block(snappy);
  block.Add(AsText("a"), AsBytes("hi"));
  block.EndBlock();
  CHECK(block.bytes() ==
        Unhex("01 0b 00000001 00000003 010002 0c 00000002 00000004 02040161"
              "0b 00000001 00000003 010006 10 00000006 00000008 0614000000026869"));
}

TEST_CASE("every codec reads what it wrote, whole, in pieces and concatenated, and no cut of it") {
  Random random(1);
  for (const char* name : {"zlib", "gzip", "bzip2", "snappy", "lz4", "zstd"}) {
    INFO(std::string(name));
    const Codec& codec = *FindCodec(CodecClassOf(name));
    CHECK(Decoded(codec, "").empty());
    for (const std::string& plain :
         {std::string(), random.Text(10), random.Text(400'000), random.Noise(300'000)}) {
      std::string stored;
      codec.Encode(plain, stored);
      CHECK((Decoded(codec, stored) == plain));
      if (plain.empty()) continue;
      std::string out;
      CHECK_THROWS_AS(codec.Decode(stored.substr(0, stored.size() - 2), 0, kMiB, out), DamageError);
      CHECK_THROWS_AS(codec.Decode(stored, 0, plain.size() - 1, out), DamageError);
      const auto encoder = codec.NewEncoder();
      encoder->Write(plain.substr(0, 4), stored);
      encoder->Write(plain.substr(4), stored);
      encoder->Finish(stored);
      CHECK((Decoded(codec, stored) == plain + plain));
    }
  }
  std::string stored;
  Bzip2Codec().Encode("no magic", stored);
  CHECK(Decoded(Bzip2Codec(), stored.substr(2)) == "no magic");
}

TEST_CASE("keys sort and hash as in Hadoop") {
  const auto is_ascending = [](const char* name, const std::vector<std::string>& texts) {
    const Writable type(std::string("org.apache.hadoop.io.") + name);
    std::vector<std::string> keys;
    keys.reserve(texts.size());
    for (const auto& text : texts)
      keys.push_back(
          type.SortKey(type.IsScalar() ? type.Parse(text).value() : type.Serialize(text)));
    return std::adjacent_find(keys.begin(), keys.end(), std::greater_equal<>()) == keys.end();
  };
  CHECK(is_ascending("Text", {"", "a", "a.b", "a/b", std::string(200, 'b'), "c", "\xc3\xa9"}));
  CHECK(is_ascending("IntWritable", {"-2147483648", "-1", "0", "9", "10"}));
  CHECK(is_ascending("VLongWritable", {"-300", "-1", "127", "128", "70000"}));
  CHECK(is_ascending("DoubleWritable", {"-inf", "-2.5", "-0.0", "0.0", "1e+100", "nan"}));
  CHECK(is_ascending("FloatWritable", {"-2.5", "-1.0", "0.1", "inf"}));
  CHECK(Writable(kTextClass).Partition(AsText("a"), 1000) == 128);
  CHECK(Writable(kTextClass).Partition(AsText("\xc3\xa9"), INT32_MAX) == (-1017 & INT32_MAX));
}

TEST_CASE("every header version opens") {
  const std::string marker = HandMade::kMarker;
  const std::string old_names = Unhex("0004") + "UTF8" + Unhex("0004") + "long";
  const std::string names = AsText("UTF8") + AsText("long");
  const std::string key = Unhex("0001") + "k";
  const std::string value = AsInt(0) + AsInt(42);
  const auto record = [&](const std::string& stored) {
    return AsInt(static_cast<int32_t>(key.size() + stored.size())) + AsBytes(key) + stored;
  };
  std::string zlib;
  ZlibCodec().Encode(value, zlib);
  const std::string codec = AsText(std::string(kDefaultCodecClass));
  for (const std::string& file :
       {"SEQ\1" + old_names + record(value), "SEQ\2" + old_names + marker + record(value),
        "SEQ\3" + old_names + Unhex("01") + marker + record(zlib),
        "SEQ\4" + names + Unhex("0100") + marker + record(zlib),
        "SEQ\5" + names + Unhex("0100") + codec + marker + record(zlib),
        "SEQ\6" + names + Unhex("0000") + AsInt(0) + marker + record(value)}) {
    CHECK_SAME(FilesOfBytes(file), (Files{{"k", "42\n"}}));
  }
}

TEST_CASE("every Writable shows as a name and as content") {
  struct Example {
    std::string type, serialized, name, content;
  };
  const std::string digest(16, '\xab');
  for (const Example& example : std::vector<Example>{
           {"Text", AsText("t"), "t", "t"},
           {"BytesWritable", AsBytes("b"), "b", "b"},
           {"UTF8", Unhex("0006 eda0bd edb880"), "\xf0\x9f\x98\x80", Unhex("eda0bd edb880")},
           {"ByteWritable", Unhex("ff"), "-1", "-1\n"},
           {"ShortWritable", Unhex("0100"), "256", "256\n"},
           {"IntWritable", AsInt(-7), "-7", "-7\n"},
           {"LongWritable", AsInt(1) + AsInt(0), "4294967296", "4294967296\n"},
           {"VIntWritable", Unhex("8770"), "-113", "-113\n"},
           {"VLongWritable", Unhex("8e0100"), "256", "256\n"},
           {"BooleanWritable", Unhex("01"), "true", "true\n"},
           {"FloatWritable", Unhex("3dcccccd"), "0.1", "0.1\n"},
           {"DoubleWritable", Unhex("4000000000000000"), "2.0", "2.0\n"},
           {"NullWritable", "", "0", ""},
           {"MD5Hash", digest, "abababababababababababababababab", digest},
           {"NobodyKnowsWritable", Unhex("002f"), "002f", Unhex("002f")}}) {
    INFO(example.type);
    const HandMade file({{example.serialized, example.serialized}}, 1, example.type, example.type);
    CHECK_SAME(FilesOfBytes(file.bytes), (Files{{example.name, example.content}}));
  }
  const HandMade with_trailer({{AsText("k"), AsBytes("value") + Unhex("00 1234")}}, 1);
  CHECK_SAME(FilesOfBytes(with_trailer.bytes), (Files{{"k", "value"}}));
}

TEST_CASE("other formats are refused by name") {
  const auto with_codec = [](const std::string& codec) {
    return "SEQ\6" + AsText("long") + AsText("long") + Unhex("0100") + AsText(codec) + AsInt(0) +
           HandMade::kMarker;
  };
  const Files examples{
      {"an RCFile", "RCF\1...."},
      {"RCFile; read", "SEQ\6" + AsText("org.apache.hadoop.hive.ql.io.RCFile$KeyBuffer")},
      {"an Avro file", "Obj\1...."},
      {"a Parquet file", "PAR1...."},
      {"an ORC file", "ORC....."},
      {"gunzip it", Unhex("1f8b0800")},
      {"does not start with SEQ", "SEQUENCE,LENGTH\n"},
      {"the file is empty", ""},
      {"version 7 is not supported", "SEQ\7...."},
      {"header is cut short", "SEQ\6\x19org"},
      {"codec com.example.Secret is not", with_codec("com.example.Secret")},
      {"LzopCodec is not", with_codec("com.hadoop.compression.lzo.LzopCodec")}};
  for (const auto& example : examples) {
    const std::string message = MessageOf([&] { FilesOfBytes(example.second); });
    CHECK_SAYS(message, example.first);
    CHECK_SAYS(message, "/file: ");
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
