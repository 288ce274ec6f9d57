#include "container/remote/aws_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <optional>

#include "container/base/fail.h"
#include "container/storage/storage.h"

namespace seqfs {
namespace {

std::string Stripped(const std::string& text) {
  return std::string(absl::StripAsciiWhitespace(text));
}

class AwsFileParser {
 public:
  explicit AwsFileParser(std::string path) : path_(std::move(path)) {}

  void TakeLine(const std::string& whole) {
    ++line_number_;
    const std::string line = Stripped(whole);
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) return;
    const size_t indent = whole.find(line.front());
    if (name_ && indent > indent_) return Continue(*name_, line);
    indent_ = indent;
    if (const size_t end = line.rfind(']'); line.starts_with('[') && end != std::string::npos) {
      return StartSection(line.substr(1, end - 1));
    }
    if (sections_.empty()) Reject("stands before the first [section]");
    const size_t sign = line.find_first_of("=:");
    if (sign == 0 || sign == std::string::npos) Reject("is not of the form 'name = value'");
    name_ = absl::AsciiStrToLower(Stripped(line.substr(0, sign)));
    if (!sections_.back().values.emplace(*name_, Stripped(line.substr(sign + 1))).second) {
      Reject("repeats a setting of its section");
    }
  }

  // Every section inherits from the one that is called DEFAULT, in capitals.
  std::vector<AwsSection> Finish() && {
    if (const auto common = std::ranges::find(sections_, "DEFAULT", &AwsSection::title);
        common != sections_.end()) {
      const AwsValues values = std::move(common->values);
      sections_.erase(common);
      for (AwsSection& section : sections_) section.values.insert(values.begin(), values.end());
    }
    return std::move(sections_);
  }

 private:
  [[noreturn]] void Reject(std::string_view fault) const {
    Fail(EINVAL, "{}: line {} {}", path_, line_number_, fault);
  }

  void StartSection(std::string title) {
    if (std::ranges::count(sections_, title, &AwsSection::title) > 0) Reject("repeats a section");
    sections_.push_back({std::move(title), {}});
    name_.reset();
  }

  // An indented line belongs to the setting above it: to its value, or to its block if it has none.
  void Continue(const std::string& name, const std::string& line) {
    AwsValues& values = sections_.back().values;
    if (!values[name].empty()) {
      values[name] += '\n' + line;
      return;
    }
    const size_t sign = line.find('=');
    if (sign == std::string::npos) Reject("is in a block, and not of the form 'name = value'");
    values[name + '.' + Stripped(line.substr(0, sign))] = Stripped(line.substr(sign + 1));
  }

  std::string path_;
  size_t line_number_ = 0;
  std::vector<AwsSection> sections_;
  std::optional<std::string> name_;  // Of the last setting in this section.
  size_t indent_ = 0;                // Of its line.
};

}  // namespace

std::vector<AwsSection> ReadAwsFile(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  const auto file = LocalStorage()->Open(path);
  std::string text = file->Read({0, file->Size()});
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  AwsFileParser parser(path);
  for (const auto line : absl::StrSplit(text, '\n')) parser.TakeLine(std::string(line));
  return std::move(parser).Finish();
}

}  // namespace seqfs
