#include "container/load/line_parser.h"

#include <nlohmann/json.hpp>

#include "container/base/fail.h"
#include "container/format/unit.h"
#include "container/load/field_parser.h"
#include "container/load/line_reader.h"

namespace seqfs {
namespace {

// A block has to hold such a key along with others.
constexpr uint64_t kMaxLoadedKeySize = kMaxKeyBytesPerUnit / 2;

const nlohmann::json* FindMember(const nlohmann::json& object, const char* name) {
  const auto found = object.find(name);
  return found != object.end() ? &*found : nullptr;
}

std::string ClassIn(const nlohmann::json& object, const char* name) {
  const nlohmann::json* member = FindMember(object, name);
  if (member == nullptr) return {};
  if (!member->is_string()) Fail(EINVAL, "\"{}\" is not a string", name);
  const auto& typed = member->get_ref<const std::string&>();
  try {
    return FullClassName(typed);
  } catch (const Error&) {
    return typed;  // A user's class need not be in a package.
  }
}

}  // namespace

ClassNames ClassesNamedBy(std::string_view json_line) {
  const auto object = nlohmann::json::parse(json_line, nullptr, /*allow_exceptions=*/false);
  try {
    return {ClassIn(object, "key_class"), ClassIn(object, "value_class")};
  } catch (const Error&) {  // Parsing the line reports it.
    return {};
  }
}

LineParser::LineParser(RecordStyle style, const ClassNames& classes, ClassNames asked)
    : style_(style),
      key_type_(RecordType::OfClass(classes.key)),
      value_type_(RecordType::OfClass(classes.value)),
      asked_(std::move(asked)) {
  if (style == RecordStyle::kValues && !key_type_.simple.IsByteString() &&
      key_type_.simple.kind() != Writable::Kind::kNull) {
    Fail(EINVAL, "bare values get an empty key, which a {} cannot be; give each line a key",
         classes.key);
  }
}

void LineParser::ParsePair(std::string_view line, std::string& key, std::string& value) const {
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);  // As in files that were joined.
  const size_t tab = line.find('\t');
  if (tab == std::string_view::npos) {
    if (line.empty()) Fail(EINVAL, "it is blank");
    Fail(EINVAL, "no tab between key and value; for {}",
         line.starts_with('{') ? "JSON Lines add --json" : "bare values add --values");
  }
  ParseField(key_type_, line.substr(0, tab), key);
  ParseField(value_type_, line.substr(tab + 1), value);
}

void LineParser::ParseJson(std::string_view line, std::string& key, std::string& value) const {
  nlohmann::json object;
  try {
    object = nlohmann::json::parse(line);
  } catch (const nlohmann::json::parse_error& error) {
    Fail(EINVAL, "not valid JSON at byte {}; each line has to be one whole object", error.byte);
  } catch (const nlohmann::json::exception&) {
    Fail(EINVAL, "a number in it is out of range");
  }
  if (!object.is_object())
    Fail(EINVAL, "a JSON {}, not an object with a key and a value", object.type_name());
  constexpr std::array<std::string_view, 6> kMembers{"key",       "value",     "key_hex",
                                                     "value_hex", "key_class", "value_class"};
  for (const auto& member : object.get_ref<const nlohmann::json::object_t&>()) {
    if (std::ranges::contains(kMembers, member.first)) continue;
    Fail(EINVAL,
         "the member \"{:.40}\" is neither \"key\" nor \"value\"; to store whole lines, use "
         "--values",
         member.first);
  }
  const auto check_class = [&](const char* name, const std::string& asked, const RecordType& type) {
    const std::string named = asked.empty() ? ClassIn(object, name) : "";
    if (named.empty() || named == type.class_name) return;
    Fail(EINVAL, "its {} is {}, and that of the container is {}", name, named, type.class_name);
  };
  check_class("key_class", asked_.key, key_type_);
  check_class("value_class", asked_.value, value_type_);
  ParseJsonField(key_type_, "key", FindMember(object, "key"), FindMember(object, "key_hex"), key);
  ParseJsonField(value_type_, "value", FindMember(object, "value"), FindMember(object, "value_hex"),
                 value);
}

LineParser::Outcome LineParser::Parse(std::string_view lines, RecordSink add) const {
  Outcome outcome;
  std::string key;
  std::string value;
  if (style_ == RecordStyle::kValues) ParseContent(key_type_, {}, key);
  for (; !lines.empty(); ++outcome.records) {
    try {
      const std::string_view line = TakeLine(lines);
      if (line.size() > kMaxLineSize) Fail(EFBIG, "it is longer than the limit of 1 GiB");
      if (style_ == RecordStyle::kValues) {
        ParseContent(value_type_, line, value);
      } else {
        style_ == RecordStyle::kJson ? ParseJson(line, key, value) : ParsePair(line, key, value);
      }
      if (key.size() > kMaxLoadedKeySize) Fail(EFBIG, "its key is longer than the limit of 32 MiB");
    } catch (const Error& error) {
      outcome.misfit = error.what();
      break;
    }
    add(key, value);
  }
  return outcome;
}

}  // namespace seqfs
