#include "container/remote/token_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <netdb.h>

#include <array>
#include <set>

#include "container/base/fail.h"
#include "container/storage/input.h"

namespace seqfs {
namespace {

// A token names its server by address, unless Hadoop is set up otherwise.
std::set<std::string> SpellingsOf(const std::string& host) {
  std::set<std::string> spellings{absl::AsciiStrToLower(host)};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, nullptr, &found) != 0) return spellings;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(found, freeaddrinfo);
  for (; found != nullptr; found = found->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    getnameinfo(found->ai_addr, found->ai_addrlen, text.data(), text.size(), nullptr, 0,
                NI_NUMERICHOST);
    spellings.insert(text.data());
  }
  return spellings;
}

}  // namespace

std::string DelegationTokenIn(const std::string& path, const std::string& host) try {
  const auto file = LocalStorage()->Open(path);
  const std::string bytes = file->Read({0, std::min(file->Size(), 16 * kMiB)});
  Input in(bytes);
  if (in.Take(4) != "HDTS" || in.Byte() != 0) FailDamaged("another format");
  const auto hosts = SpellingsOf(host);
  for (uint32_t left = in.Size(); left > 0; --left) {
    in.String();  // Its alias.
    const uint64_t start = in.position();
    in.String();  // Its identifier.
    in.String();  // Its password.
    const std::string_view kind = in.String();
    const std::string service(in.String());
    if ((kind == "HDFS_DELEGATION_TOKEN" || kind.ends_with("WEBHDFS delegation")) &&
        hosts.contains(absl::AsciiStrToLower(service.substr(0, service.rfind(':'))))) {
      return absl::WebSafeBase64Escape(bytes.substr(start, in.position() - start));
    }
  }
  return {};
} catch (const DamageError&) {
  Fail(EINVAL, "{}: HADOOP_TOKEN_FILE_LOCATION names no token file as 'hdfs fetchdt' writes it",
       path);
}

}  // namespace seqfs
