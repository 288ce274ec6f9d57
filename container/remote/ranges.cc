#include "container/remote/ranges.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <curl/curl.h>

#include "container/base/fail.h"
#include "container/base/text.h"

namespace seqfs {
namespace {

constexpr long kWhole = 200;
constexpr long kPartial = 206;
constexpr long kNotSatisfiable = 416;

[[noreturn]] void RefuseServer() {
  Fail(EREMOTEIO, "the server ignores Range requests; download the file, and open the copy");
}

std::string BareTag(const std::string& tag) {
  return absl::StrReplaceAll(tag, {{"W/", ""}, {"\"", ""}});
}

// The object that a successful reply to a request for `span` is from.
Object SourceOf(const Reply& reply, Span span) {
  Object object{
      .mode = S_IFREG | 0644,
      .size = reply.body.size(),
      .mtime = {std::max<time_t>(0, curl_getdate(reply.Header("last-modified").c_str(), nullptr))},
      .version = reply.Header("etag")};
  // Some servers send a range with the status of a whole file.
  const std::string range = reply.Header("content-range");
  if (reply.status != kPartial && range.empty()) {
    // A server may answer for the whole file if that is what was asked for.
    if (reply.status == kWhole && span.offset == 0 && !reply.is_too_long) return object;
    RefuseServer();
  }
  if (!range.starts_with(fmt::format("bytes {}-", span.offset)) ||
      !absl::SimpleAtoi(range.substr(range.find('/') + 1), &object.size) ||
      object.size > INT64_MAX ||
      !range.ends_with(fmt::format("-{}/{}", std::min(span.end(), object.size) - 1, object.size)) ||
      reply.is_too_long) {
    Fail(EREMOTEIO, "the server sends the range '{}', not the {} bytes from offset {}", range,
         span.size, span.offset);
  }
  return object;
}

}  // namespace

void AskForStatus(Request& request) { AskForRange(request, {}, {0, 1}); }

std::optional<Object> StatusIn(const Reply& reply) {
  if (reply.status == kNotSatisfiable) return Object{.mode = S_IFREG | 0644};  // It is empty.
  return reply.IsSuccess() ? std::optional(SourceOf(reply, {0, 1})) : std::nullopt;
}

void AskForRange(Request& request, const Object& object, Span span) {
  request.most_bytes = span.size;
  request.headers.push_back(fmt::format("Range: bytes={}-{}", span.offset, span.end() - 1));
  // A weak tag matches nothing, so it is only compared in the reply.
  if (object.version.starts_with('"') && IsPrintable(object.version)) {
    request.headers.push_back("If-Match: " + object.version);
  }
}

bool HoldsRange(const Reply& reply, const Object& object, Span span) {
  for (const long gone : {404L, 410L, 412L, kNotSatisfiable}) {
    if (reply.status == gone) FailReplaced();
  }
  if (!reply.IsSuccess()) return false;
  const Object source = SourceOf(reply, span);
  const bool has_tags = !BareTag(object.version).empty() && !BareTag(source.version).empty();
  if (source.size != object.size || (has_tags ? BareTag(source.version) != BareTag(object.version)
                                              : source.mtime.seconds != object.mtime.seconds)) {
    FailReplaced();
  }
  if (reply.body.size() != span.size) throw TransientError("the server's reply is cut short");
  return true;
}

}  // namespace seqfs
