// pack on tar and zip archives: each arrives whole, or nothing of it is stored.

#include <filesystem>

#include "tests/commands/toolbox_script.h"
#include "tests/support/library.h"

namespace seqfs::test {
namespace {

// Makes one archive of each kind in the folder "kinds". The folder "plain"
// has only what all formats can hold.
void MakeEveryKindOfArchive(const Scratch& scratch) {
  Random random(1);
  WriteFiles(scratch / "plain", {{"a", random.Text(700)},
                                 {"d/empty", ""},
                                 {"d/noise", random.Noise(9000)},
                                 {"d/whole block", random.Noise(512)},
                                 {"z", random.Text(5000)}});
  REQUIRE_SUCCESS(Shell(scratch.path(), R"sh(
    export LC_ALL=C.UTF-8
    mkdir kinds plain/nothing; ln plain/a plain/hard; ln -s d/noise plain/soft; chmod 750 plain/z
    cp -a plain rich; cp -a plain holes
    long=$(printf 'n%.0s' {1..150})
    mkdir rich/$long; echo long >rich/$long/$long
    ln rich/$long/$long rich/zlong; ln -s $long/$long rich/far
    echo composed >rich/$'caf\xc3\xa9'; echo decomposed >rich/$'cafe\xcc\x81'
    ln -s $'cafe\xcc\x81' rich/accent
    truncate -s 40K holes/{all,head,many}; echo end >>holes/head
    cp plain/d/noise holes/tail; truncate -s 40K holes/tail
    for i in {1..7}; do echo $i >>holes/many; truncate -s $((40 + 8 * i))K holes/many; done
    find plain rich holes -exec touch -h -d '2001-02-03 04:05:06' {} +

    make() {
      local fixed=()
      [[ $* != *posix* ]] || fixed=(--pax-option=exthdr.name=%d/pax/%f,delete=atime,delete=ctime)
      tar --sort=name -b 1 "${fixed[@]}" -C "$1" -cf "kinds/$2" "${@:3}" .
    }
    for format in v7 ustar; do make plain $format.tar -H $format; done
    for format in gnu oldgnu posix; do
      make rich $format.tar -H $format
      make holes sparse-$format.tar -H $format -S
    done
    for version in 0.0 0.1; do make holes sparse-$version.tar -H posix --sparse-version=$version; done
    make plain label.tar -V label
    cat kinds/{ustar,sparse-gnu,posix}.tar >kinds/three.tar
    for pair in gzip:gz bzip2:bz2 xz:xz zstd:zst lz4:lz4; do
      compress=${pair%:*} ending=tar.${pair#*:}
      $compress <kinds/posix.tar >kinds/one.$ending
      { $compress <kinds/sparse-gnu.tar; $compress <kinds/gnu.tar; } >kinds/two.$ending
    done
    { head -c 1000 kinds/gnu.tar | gzip; tail -c +1001 kinds/gnu.tar | gzip; head -c 700 /dev/zero; } \
      >kinds/pieces.tar.gz

    cd rich
    zip -qry ../kinds/deflated.zip .
    zip -qry -0 ../kinds/stored.zip .
    zip -qry -Z bzip2 ../kinds/bzip2.zip .
    zip -qry -fz ../kinds/zip64.zip .
    zip -qr - . | cat >../kinds/streamed.zip
    echo comment | zip -qryzXD ../kinds/bare.zip .
    cat z ../kinds/deflated.zip >../kinds/prefixed.zip; zip -qA ../kinds/prefixed.zip)sh"));
}

std::vector<std::string> KindsIn(const Scratch& scratch) {
  std::vector<std::string> names;
  for (const auto& file : ReadFiles(scratch / "kinds")) names.push_back(file.first);
  return names;
}

// Unpacks into the new folder "reference".
Outcome UnpackWithUsualTool(const Scratch& scratch, const std::string& archive) {
  const std::string tar = archive.ends_with(".lz4") ? "tar -I lz4" : "tar";
  const std::string unpack =
      archive.ends_with(".zip") ? "unzip -qod reference " : tar + " -C reference -xipf ";
  return Shell(scratch.path(),
               "export LC_ALL=C.UTF-8; rm -rf reference; mkdir reference; " + unpack + archive);
}

// A zip of stored members whose names have exactly these bytes, as programs on Windows write it.
std::string HandMadeZip(const Files& files, bool marks_utf8) {
  const auto number = [](uint64_t value, size_t width) {
    std::string bytes;
    AppendBigEndian(bytes, value, width);
    return std::string(bytes.rbegin(), bytes.rend());
  };
  const auto crc = [](const std::string& content) {
    uint32_t sum = UINT32_MAX;
    for (const char byte : content) {
      sum ^= static_cast<uint8_t>(byte);
      for (int bit = 0; bit < 8; ++bit) sum = sum >> 1 ^ (sum & 1) * 0xedb88320;
    }
    return ~sum;
  };
  std::string members;
  std::string directory;
  for (const auto& [name, content] : files) {
    const std::string shared = number(20, 2) + number(marks_utf8 ? 1 << 11 : 0, 2) + number(0, 4) +
                               number(0x21, 2) + number(crc(content), 4) +
                               number(content.size(), 4) + number(content.size(), 4) +
                               number(name.size(), 2) + number(0, 2);
    directory += "PK\1\2" + number(20, 2) + shared + std::string(10, '\0') +
                 number(members.size(), 4) + name;
    members += "PK\3\4" + shared + name + content;
  }
  return members + directory + "PK\5\6" + number(0, 4) + number(files.size(), 2) +
         number(files.size(), 2) + number(directory.size(), 4) + number(members.size(), 4) +
         number(0, 2);
}

}  // namespace

TEST_SUITE_BEGIN("archives");

TEST_CASE("pack agrees with GNU tar and unzip on every kind of archive") {
  const Scratch scratch;
  MakeEveryKindOfArchive(scratch);
  for (const std::string& kind : KindsIn(scratch)) {
    CAPTURE(kind);
    REQUIRE_SUCCESS(UnpackWithUsualTool(scratch, "kinds/" + kind));
    REQUIRE_SUCCESS(ToolboxScript(scratch, "kind=kinds/" + kind + R"sh(
      rm -rf c c.out
      exits 0 seqfs pack c $kind; [[ ! -s err ]]
      seqfs extract c c.out
      diff -r --no-dereference reference c.out
      files() { find "$1" -type f -printf '%P %m %n %T@\n' | sort; }
      diff <(files reference) <(files c.out))sh"));
  }
}

TEST_CASE("a damaged copy of any kind of archive is refused whole, or has lost nothing") {
  constexpr int kCopies = 8;
  const Scratch scratch;
  MakeEveryKindOfArchive(scratch);
  const Files before{{"a", "old"}, {"other", "kept"}};
  Store(scratch / "existing", before);
  Random random(2);
  int refused = 0;
  const auto kinds = KindsIn(scratch);
  for (const std::string& kind : kinds) {
    const std::string whole = ReadFile(scratch / "kinds/" + kind);
    REQUIRE_SUCCESS(UnpackWithUsualTool(scratch, "kinds/" + kind));
    const Files original = ReadFiles(scratch / "reference");
    for (int copy = 0; copy < kCopies; ++copy) {
      // Half of the damage is near the end, where checksums and directories are.
      const size_t at = whole.size() - 1 - random.Below(copy % 2 == 0 ? whole.size() : 1500);
      const bool is_cut = copy < 3;
      INFO(kind, std::string(is_cut ? " cut at " : " flipped at "), at);
      std::string damaged = is_cut ? whole.substr(0, at) : whole;
      if (!is_cut) damaged[at] = static_cast<char>(damaged[at] ^ 1 << random.Below(8));
      WriteFile(scratch / kind, damaged);

      std::filesystem::remove_all(scratch / "new");
      const Outcome outcome = Seqfs({"pack", scratch / "new", scratch / kind});
      INFO(outcome.err);
      if (!std::filesystem::exists(scratch / "new")) {
        ++refused;
        CHECK(outcome.status == 1);
        CHECK_SAYS(outcome.err, kind + ": cannot pack");
        CHECK(Seqfs({"pack", scratch / "existing", scratch / kind}).status == 1);
        REQUIRE_SAME(FilesIn(scratch / "existing"), before);
      } else if (const Files packed = FilesIn(scratch / "new");
                 packed != original || outcome.status != 0) {
        // No checksum covers the contents and long names of a plain tar, or the types of a zip's
        // members. The copy has then become another archive, which both must read alike.
        CHECK(((kind.ends_with(".tar") || kind.ends_with(".zip")) && !is_cut));
        CHECK((UnpackWithUsualTool(scratch, kind).status == 0) == (outcome.status == 0));
        CHECK_SAME(packed, ReadFiles(scratch / "reference"));
      }
    }
  }
  CHECK(2 * refused > kCopies * static_cast<int>(kinds.size()));
}

TEST_CASE("a sparse member has its whole length") {
  const Scratch scratch;
  const std::string noise = Random(1).Noise(kMiB);
  WriteFile(scratch / "tail", noise);
  REQUIRE_SUCCESS(Shell(scratch.path(), R"sh(
    truncate -s 1M hole; truncate -s 3M tail; tar -cSf a.tar hole tail; seqfs pack c a.tar)sh"));
  CHECK_SAME(FilesIn(scratch / "c"), (Files{{"hole", std::string(kMiB, '\0')},
                                            {"tail", noise + std::string(2 * kMiB, '\0')}}));
}

TEST_CASE("damage that a checksum shows late stores nothing, and blames no intact member") {
  const Scratch scratch;
  Random random(1);
  WriteFiles(scratch / "in", {{"intact-1", random.Noise(1'200'000)},
                              {"hit", random.Noise(1'200'000)},
                              {"intact-2", random.Noise(1'200'000)}});
  REQUIRE_SUCCESS(Shell(scratch.path(), R"sh(
    cd in
    for ending in gz bz2 xz zst; do tar -caf ../a.tar.$ending intact-1 hit intact-2; done
    tar -c intact-1 hit intact-2 | lz4 >../a.tar.lz4
    zip -q ../a.zip intact-1 hit intact-2)sh"));
  for (const std::string name : kShapeNames) Store(scratch / name, {{"hit", "old"}});
  for (const std::string ending : {"tar.gz", "tar.bz2", "tar.xz", "tar.zst", "tar.lz4", "zip"}) {
    CAPTURE(ending);
    FlipByte(scratch / "a." + ending, 2'300'000);
    REQUIRE_SUCCESS(ToolboxScript(scratch, "archive=a." + ending + R"sh(
      state() { find folder one.* .one.* -type f -exec md5sum {} + | sort; }
      before=$(state)
      for name in new folder one.map one.seq; do
        exits 1 seqfs pack $name $archive; says "$archive: cannot pack"; [[ $(<err) != *intact* ]]
        [[ $archive != *.zip ]] || { says 'hit: its content does not match'; continue; }
        exits 1 seqfs pack $name - < <(cat $archive); says 'standard input: cannot pack'
      done
      [[ $(state) == "$before" && ! -e new && -z $(find . -name '*draft*') ]])sh"));
  }
}

TEST_CASE("a damaged archive does not keep the other sources out") {
  const Scratch scratch;
  WriteFiles(scratch.path(),
             {{"a", "1"}, {"b", Random(1).Noise(3 * kMiB)}, {"c", "3"}, {"d", "4"}});
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    tar -czf a.tgz a; tar -czf c.tgz c; tar -cz d b | head -c -1 >cut.tgz; cp cut.tgz cut2.tgz
    exits 1 seqfs pack files a.tgz cut.tgz cut2.tgz c.tgz; says cut.tgz; says cut2.tgz
    [[ $(seqfs ls files | xargs) == 'a c' && $(grep -c 'starting again' err) == 1 ]]
    exits 1 seqfs pack later cut.tgz - < <(cat c.tgz)
    [[ $(seqfs ls later) == c ]]
    exits 1 seqfs pack earlier - cut.tgz < <(cat c.tgz); says 'nothing was packed'
    [[ ! -e earlier ]])sh"));
}

TEST_CASE("the names in a zip keep their bytes") {
  const Scratch scratch;
  const Files files{{"caf\xc3\xa9.txt", "composed"}, {"cafe\xcc\x81.txt", "decomposed"}};
  for (const bool marks_utf8 : {true, false}) {
    const std::string container = scratch / (marks_utf8 ? "marked" : "unmarked");
    WriteFile(scratch / "a.zip", HandMadeZip(files, marks_utf8));
    REQUIRE_SUCCESS(Seqfs({"pack", container, scratch / "a.zip"}));
    CHECK_SAME(FilesIn(container), files);
  }
}

TEST_CASE("a zip with names in a legacy code page needs that to be named") {
  const Scratch scratch;
  WriteFile(scratch / "dos.zip",
            HandMadeZip({{"a", "1"}, {"caf\x82/", ""}, {"caf\x82/b", "2"}}, false));
  // The second byte of this character is a backslash.
  WriteFile(scratch / "japanese.zip", HandMadeZip({{"d\\\x95\x5c", "3"}}, false));
  WriteFile(scratch / "marked.zip", HandMadeZip({{"\xc3\xa9", "4"}}, true));
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    exits 1 seqfs pack c dos.zip; says 'caf\x82'; says --zip-encoding; [[ ! -e c ]]
    exits 2 seqfs pack c dos.zip --zip-encoding klingon; says 'iconv -l'
    seqfs pack c dos.zip marked.zip --zip-encoding cp437
    seqfs pack c japanese.zip --zip-encoding CP932
    seqfs pack raw dos.zip --zip-encoding raw)sh"));
  CHECK_SAME(FilesIn(scratch / "c"),
             (Files{{"a", "1"}, {"café/b", "2"}, {"d/表", "3"}, {"é", "4"}}));
  CHECK_SAME(FilesIn(scratch / "raw"), (Files{{"a", "1"}, {"caf\x82/b", "2"}}));
}

TEST_CASE("tars in a row all arrive, and nothing else may follow a tar") {
  const Scratch scratch;
  WriteFiles(scratch.path(), {{"a", Random(1).Noise(kMiB - 2048)}, {"b", "2"}});
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    tar -cf a.tar a; tar -cf b.tar b; tar -cf empty.tar -T /dev/null; gzip -k a.tar b.tar; xz -k b.tar
    for files in 'a.tar b.tar' 'empty.tar a.tar empty.tar b.tar' 'a.tar.gz b.tar.gz' 'a.tar.gz b.tar.xz'; do
      rm -rf c; cat $files | seqfs pack c -
      [[ $(seqfs ls c | xargs) == 'a b' ]]
    done
    head -c 1024 b.tar >endless.tar
    for files in 'a.tar b' 'a.tar b.tar.gz' 'a.tar.gz b.tar' 'a.tar endless.tar' /dev/null; do
      exits 1 seqfs pack none - < <(cat $files); [[ ! -e none ]]
    done
    zip -q a.zip a; zip -q b.zip b; cat a.zip b.zip >both.zip
    exits 1 seqfs pack none both.zip; says 'several zips')sh"));
}

TEST_CASE("one volume of several is refused, and so is an encrypted zip") {
  const Scratch scratch;
  WriteFiles(scratch.path(), {{"a", "1"}, {"b", Random(1).Noise(150'000)}, {"c", "3"}});
  REQUIRE_SUCCESS(ToolboxScript(scratch, R"sh(
    for options in '-H gnu' '-H oldgnu' '-H posix' '-H gnu -V label' '-H posix -V label'; do
      tar $options -cM -L 60 -f 1.tar -f 2.tar -f 3.tar a b c </dev/null
      for volume in 1 2 3; do exits 1 seqfs pack none $volume.tar; says volume; done
    done
    zip -q -s 64k split.zip a b c; exits 1 seqfs pack none split.zip; says 'split zip'
    zip -q -P secret locked.zip a; exits 1 seqfs pack none locked.zip; says encrypted
    [[ ! -e none ]])sh"));
}

TEST_SUITE_END();

}  // namespace seqfs::test
