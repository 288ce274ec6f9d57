#include "container/journal/journal_file.h"

#include "container/base/fail.h"
#include "container/format/sealed_file.h"

namespace seqfs {

void JournalFile::Read(Span record, uint64_t from_end, std::span<char> out) const {
  const auto load = [&](std::string& buffer) {
    try {
      ReadSealed(*file_, seal_, record, buffer);
    } catch (const DamageError& error) {
      FailDamaged("{}: {}", path_, error.what());
    }
  };
  if (record.size - out.size() <= 16 * kKiB) {
    thread_local std::string buffer;
    load(buffer);
    buffer.copy(out.data(), out.size(), record.size - from_end);
    return;
  }
  const Cache::Key key{record.offset, 0, 0};
  auto bytes = partly_read_records_.Find<std::string>(key);
  if (!bytes) {
    bytes = std::make_shared<std::string>();
    load(*bytes);
    partly_read_records_.Insert(key, bytes, record.size);
  }
  bytes->copy(out.data(), out.size(), record.size - from_end);
}

}  // namespace seqfs
