#include "tests/support/library.h"

#include <unistd.h>

#include "container/records.h"

namespace seqfs::test {
namespace {

HeldNode MakePath(Container& container, std::string_view path, uint32_t mode) {
  if (auto found = FindPath(container, path)) return std::move(*found);
  const HeldNode parent = MakePath(container, DirectoryOf(path), S_IFDIR | 0755);
  return {container, container.Create(parent.id(), NameOf(path), {mode, geteuid(), getegid()})};
}

void WalkBelow(Container& container, NodeId directory, const std::string& path,
               const std::function<void(const std::string&, const HeldNode&)>& visit) {
  std::vector<std::pair<std::string, HeldNode>> children;
  container.List(directory, {}, [&](const Listed& listed) {
    children.emplace_back(JoinPath(path, listed.name), HeldNode(container, listed.hold_node()));
    return true;
  });
  for (const auto& [child_path, node] : children) {
    visit(child_path, node);
    if (node.attributes().IsDirectory()) WalkBelow(container, node.id(), child_path, visit);
  }
}

}  // namespace

void Put(Container& container, const std::string& path, const std::string& content) {
  const HeldNode file = MakePath(container, path, S_IFREG | 0644);
  if (file.attributes().size > 0) container.SetAttributes(file.id(), {.size = 0});
  container.Write(file.id(), 0, content);
}

std::string ContentOf(Container& container, const HeldNode& node) {
  std::string content(container.Stat(node.id()).size, '\0');
  content.resize(container.Read(node.id(), 0, content));
  return content;
}

std::string Get(Container& container, const std::string& path) {
  const auto node = FindPath(container, path);
  REQUIRE_MESSAGE(node.has_value(), path, " is missing");
  return ContentOf(container, *node);
}

void Store(const std::string& container, const Files& files, const OpenOptions& options) {
  Container opened(container, options);
  for (const auto& [path, content] : files) Put(opened, path, content);
  opened.Commit();
}

void Walk(Container& container,
          const std::function<void(const std::string&, const HeldNode&)>& visit) {
  WalkBelow(container, kRootNode, {}, visit);
}

Files FilesIn(Container& container) {
  Files files;
  Walk(container, [&](const std::string& path, const HeldNode& node) {
    if (!node.attributes().IsRegular()) return;
    const int error = ErrnoOf([&] { files[path] = ContentOf(container, node); });
    if (error != 0) files[path] = error == EIO ? kUnreadable : "errno " + std::to_string(error);
  });
  return files;
}

Files FilesIn(const std::string& container, const OpenOptions& options) {
  Container opened(container, options);
  return FilesIn(opened);
}

Records StoredRecords(const std::string& container) {
  Records records;
  const ReadResult result = ReadRecords(container, {}, [&](const StoredRecord& record) {
    records.emplace_back(record.key, record.value);
  });
  if (result.has_damage) throw DamageError(container + ": damaged");
  return records;
}

int ErrnoOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.code();
  }
  return 0;
}

std::string MessageOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

HandMade::HandMade(const Records& records, size_t sync_interval, const std::string& key_class,
                   const std::string& value_class)
    : bytes("SEQ\6" + AsText("org.apache.hadoop.io." + key_class) +
            AsText("org.apache.hadoop.io." + value_class) + std::string(6, '\0') + kMarker),
      header_size(bytes.size()) {
  for (const auto& [key, value] : records) {
    if (!spans.empty() && spans.size() % sync_interval == 0) bytes += SyncEntry();
    spans.push_back({bytes.size(), 8 + key.size() + value.size()});
    bytes.append(AsInt(static_cast<int32_t>(key.size() + value.size())))
        .append(AsBytes(key))
        .append(value);
  }
}

void HandMade::WriteAsMapFile(const std::string& path, const Records& records,
                              size_t interval) const {
  Records index;
  for (size_t i = 0; i < records.size(); i += interval) {
    index.emplace_back(records[i].first, AsInt(0) + AsInt(static_cast<int32_t>(spans[i].offset)));
  }
  WriteFile(path + "/data", bytes);
  WriteFile(path + "/index", HandMade(index, 1000, "Text", "LongWritable").bytes);
}

}  // namespace seqfs::test
