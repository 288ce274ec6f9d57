#pragma once

// What the readers of tar and zip share in their use of libarchive.
//
// libarchive converts names to the locale's charset, and normalises Unicode as it does so. The
// readers run in the "C" locale, where that conversion fails with a warning and leaves the bytes
// alone.

#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <memory>
#include <new>

#include "container/pack/archive_reader.h"
#include "container/storage/local_storage.h"

namespace seqfs {

// Puts this thread into the "C" locale while it lives, whichever one the program has chosen.
class ScopedCLocale {
 public:
  ScopedCLocale() : c_locale_(newlocale(LC_ALL_MASK, "C", nullptr)) {
    if (c_locale_ == nullptr) throw std::bad_alloc();
    outer_ = uselocale(c_locale_);
  }
  ScopedCLocale(const ScopedCLocale&) = delete;
  ScopedCLocale& operator=(const ScopedCLocale&) = delete;
  ~ScopedCLocale() {
    uselocale(outer_);
    freelocale(c_locale_);
  }

 private:
  locale_t c_locale_;
  locale_t outer_ = nullptr;
};

class Libarchive {
 public:
  Libarchive() {
    if (!handle_) throw std::bad_alloc();
  }

  [[nodiscard]] archive* get() const { return handle_.get(); }

  // The reason for the last failure or warning.
  [[nodiscard]] std::string_view reason() const {
    const char* text = archive_error_string(get());
    return text != nullptr ? text : "it is damaged";
  }

 private:
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

inline Member MemberOf(archive_entry* entry, std::string name) {
  Member member{std::move(name), AttributesOf(*archive_entry_stat(entry))};
  if (archive_entry_atime_is_set(entry) == 0) member.attributes.atime = member.attributes.mtime;
  if (const char* target = archive_entry_symlink(entry)) member.target = target;
  if (const char* earlier = archive_entry_hardlink(entry)) member.same_file = earlier;
  return member;
}

}  // namespace seqfs
