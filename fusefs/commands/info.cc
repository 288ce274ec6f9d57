#include "container/info.h"

#include <fmt/format.h>

#include <array>

#include "container/base/text.h"
#include "fusefs/commands/commands.h"
#include "fusefs/terminal/json.h"
#include "fusefs/terminal/output.h"
#include "fusefs/terminal/sizes.h"

namespace seqfs {
namespace {

const char* ShapeName(Shape shape) {
  return std::array{"folder", "MapFile", "SequenceFile"}[static_cast<size_t>(shape)];
}

const char* CompressionName(Compression compression) {
  return std::array{"none", "record", "block"}[static_cast<size_t>(compression)];
}

Json JsonOf(const ContainerInfo& info) {
  Json object;
  object["shape"] = ShapeName(info.shape);
  SetText(object, "key_class", info.key_class);
  SetText(object, "value_class", info.value_class);
  object["compression"] = CompressionName(info.compression);
  object["codec"] = info.codec.empty() ? Json() : Json(EscapeUnprintable(info.codec));
  Json metadata = Json::object();
  for (const auto& [name, value] : info.metadata) SetText(metadata, EscapeUnprintable(name), value);
  object["metadata"] = std::move(metadata);
  if (!info.why_not_readable.empty()) {
    SetText(object, "unreadable", info.why_not_readable);
    return object;
  }
  object["parts"] = Json::array();
  for (const ContainerInfo::Part& part : info.parts) {
    Json& added = object["parts"].emplace_back();
    SetText(added, "path", part.path);
    added["shape"] = ShapeName(part.is_map_file ? Shape::kMapFile : Shape::kSequenceFile);
    added["records"] = part.records;
    added["stored_size"] = part.stored_size;
    SetText(added, "key_class", part.key_class);
    SetText(added, "value_class", part.value_class);
  }
  for (const ContainerInfo::Group& group : info.groups) {
    Json& added = object["classes"].emplace_back();
    SetText(added, "key_class", group.key_class);
    SetText(added, "value_class", group.value_class);
    added["parts"] = group.parts;
    SetText(added, "spark_path", group.input_path);
  }
  object["files"] = info.files;
  object["directories"] = info.directories;
  object["raw_size"] = info.raw_size;
  object["stored_size"] = info.stored_size;
  object["pending_changes"] = info.has_uncommitted_changes;
  object["needs_compaction"] = info.parts_worth_compacting > 0;
  if (!info.kept_path.empty()) {
    SetText(object, "kept_path", info.kept_path);
    object["kept_size"] = info.kept_size;
  }
  if (!info.why_not_writable.empty()) SetText(object, "read_only", info.why_not_writable);
  SetText(object, "spark_path", info.input_path);
  return object;
}

void PrintTable(const ContainerInfo& info) {
  const auto row = [](std::string_view label, const auto& value) {
    Print(fmt::format("{:17}{}\n", label, EscapeUnprintable(fmt::format("{}", value))));
  };
  row("shape:", ShapeName(info.shape));
  if (info.groups.size() <= 1) {
    row("key class:", info.key_class);
    row("value class:", info.value_class);
  }
  row("compression:", CompressionName(info.compression));
  if (!info.codec.empty()) row("codec:", info.codec);
  for (const auto& [name, value] : info.metadata)
    row("metadata:", fmt::format("{}={}", name, value));
  if (!info.why_not_readable.empty()) return row("unreadable:", info.why_not_readable);
  row("parts:", info.parts.size());
  row("files:", info.files);
  row("directories:", info.directories);
  row("raw size:", FormatSize(info.raw_size));
  row("stored size:", FormatSize(info.stored_size));
  row("pending changes:",
      info.has_uncommitted_changes ? "yes; 'seqfs commit' lets Hadoop see them" : "none");
  if (!info.why_not_writable.empty()) row("read-only:", info.why_not_writable);
  if (info.parts_worth_compacting > 0) {
    row("small parts:",
        fmt::format("{}; 'seqfs compact' merges them", info.parts_worth_compacting));
  }
  if (!info.kept_path.empty()) {
    row("set aside:", fmt::format("{} in {}; it may hold removed files, and is yours to delete",
                                  FormatSize(info.kept_size), info.kept_path));
  }
  if (info.groups.size() == 1) return row("path for Spark:", info.input_path);
  for (const ContainerInfo::Group& group : info.groups) {
    Print("\n");
    row("key class:", group.key_class);
    row("value class:", group.value_class);
    row("parts:", group.parts);
    row("path for Spark:", group.input_path);
  }
}

}  // namespace

ExitCode InfoCommand::Run() const {
  const ContainerInfo info = Describe(container);
  if (as_json) {
    Print(FormatJson(JsonOf(info), 2) + '\n');
  } else {
    PrintTable(info);
  }
  return info.may_lack_files ? ExitCode::kDamaged : ExitCode::kSuccess;
}

}  // namespace seqfs
