#include "tests/support/scratch.h"

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "container/base/fail.h"
#include "container/base/observer.h"
#include "container/base/text.h"
#include "container/storage/storage.h"

namespace seqfs::test {

namespace fs = std::filesystem;

Scratch::Scratch() : path_(fs::canonical(fs::temp_directory_path()) / "seqfs-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) FailSystem(path_, "create");
  chmod(path_.c_str(), 0755);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string Random::Noise(size_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    const uint64_t word = engine_();
    bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
  }
  bytes.resize(size);
  return bytes;
}

std::string Random::Text(size_t size) {
  constexpr std::array kWords{"record ", "block ", "the ",   "key\n",
                              "value ",  "of ",    "index ", "sync "};
  std::string text;
  while (text.size() < size) text += OneIn(4) ? std::to_string(Below(100000)) : Pick(kWords);
  text.resize(size);
  return text;
}

std::string ReadFile(const std::string& path) {
  const auto file = LocalStorage()->Open(path);
  return file->Read({0, file->Size()});
}

void WriteFile(const std::string& path, const std::string& content) {
  fs::create_directories(fs::path(path).parent_path());
  std::ofstream out(path, std::ios::binary);
  if (!(out << content).flush()) FailSystem(path, "write");
}

void FlipByte(const std::string& path, uint64_t offset) {
  const auto file = LocalStorage()->OpenForWriting(path);
  file->WriteAt(offset, std::string(1, static_cast<char>(file->Read({offset, 1})[0] ^ 0x5a)));
}

Files ReadFiles(const std::string& folder) {
  Files files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink() || !entry.is_regular_file()) continue;
    files[entry.path().string().substr(folder.size() + 1)] = ReadFile(entry.path());
  }
  return files;
}

void WriteFiles(const std::string& folder, const Files& files) {
  for (const auto& [path, content] : files) WriteFile(fs::path(folder) / path, content);
}

std::string Difference(const Files& found, const Files& expected) {
  std::string text;
  for (const auto& [path, content] : expected) {
    const auto other = found.find(path);
    if (other == found.end()) {
      text += fmt::format("[{} is missing] ", path);
    } else if (other->second != content) {
      text += fmt::format("[{} has {} bytes '{}', not {} bytes '{}'] ", path, other->second.size(),
                          other->second.substr(0, 80), content.size(), content.substr(0, 80));
    }
  }
  for (const auto& file : found) {
    if (!expected.contains(file.first)) text += fmt::format("[{} is extra] ", file.first);
  }
  return EscapeUnprintable(text.substr(0, 1000));
}

bool Needs(bool available, const std::string& what) {
  if (available) return true;
  fmt::print(stderr, "\n*** NOT RUN: a test needs {} ***\n\n", what);
  CHECK_MESSAGE(std::getenv("CI") == nullptr, "in CI every test must run, and this needs ", what);
  return false;
}

LogCapture::LogCapture() {
  SetObserver({[this](std::string_view line) { text_.append(line).push_back('\n'); }, nullptr});
}

LogCapture::~LogCapture() { SetObserver({}); }

}  // namespace seqfs::test
