#include "container/info.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <set>

#include "container/core/core.h"
#include "container/naming/names.h"
#include "container/open/storage_for.h"
#include "container/store/plan.h"
#include "container/walk.h"
#include "container/work/kept.h"

namespace seqfs {
namespace {

bool IsIn(const ContainerInfo::Group& group, const ContainerInfo::Part& part) {
  return part.key_class == group.key_class && part.value_class == group.value_class;
}

// A job does not descend into subfolders, nor tell classes apart, but it takes a list.
std::string InputPath(const Layout& layout, const ContainerInfo::Group& group,
                      const std::vector<ContainerInfo::Part>& parts) {
  if (layout.shape == Shape::kMapFile) return layout.DataPath({.is_map_file = true});
  if (layout.shape == Shape::kSequenceFile || parts.empty()) return layout.path;
  std::set<std::string_view> mixed_folders;
  for (const auto& part : parts) {
    if (!IsIn(group, part)) mixed_folders.insert(DirectoryOf(part.path));
    // It would take a subfolder for a MapFile.
    for (auto above = DirectoryOf(part.path); above.size() > layout.path.size();) {
      mixed_folders.insert(above = DirectoryOf(above));
    }
  }
  std::set<std::string> inputs;
  for (const auto& part : parts) {
    if (!IsIn(group, part)) continue;
    const std::string_view folder = DirectoryOf(part.path);
    inputs.insert(!mixed_folders.contains(folder) ? std::string(folder)
                  : part.is_map_file              ? JoinPath(part.path, kMapDataName)
                                                  : part.path);
  }
  return absl::StrJoin(inputs, ",");
}

std::vector<ContainerInfo::Group> GroupsOf(const Layout& layout, const ContainerInfo& info) {
  std::vector<ContainerInfo::Group> groups;
  for (const auto& part : info.parts) {
    auto group = std::ranges::find_if(groups, [&](const auto& known) { return IsIn(known, part); });
    if (group == groups.end()) group = groups.insert(group, {part.key_class, part.value_class});
    ++group->parts;
  }
  if (groups.empty()) groups.push_back({info.key_class, info.value_class});
  for (auto& group : groups) {
    group.input_path = InputPath(layout, group, info.parts);
    if (layout.path.starts_with("s3")) {  // Hadoop 3 knows only one name for S3.
      absl::StrReplaceAll({{"s3://", "s3a://"}, {"s3n://", "s3a://"}}, &group.input_path);
    }
  }
  return groups;
}

ContainerInfo InfoOfHeader(const Header& header) {
  return {.key_class = header.key_class,
          .value_class = header.value_class,
          .compression = header.compression,
          .codec = std::string(CodecNameOf(header.codec_class)),
          .metadata = header.metadata};
}

std::string KeyText(const Writable& key_class, std::string_view key) {
  if (key_class.IsScalar()) return key_class.Print(key);
  const std::string payload(key_class.Payload(key));
  return key_class.IsByteString() ? payload : absl::BytesToHexString(payload);
}

}  // namespace

ContainerInfo Describe(Container& container) {
  Core& core = Core::Of(container);
  core.VerifyNames();  // An index does not tell how many records there are.
  const auto snapshot = core.reader().snapshot();
  const Layout& layout = snapshot->layout();
  ContainerInfo info = InfoOfHeader(snapshot->manifest().model);
  info.shape = layout.shape;
  info.has_uncommitted_changes = core.HasUncommitted();
  info.why_not_writable = core.WhyNotEditable();
  for (const PartInfo& part : snapshot->manifest().parts) {
    if (part.is_staged) continue;
    info.parts.push_back({layout.PartPath(part), part.is_map_file, part.records, part.length,
                          part.header.key_class, part.header.value_class});
    info.stored_size += part.length;
  }
  info.groups = GroupsOf(layout, info);
  info.key_class = info.groups[0].key_class;
  info.value_class = info.groups[0].value_class;
  info.input_path = info.groups[0].input_path;
  info.parts_worth_compacting = CountPartsWorthCompacting(snapshot->manifest());
  if (const auto size = KeptSize(layout)) {
    info.kept_path = layout.Hidden(kKeptFolderName);
    info.kept_size = *size;
  }
  WalkTree(container, {}, Depth::kAll, [&](const Walked& file) {
    if (file.attributes.IsDirectory()) ++info.directories;
    if (!file.attributes.IsRegular()) return;
    ++info.files;
    info.raw_size += file.attributes.size;
  });
  info.may_lack_files = container.MayLackFiles();
  return info;
}

ContainerInfo Describe(const std::string& container) {
  try {
    Container opened(container);
    return Describe(opened);
  } catch (const UnknownCodecError& error) {
    ContainerInfo info = InfoOfHeader(error.header());
    info.shape =
        Layout::Discover(StorageFor(container, std::make_shared<Cache>(kMiB)), container).shape;
    info.why_not_readable = error.what();
    return info;
  }
}

std::optional<std::string> KeyBehind(Container& container, std::string_view path,
                                     const Attributes& attributes) {
  if (!attributes.IsRegular() && !attributes.IsDirectory()) return std::nullopt;
  return Core::Of(container).Read([&](Tree& tree) -> std::optional<std::string> {
    // The key belongs to the name, whatever file has taken that since.
    const Snapshot& base = tree.snapshot();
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
