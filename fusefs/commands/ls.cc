#include <fmt/chrono.h>

#include "container/base/path.h"
#include "container/info.h"
#include "container/walk.h"
#include "fusefs/commands/commands.h"
#include "fusefs/terminal/json.h"
#include "fusefs/terminal/output.h"

namespace seqfs {
namespace {

struct FileType {
  char letter;
  const char* name;
};

FileType TypeOf(uint32_t mode) {
  if (S_ISREG(mode)) return {'-', "file"};
  if (S_ISDIR(mode)) return {'d', "directory"};
  if (S_ISLNK(mode)) return {'l', "symlink"};
  if (S_ISFIFO(mode)) return {'p', "fifo"};
  if (S_ISSOCK(mode)) return {'s', "socket"};
  return S_ISCHR(mode) ? FileType{'c', "character device"} : FileType{'b', "block device"};
}

std::string FormatMode(uint32_t mode) {
  std::string text = TypeOf(mode).letter + std::string("rwxrwxrwx");
  for (size_t bit = 0; bit < 9; ++bit) {
    if ((mode & (S_IRUSR >> bit)) == 0) text[1 + bit] = '-';
  }
  if ((mode & S_ISUID) != 0) text[3] = text[3] == 'x' ? 's' : 'S';
  if ((mode & S_ISGID) != 0) text[6] = text[6] == 'x' ? 's' : 'S';
  if ((mode & S_ISVTX) != 0) text[9] = text[9] == 'x' ? 't' : 'T';
  return text;
}

std::string FormatTime(Time time) {
  const time_t seconds = time.seconds;
  std::tm local{};
  if (localtime_r(&seconds, &local) == nullptr) return std::to_string(seconds);
  return fmt::format("{:%Y-%m-%d %H:%M}", local);
}

std::string LongLine(const Walked& file, std::string_view name) {
  const Attributes& attributes = file.attributes;
  return fmt::format("{} {:2} {:5} {:5} {:10} {} {}{}{}", FormatMode(attributes.mode),
                     attributes.links, attributes.uid, attributes.gid, attributes.size,
                     FormatTime(attributes.mtime), ForOutput(name),
                     attributes.IsSymlink() ? " -> " : "", ForOutput(file.target));
}

Json JsonOf(const Walked& file, const std::optional<std::string>& key) {
  const Attributes& attributes = file.attributes;
  Json object;
  SetText(object, "name", NameOf(file.path));
  SetText(object, "path", file.path);
  object["type"] = TypeOf(attributes.mode).name;
  object["size"] = attributes.size;
  object["mode"] = fmt::format("{:04o}", attributes.mode & ALLPERMS);
  object["links"] = attributes.links;
  object["uid"] = attributes.uid;
  object["gid"] = attributes.gid;
  object["mtime"] = attributes.mtime.seconds;
  object["mtime_nanoseconds"] = attributes.mtime.nanoseconds;
  if (attributes.IsSymlink()) SetText(object, "target", file.target);
  if (key) SetText(object, "key", *key);
  return object;
}

}  // namespace

ExitCode ListCommand::Run() const {
  Container opened(container);
  const std::string top = NormalPath(path);
  bool is_first = true;
  WalkTree(opened, path, is_recursive ? Depth::kAll : Depth::kChildren, [&](const Walked& file) {
    const auto key = shows_keys ? KeyBehind(opened, file.path, file.attributes) : std::nullopt;
    if (as_json) {
      Print(std::exchange(is_first, false) ? "[\n" : ",\n");
      return Print(FormatJson(JsonOf(file, key)));
    }
    const std::string_view name = is_recursive || file.path == top ? file.path : NameOf(file.path);
    std::string line = is_long ? LongLine(file, name) : ForOutput(name);
    if (key) line += '\t' + ForOutput(*key);
    Print(line += '\n');
  });
  if (as_json) Print(is_first ? "[]\n" : "\n]\n");
  return opened.MayLackFiles() ? ExitCode::kDamaged : ExitCode::kSuccess;
}

}  // namespace seqfs
