#include "container/parts/index_view.h"

#include "container/catalog/namer.h"
#include "container/naming/names.h"
#include "container/storage/memory_file.h"

namespace seqfs {
namespace {

constexpr size_t kMaxPrefixes = 4096;
constexpr size_t kMaxListingSize = 100'000;

bool HasNoName(std::string_view text) {
  const Writable text_class(kTextClass);
  return text.find_first_not_of("./") == std::string_view::npos &&
         PathOfKey(text_class, text_class.Serialize(text)).path.empty();
}

// The first text after all that start with `prefix`, which ends in a slash.
std::string PastPrefix(std::string prefix) {
  ++prefix.back();
  return prefix;
}

}  // namespace

struct IndexView::Prefixes {
  [[nodiscard]] uint64_t Cost() const {
    uint64_t cost = 128;
    for (const Prefix& prefix : all) cost += sizeof prefix + prefix.text.size();
    return cost;
  }

  std::vector<Prefix> all;
};

// What wants one name.
struct IndexView::Claims {
  [[nodiscard]] size_t count() const { return records.size() + (has_children ? 1 : 0); }

  std::vector<Entry> records;
  bool has_children = false;
};

IndexView::IndexView(std::vector<SortedPart> parts, Time directory_time,
                     std::shared_ptr<Cache> cache)
    : parts_(std::move(parts)), directory_time_(directory_time), cache_(std::move(cache)) {
  const auto prefixes = PrefixesOf({});
  for (const Prefix& prefix : prefixes->all) {
    for (const std::string& text : {prefix.text, prefix.text + '.'}) {
      const auto at = parts_[prefix.part].Seek(text);
      if (!at.AtEnd() && at.text() == text) {
        throw NeedsScanError("a record without a name has to be numbered");
      }
    }
  }
}

Cache::Key IndexView::KeyFor(uint64_t owner, std::string_view directory) const {
  return {owner, Hash(directory, prefix_owner_), Hash(directory, listing_owner_)};
}

void IndexView::WillSeek(const Prefixes& prefixes, std::string_view rest) const {
  if (prefixes.all.size() < 2) return;
  for (const Prefix& prefix : prefixes.all) {
    parts_[prefix.part].WillSeek(prefix.text + std::string(rest));
  }
}

// Adds `start` and its extensions by "/" and "./", as far as keys have them.
void IndexView::Probe(Prefix start, std::vector<Prefix>& found) const {
  for (std::vector<Prefix> pending{std::move(start)}; !pending.empty();) {
    Prefix prefix = std::move(pending.back());
    pending.pop_back();
    const auto at = parts_[prefix.part].Seek(prefix.text);
    if (at.AtEnd() || !at.text().starts_with(prefix.text)) continue;
    if (found.size() == kMaxPrefixes) throw NeedsScanError("a directory has too many spellings");
    pending.push_back({prefix.part, prefix.text + "/"});
    pending.push_back({prefix.part, prefix.text + "./"});
    found.push_back(std::move(prefix));
  }
}

std::shared_ptr<IndexView::Prefixes> IndexView::PrefixesOf(std::string_view directory) const {
  return cache_->Get<Prefixes>(KeyFor(prefix_owner_, directory), [&] {
    auto prefixes = std::make_shared<Prefixes>();
    if (directory.empty()) {
      for (size_t part = 0; part < parts_.size(); ++part) Probe({part, {}}, prefixes->all);
      return prefixes;
    }
    // Listing the parent gives up if a directory in it has another name than its component.
    if (MayBeMadeUp(NameOf(directory))) std::ignore = Listing(DirectoryOf(directory));
    const auto parents = PrefixesOf(DirectoryOf(directory));
    for (const Prefix& parent : parents->all) {
      Probe({parent.part, parent.text + std::string(NameOf(directory)) + '/'}, prefixes->all);
    }
    return prefixes;
  });
}

void IndexView::CollectClaims(const Prefix& prefix, std::string_view component,
                              Claims& claims) const {
  const SortedPart& part = parts_[prefix.part];
  const auto add = [&](const SortedPart::Iterator& at) {
    if (claims.records.size() > kMaxListingSize) throw NeedsScanError("too many equal keys");
    claims.records.push_back(
        ForeignEntry(at.record(), at.content_size(), at.text().ends_with('/'), part.mtime()));
  };
  std::string text = prefix.text + std::string(component);
  for (auto at = part.Seek(text); !at.AtEnd() && at.text() == text; at.Next()) add(at);

  // "a/", "a//" and "a/." also ask for the name "a". Anything else below makes it a directory.
  std::vector<Prefix> below;
  Probe({prefix.part, text + '/'}, below);
  for (const Prefix& spelling : below) {
    for (const std::string& own : {spelling.text, spelling.text + '.'}) {
      for (auto at = part.Seek(own); !at.AtEnd() && at.text() == own; at.Next()) add(at);
    }
  }
  text += '/';
  for (auto at = part.Seek(text);
       !below.empty() && !claims.has_children && !at.AtEnd() && at.text().starts_with(text);
       at.Next()) {
    claims.has_children = !HasNoName(at.text().substr(text.size()));
  }
}

IndexView::Claims IndexView::ClaimsTo(std::string_view directory, std::string_view name) const {
  Claims claims;
  const auto prefixes = PrefixesOf(directory);
  WillSeek(*prefixes, name);
  for (const Prefix& prefix : prefixes->all) CollectClaims(prefix, name, claims);
  return claims;
}

// Whether only keys that spell `name` can have it. A numbered name is given out only if several
// want the plain one.
bool IndexView::IsOnlySpelled(std::string_view directory, std::string_view name) const {
  constexpr size_t kSurelyNotTooDeep = 2048;
  if (directory.size() >= kSurelyNotTooDeep || MayBeEscapedOrCut(name)) return false;
  const auto plain = UnnumberedName(name);
  return !plain || ClaimsTo(directory, *plain).count() < 2;
}

std::shared_ptr<Catalog> IndexView::MakeListing(std::string_view directory) const {
  const Writable text_class(kTextClass);
  // Without the shared cache, which will own the listing.
  Namer namer({[] { return std::make_shared<MemoryFile>(); }, nullptr, directory_time_});
  size_t count = 0;
  const auto prefixes = PrefixesOf(directory);
  WillSeek(*prefixes, {});
  for (const Prefix& prefix : prefixes->all) {
    const SortedPart& part = parts_[prefix.part];
    absl::flat_hash_map<std::string, bool> seen;
    for (auto at = part.Seek(prefix.text); !at.AtEnd() && at.text().starts_with(prefix.text);) {
      const std::string_view rest = at.text().substr(prefix.text.size());
      const std::string component(rest.substr(0, rest.find('/')));
      if (!component.empty() && component != "." && seen.try_emplace(component).second) {
        Claims claims;
        CollectClaims(prefix, component, claims);
        const KeyPath key = PathOfKey(text_class, text_class.Serialize(prefix.text + component));
        count += claims.records.size() + 1;
        if (count > 2 * kMaxListingSize) throw NeedsScanError("a directory is too large");
        if (key.is_too_deep || (claims.has_children && NameOf(key.path) != component)) {
          throw NeedsScanError("a directory's name has to be made up");
        }
        if (claims.has_children) namer.AddDirectoriesOf(JoinPath(key.path, "child"));
        for (const Entry& entry : claims.records) {
          namer.Add(key.path, entry,
                    Namer::ClaimOf(PathOfKey(text_class, entry.record.value().key)));
        }
      }
      if (component.size() < rest.size()) {
        at = part.Seek(PastPrefix(prefix.text + component + '/'));
      } else {
        at.Next();
      }
    }
  }
  return std::make_shared<Catalog>(namer.Finish());
}

std::shared_ptr<Catalog> IndexView::Listing(std::string_view directory) const {
  return cache_->Get<Catalog>(KeyFor(listing_owner_, directory),
                              [&] { return MakeListing(directory); });
}

std::optional<Entry> IndexView::Find(std::string_view directory, std::string_view name) const {
  if (name.empty()) return std::nullopt;
  if (const auto listing = cache_->Find<Catalog>(KeyFor(listing_owner_, directory))) {
    return listing->Find(directory, name);
  }
  if (IsOnlySpelled(directory, name)) {
    Claims claims = ClaimsTo(directory, name);
    if (claims.count() == 0) return std::nullopt;
    if (claims.count() == 1) {
      Entry entry = claims.has_children ? Namer::ImpliedDirectory(directory_time_)
                                        : std::move(claims.records[0]);
      Namer::AssignInode(RowKey(directory, name), entry);
      return entry;
    }
  }
  return Listing(directory)->Find(directory, name);
}

void IndexView::List(std::string_view directory, std::string_view after, EntryVisitor visit) const {
  Listing(directory)->List(directory, after, visit);
}

}  // namespace seqfs
