#include <filesystem>

#include "container/store/intent.h"
#include "tests/support/scratch.h"

namespace seqfs::test {
namespace {

// The local disk, on which `event` happens just before call number `moment`.
class EventfulStorage final : public Storage {
 public:
  EventfulStorage(int moment, std::function<void()> event)
      : moment_(moment), event_(std::move(event)) {}

  [[nodiscard]] bool HasHappened() const { return moment_ < 0; }

  std::string Resolve(const std::string& path) override { return Disk().Resolve(path); }
  std::optional<Attributes> Stat(const std::string& path) override { return Disk().Stat(path); }
  std::vector<DirectoryEntry> List(const std::string& path) override { return Disk().List(path); }
  std::shared_ptr<File> Open(const std::string& path) override { return Disk().Open(path); }

 private:
  Storage& Disk() {
    if (moment_-- == 0) event_();
    return *disk_;
  }

  int moment_;
  std::function<void()> event_;
  std::shared_ptr<Storage> disk_ = LocalStorage();
};

}  // namespace

TEST_SUITE_BEGIN("commit");

TEST_CASE("a reader finds a part whenever a commit moves it into place") {
  bool has_happened = true;
  for (int moment = 0; has_happened; ++moment) {
    CAPTURE(moment);
    const Scratch scratch;
    WriteFiles(scratch / "_seqfs/staged-1", {{"data", "records"}, {"index", "keys"}});
    const auto disk = std::make_shared<EventfulStorage>(
        moment, [&] { std::filesystem::rename(scratch / "_seqfs/staged-1", scratch / "part"); });
    Intent intent;
    intent.phases.push_back({{Intent::Step::Kind::kInstall, "part", "_seqfs/staged-1"}});
    const auto preview = PreviewOf({disk, scratch.path(), Shape::kFolder}, intent);
    CHECK(preview->List(scratch / "part").size() == 2);
    CHECK(preview->Open(scratch / "part/data")->Read({0, 7}) == "records");
    has_happened = disk->HasHappened();
  }
}

TEST_SUITE_END();

}  // namespace seqfs::test
