#include "container/info.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include <set>

#include "container/naming/names.h"
#include "container/session/session.h"
#include "container/walk.h"

namespace seqfs {
namespace {

std::string InputPath(const Layout& layout, const std::vector<ContainerInfo::Part>& parts) {
  if (layout.shape == Shape::kMapFile) return layout.DataPath({.is_map_file = true});
  if (layout.shape == Shape::kSequenceFile || parts.empty()) return layout.path;
  // A job does not descend into the folders of a folder of containers, but takes a list.
  std::set<std::string_view> folders;
  for (const auto& part : parts) folders.insert(DirectoryOf(part.path));
  std::string list;
  for (const std::string_view folder : folders) list.append(list.empty() ? "" : ",").append(folder);
  return list;
}

std::string KeyText(const Writable& key_class, std::string_view key) {
  if (key_class.IsScalar()) return key_class.Print(key);
  const std::string payload(key_class.Payload(key));
  return key_class.IsByteString() ? payload : absl::BytesToHexString(payload);
}

}  // namespace

ContainerInfo Describe(Container& container) {
  Session& session = container.session();
  session.VerifyNames();  // An index does not tell how many records there are.
  const auto snapshot = session.snapshot();
  const Layout& layout = snapshot->layout();
  const Header& model = snapshot->manifest().model;
  ContainerInfo info{.shape = layout.shape,
                     .key_class = model.key_class,
                     .value_class = model.value_class,
                     .compression = model.compression,
                     .codec = std::string(CodecNameOf(model.codec_class)),
                     .metadata = model.metadata,
                     .has_uncommitted_changes = session.HasUncommitted(),
                     .why_not_writable = snapshot->WhyNotEditable()};
  for (const PartInfo& part : snapshot->manifest().parts) {
    if (part.is_staged) continue;
    info.parts.push_back({layout.PartPath(part), part.is_map_file, part.records, part.length});
    info.stored_size += part.length;
  }
  info.input_path = InputPath(layout, info.parts);
  if (layout.path.starts_with("s3")) {  // Hadoop 3 knows only one name for S3.
    absl::StrReplaceAll({{"s3://", "s3a://"}, {"s3n://", "s3a://"}}, &info.input_path);
  }
  WalkTree(container, {}, Depth::kAll, [&](const Walked& file) {
    if (file.attributes.IsDirectory()) ++info.directories;
    if (!file.attributes.IsRegular()) return;
    ++info.files;
    info.raw_size += file.attributes.size;
  });
  return info;
}

std::optional<std::string> KeyBehind(Container& container, std::string_view path,
                                     const Attributes& attributes) {
  if (!attributes.IsRegular() && !attributes.IsDirectory()) return std::nullopt;
  return container.session().Read([&](Tree& tree) -> std::optional<std::string> {
    // The key belongs to the name, whatever file has taken that since.
    const Snapshot& base = tree.base();
    const auto stored = base.Find(DirectoryOf(path), NameOf(path));
    if (stored && stored->record && stored->attributes.IsRegular() == attributes.IsRegular()) {
      return KeyText(base.PartOf(stored->record->part)->format().key, stored->record->key);
    }
    const auto key = attributes.IsRegular() ? KeyOfPath(base.key_class(), path) : std::nullopt;
    if (!key) return std::nullopt;
    return KeyText(base.key_class(), *key);
  });
}

}  // namespace seqfs
