#include "container/load/load.h"

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/location.h"
#include "container/store/create.h"

namespace seqfs {
namespace {

std::string FullNameIfAny(const std::string& name) {
  return name.empty() ? name : FullClassName(name);
}

// A blank line is a record only among bare values.
size_t BlankLinesAtEnd(RecordStyle style) { return style == RecordStyle::kValues ? 1 : 1000; }

bool IsVacant(Storage& storage, const std::string& path) {
  const auto found = storage.Stat(path);
  if (!found || found->IsRegular()) return !found || found->size == 0;
  // Any other empty folder takes parts as it is.
  return found->IsDirectory() && path.ends_with(".map") && storage.List(path).empty();
}

}  // namespace

LoadRequest::LoadRequest(const std::string& source, const LoadRecordsOptions& options)
    : options_(options),
      asked_{FullNameIfAny(options.key_class), FullNameIfAny(options.value_class)},
      lines_(source, BlankLinesAtEnd(options.style), options.task) {}

Header LoadRequest::NewModel() {
  const ClassNames named =
      options_.style == RecordStyle::kJson ? ClassesNamedBy(lines_.PeekFirstLine()) : ClassNames();
  const auto choose = [](const std::string& asked, const std::string& in_json) {
    return !asked.empty() ? asked : !in_json.empty() ? in_json : std::string(kTextClass);
  };
  Header model{.key_class = choose(asked_.key, named.key),
               .value_class = choose(asked_.value, named.value)};
  // A row is too short to be compressed by itself.
  SetCompression(model, options_.create, Compression::kBlock);
  return model;
}

uint64_t LoadRequest::NewPartSize() const { return PartSizeOf(options_.create); }

void LoadRequest::CheckFits(const Layout& layout, const Manifest& manifest) const {
  const Header& model = manifest.model;
  for (const PartInfo& part : manifest.parts) {
    if (part.name.contains('/')) {
      Fail(EINVAL, "{}: its parts are in subfolders; load into one of those, such as {}",
           layout.path, JoinPath(layout.path, DirectoryOf(part.name)));
    }
    if (part.header.key_class != model.key_class || part.header.value_class != model.value_class) {
      Fail(EINVAL, "{}: its parts have different key or value classes; load into another container",
           layout.path);
    }
  }
  if ((!asked_.key.empty() && asked_.key != model.key_class) ||
      (!asked_.value.empty() && asked_.value != model.value_class)) {
    Fail(EINVAL, "{}: it maps {} to {}; leave out the classes, or load into a new container",
         layout.path, model.key_class, model.value_class);
  }
}

void LoadRequest::Write(LoadedParts& parts, LoadTarget target) {
  const ClassNames classes{target.model.key_class, target.model.value_class};
  if (target.has_map_files && !Writable(classes.key).HasKnownOrder()) {
    Fail(EINVAL, "a MapFile is sorted, and the order of {} is not known; choose another shape",
         classes.key);
  }
  parts.Write(std::move(target), lines_, LineParser(options_.style, classes, asked_),
              options_.task);
}

uint64_t LoadRecords(const std::string& container, const std::string& source,
                     const LoadRecordsOptions& options) {
  RequireLocal(container);
  LoadRequest request(source, options);
  const auto storage = LocalStorage();
  const std::string path = storage->Resolve(container);
  if (IsVacant(*storage, path)) return LoadIntoNew(path, request);
  const Layout layout = Layout::Discover(storage, path);
  if (const std::string reason = layout.WhyNotWritable(); !reason.empty()) {
    Fail(EROFS, "{}: read-only, because {}", layout.path, reason);
  }
  const auto loaded = TryToLoadBeside(layout, request);
  return loaded ? *loaded : LoadThroughCatalog(layout, request);
}

}  // namespace seqfs
