#pragma once

// The encoding of seqfs's own structures. A struct lists its members once, in a static
// `Fields(self, archive)`; that order is the format on disk. The members that it gives to
// `archive.Extensible` are stored with their total length, so that more can be added after them
// without a new format version: a reader skips those that it does not know, and leaves those that
// it does not find at their defaults.

#include <array>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "container/base/bytes.h"
#include "container/storage/input.h"

namespace seqfs {

template <class T>
concept Scalar = std::is_integral_v<T> || std::is_enum_v<T>;

class Packer {
 public:
  explicit Packer(std::string& out) : out_(out) {}
  void operator()(const auto&... fields) { (Put(fields), ...); }
  void Extensible(const auto&... fields) {
    std::string group;
    Packer{group}(fields...);
    Put(group);
  }

 private:
  template <class T>
  void Put(const T& value) {
    if constexpr (Scalar<T>) {
      AppendVLong(out_, static_cast<int64_t>(value));
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      AppendString(out_, value);
    } else {
      T::Fields(value, *this);
    }
  }
  template <class A, class B>
  void Put(const std::pair<A, B>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <class T>
  void Put(const std::optional<T>& optional) {
    Put(optional.has_value());
    if (optional) Put(*optional);
  }
  template <class T>
  void Put(const std::vector<T>& items) {
    Put(items.size());
    for (const T& item : items) Put(item);
  }

  std::string& out_;
};

// A string_view member borrows from the packed bytes.
class Unpacker {
 public:
  // Format 1 has no extensible members.
  explicit Unpacker(std::string_view bytes, bool is_format_1 = false)
      : in_(bytes), is_format_1_(is_format_1) {}
  void operator()(auto&... fields) { (Get(fields), ...); }
  void Extensible(auto&... fields) {
    if (is_format_1_) return;
    Unpacker group(in_.String());
    ((group.in_.AtEnd() ? void() : group.Get(fields)), ...);
  }
  std::string_view Rest() { return in_.Take(in_.remaining()); }

 private:
  template <class T>
  void Get(T& value) {
    if constexpr (Scalar<T>) {
      value = static_cast<T>(in_.VLong());
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      value = in_.String();
    } else {
      T::Fields(value, *this);
    }
  }
  template <class A, class B>
  void Get(std::pair<A, B>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <class T>
  void Get(std::optional<T>& optional) {
    if (in_.VLong() == 0) {
      optional.reset();
    } else {
      Get(optional ? *optional : optional.emplace());
    }
  }
  template <class T>
  void Get(std::vector<T>& items) {
    items.clear();
    for (uint32_t left = in_.Size(); left > 0; --left) Get(items.emplace_back());
  }

  Input in_;
  bool is_format_1_;
};

std::string Pack(const auto&... fields) {
  std::string bytes;
  Packer{bytes}(fields...);
  return bytes;
}

template <class T>
T Unpack(std::string_view bytes) {
  T value{};
  Unpacker{bytes}(value);
  return value;
}

}  // namespace seqfs
