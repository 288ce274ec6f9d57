#pragma once

#include <memory>
#include <string_view>
#include <vector>

namespace seqfs {

// Rows in order of their keys. It starts before the first; a row lasts until the next call.
class Cursor {
 public:
  virtual ~Cursor() = default;

  virtual bool Next() = 0;
  [[nodiscard]] std::string_view key() const { return key_; }
  [[nodiscard]] std::string_view value() const { return value_; }

 protected:
  void SetRow(std::string_view key, std::string_view value) {
    key_ = key;
    value_ = value;
  }

 private:
  std::string_view key_;
  std::string_view value_;
};

using Cursors = std::vector<std::unique_ptr<Cursor>>;

// All rows of all sources. Among equal keys, those of earlier sources come first.
std::unique_ptr<Cursor> Merge(Cursors sources);

// Only the first row of each key. An empty value marks a removal, which can be left out too.
enum class Removals { kKeep, kDrop };
std::unique_ptr<Cursor> Overlay(Cursors newest_first, Removals removals);

}  // namespace seqfs
