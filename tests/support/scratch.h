#pragma once

#include <doctest/doctest.h>

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace seqfs::test {

// A folder that is removed with all that is in it.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + '/' + name; }

 private:
  std::string path_;
};

// Seeded, and the same with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t Below(uint64_t limit) { return engine_() % limit; }
  bool OneIn(uint64_t count) { return Below(count) == 0; }
  const auto& Pick(const auto& items) {
    return *std::next(std::begin(items), Below(std::size(items)));
  }
  std::string Noise(size_t size);  // Does not compress.
  std::string Text(size_t size);   // Does.

 private:
  std::mt19937_64 engine_;
};

// Contents by path.
using Files = std::map<std::string, std::string>;

std::string ReadFile(const std::string& path);
// Makes the folders on the way.
void WriteFile(const std::string& path, const std::string& content);
void FlipByte(const std::string& path, uint64_t offset);
// The regular files below a folder.
Files ReadFiles(const std::string& folder);
void WriteFiles(const std::string& folder, const Files& files);

// Empty if the two are equal; else short enough to read.
std::string Difference(const Files& found, const Files& expected);

inline bool Contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

// A test that cannot run says so, and in CI fails. Returns `available`.
bool Needs(bool available, const std::string& what);

// Collects what the library logs while it exists.
class LogCapture {
 public:
  LogCapture();
  LogCapture(const LogCapture&) = delete;
  LogCapture& operator=(const LogCapture&) = delete;
  ~LogCapture();

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace seqfs::test

#define CHECK_SAME(found, expected) CHECK(::seqfs::test::Difference(found, expected) == "")
#define REQUIRE_SAME(found, expected) REQUIRE(::seqfs::test::Difference(found, expected) == "")
#define CHECK_SAYS(text, part)                                  \
  do {                                                          \
    const std::string& said_(text);                             \
    CHECK_MESSAGE(::seqfs::test::Contains(said_, part), said_); \
  } while (false)
