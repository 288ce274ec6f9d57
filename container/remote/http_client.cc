#include "container/remote/http_client.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <curl/curl.h>

#include <algorithm>
#include <condition_variable>
#include <ctime>

#include "container/base/abandonment.h"
#include "container/base/fail.h"
#include "container/base/hash.h"
#include "container/remote/environment.h"

namespace seqfs {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kMaxAttempts = 6;
constexpr int kMaxRedirects = 8;
constexpr uint64_t kMaxErrorBody = 64 * kKiB;
constexpr size_t kMaxMessageSize = 600;
constexpr size_t kMaxHeaders = 256;
// Less than this within the time-out counts as nothing, so that a trickle ends too.
constexpr uint64_t kLeastProgress = 16 * kKiB;

Seconds SecondsFromEnvironment(const char* name, Seconds otherwise) {
  const std::string text = FromEnvironment({name});
  double seconds = otherwise.count();
  if (!text.empty() && (!absl::SimpleAtod(text, &seconds) || !(seconds > 0 && seconds <= 86400))) {
    Fail(EINVAL, "{}={}: give a number of seconds, above 0 and up to 86400", name, text);
  }
  return Seconds(seconds);
}

Seconds RetryAfter(const std::string& header) {
  if (uint32_t seconds = 0; absl::SimpleAtoi(header, &seconds)) return Seconds(seconds);
  return Seconds(std::max<time_t>(0, curl_getdate(header.c_str(), nullptr) - std::time(nullptr)));
}

// Collects one reply for libcurl, through which no exception may pass.
struct Transfer {
  static size_t TakeHeader(char* bytes, size_t /*one*/, size_t size, Transfer* self) try {
    const std::string line(bytes, size);
    auto& headers = self->reply.headers;
    if (line.starts_with("HTTP/")) headers.clear();
    if (const size_t colon = line.find(':'); colon < size && headers.size() < kMaxHeaders) {
      std::string& value = headers[absl::AsciiStrToLower(line.substr(0, colon))];
      value += value.empty() ? "" : ", ";
      value += std::string(absl::StripAsciiWhitespace(line.substr(colon + 1)));
    }
    return size;
  } catch (const std::bad_alloc&) {
    return 0;
  }

  static size_t TakeBody(char* bytes, size_t /*one*/, size_t size, Transfer* self) try {
    Reply& reply = self->reply;
    curl_easy_getinfo(self->handle, CURLINFO_RESPONSE_CODE, &reply.status);
    const uint64_t most = reply.IsSuccess() ? self->request.most_bytes : kMaxErrorBody;
    reply.is_too_long = size > most - reply.body.size();
    if (reply.body.empty() && size < most && most <= 8 * kMiB) reply.body.reserve(most);
    if (!reply.is_too_long) reply.body.append(bytes, size);
    return reply.is_too_long ? 0 : size;
  } catch (const std::bad_alloc&) {
    return 0;
  }

  static int Watch(Transfer* self, curl_off_t /*total*/, curl_off_t /*done*/,
                   curl_off_t /*total_up*/, curl_off_t /*done_up*/) try {
    if (self->reply.body.size() >= self->size_at_progress + kLeastProgress) {
      self->size_at_progress = self->reply.body.size();
      self->last_progress = Clock::now();
    }
    const Seconds waited = Clock::now() - self->last_progress;
    const bool gives_up = waited > self->timeout || self->request.stop.stop_requested() ||
                          (waited > Seconds(0.2) && AbandonmentCheck::IsAbandoned());
    return gives_up ? 1 : 0;
  } catch (const std::bad_alloc&) {
    return 1;
  }

  CURL* handle;
  const Request& request;
  Seconds timeout;
  Reply reply;
  Clock::time_point last_progress = Clock::now();
  uint64_t size_at_progress = 0;
};

void SetCredentials(CURL* handle, const Credentials& credentials) {
  using Kind = Credentials::Kind;
  if (credentials.kind == Kind::kNone) return;
  curl_easy_setopt(handle, CURLOPT_USERNAME, credentials.user.c_str());
  curl_easy_setopt(handle, CURLOPT_PASSWORD, credentials.password.c_str());
  if (credentials.kind == Kind::kKerberos) {
    curl_easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_NEGOTIATE);
  }
}

}  // namespace

std::string Reply::Header(const std::string& name) const {
  const auto found = headers.find(name);
  return found != headers.end() ? found->second : std::string();
}

void Reply::Fail(std::string_view detail) const {
  const std::string message =
      fmt::format("the server answers HTTP {}{}{}", status, detail.empty() ? "" : ": ", detail);
  if (status == 408 || status == 429 || (status >= 500 && status != 501)) {
    throw TransientError(message, RetryAfter(Header("retry-after")));
  }
  throw Error(status == 401 || status == 403 ? EACCES
              : status == 404                ? ENOENT
                                             : EREMOTEIO,
              message);
}

HttpClient::HttpClient(HttpOptions options)
    : options_(std::move(options)),
      timeout_(SecondsFromEnvironment("SEQFS_TIMEOUT", Seconds(30))),
      first_pause_(SecondsFromEnvironment("SEQFS_RETRY_PAUSE", timeout_ / 150)) {
  if (options_.ca_bundle.empty()) {
    options_.ca_bundle = PathFromEnvironment({"SSL_CERT_FILE", "CURL_CA_BUNDLE"});
  }
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) Fail(EIO, "libcurl does not start: {}", curl_easy_strerror(started));
}

HttpClient::Handle HttpClient::TakeHandle() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) idle_.emplace_back(curl_easy_init(), curl_easy_cleanup);
  Handle handle = std::move(idle_.back());
  idle_.pop_back();
  if (!handle) throw std::bad_alloc();
  return handle;
}

Reply HttpClient::GetOnce(const Request& request, std::string& redirect) {
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
  const auto& sign = request.credentials.sign;
  for (const std::string& line : sign ? sign(request.url, request.headers) : request.headers) {
    headers.reset(curl_slist_append(headers.release(), line.c_str()));
  }
  std::array<char, CURL_ERROR_SIZE> cause{};
  Handle owned = TakeHandle();
  CURL* handle = owned.get();
  Transfer transfer{handle, request, timeout_, {request.url}};
  curl_easy_setopt(handle, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(handle, CURLOPT_USERAGENT, "seqfs");
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, static_cast<long>(256 * kKiB));
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, cause.data());
  curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, Transfer::TakeHeader);
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, Transfer::TakeBody);
  curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, Transfer::Watch);
  curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
  for (const CURLoption option : {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_XFERINFODATA}) {
    curl_easy_setopt(handle, option, &transfer);
  }
  if (!options_.ca_bundle.empty()) {
    curl_easy_setopt(handle, CURLOPT_CAINFO, options_.ca_bundle.c_str());
  }
  if (!options_.uses_proxies) curl_easy_setopt(handle, CURLOPT_PROXY, "");
  SetCredentials(handle, request.credentials);

  const CURLcode result = curl_easy_perform(handle);
  const char* location = nullptr;
  curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &transfer.reply.status);
  curl_easy_getinfo(handle, CURLINFO_REDIRECT_URL, &location);
  redirect = location != nullptr ? location : "";
  curl_easy_reset(handle);
  {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(owned));
  }

  if (result == CURLE_OK || transfer.reply.is_too_long) {
    was_answered_ = true;
    return std::move(transfer.reply);
  }
  if (result == CURLE_ABORTED_BY_CALLBACK) {
    throw TransientError(fmt::format("the server stalls for over {} s", timeout_.count()));
  }
  const std::string message = cause[0] != '\0' ? cause.data() : curl_easy_strerror(result);
  if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE) {
    Fail(EREMOTEIO, "{}; SSL_CERT_FILE can name the certificate of your own authority", message);
  }
  // Before any reply, these mean a wrong address, which is better said at once.
  if (!was_answered_ && (result == CURLE_COULDNT_RESOLVE_HOST || result == CURLE_COULDNT_CONNECT)) {
    Fail(EREMOTEIO, "{}; check the host and the port", message);
  }
  if (!was_answered_ && result == CURLE_UNSUPPORTED_PROTOCOL) {
    Fail(EREMOTEIO, "{}; check the port, which may be one for TLS (https, swebhdfs)", message);
  }
  if (!was_answered_ && absl::StrContains(message, "wrong version number")) {
    Fail(EREMOTEIO, "{}; check the port, which may be one without TLS (http, webhdfs)", message);
  }
  throw TransientError(message);
}

Reply HttpClient::Get(Request request) {
  Origin origin = Origin::Of(request.url);
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    std::string redirect;
    Reply reply = GetOnce(request, redirect);
    if (redirect.empty()) return reply;
    if (!absl::StartsWithIgnoreCase(redirect, "http")) {
      Fail(EREMOTEIO, "the server redirects to something other than an http or https URL");
    }
    const Origin next = Origin::Of(redirect);
    if (origin.is_secure && !next.is_secure) {
      Fail(EREMOTEIO, "the server redirects from https to http, which is not followed");
    }
    const std::string& domain = request.credentials.trusted_domain;
    if (next != origin && (domain.empty() || !next.is_secure || !next.host.ends_with(domain))) {
      request.credentials = {};
    }
    origin = next;
    request.url = std::move(redirect);
  }
  Fail(EREMOTEIO, "the server redirects more than {} times", kMaxRedirects);
}

void HttpClient::Repeat(std::string_view name, absl::FunctionRef<void()> attempt,
                        const std::stop_token& stop) {
  const auto deadline = Clock::now() + 2 * timeout_;
  Seconds pause = first_pause_;
  for (int attempts = 1;; ++attempts, pause *= 2) {
    try {
      return attempt();
    } catch (const TransientError& error) {
      if (AbandonmentCheck::IsAbandoned()) Fail(EREMOTEIO, "{}: {}", name, kGivenUp);
      if (attempts == kMaxAttempts || Clock::now() > deadline || stop.stop_requested()) {
        Fail(EREMOTEIO, "{}: {} (tried {} times)", name, Censor(error.what()), attempts);
      }
      // Uneven, so that parallel requests do not all come back at once.
      const double jitter = 0.75 + static_cast<double>(RandomNumber() % 512) / 1024;
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any().wait_for(
          lock, stop, std::min(std::max(error.least_pause(), jitter * pause), timeout_),
          [] { return false; });
    } catch (const Error& error) {
      Fail(error.code(), "{}: {}", name, Censor(error.what()));
    }
  }
}

void HttpClient::NoteSecret(const std::string& secret) {
  constexpr size_t kShortestSecret = 6;  // Less would be found in ordinary words.
  const std::lock_guard lock(mutex_);
  if (secret.size() < kShortestSecret || std::count(secrets_.begin(), secrets_.end(), secret) > 0) {
    return;
  }
  secrets_.push_back(secret);
}

std::string HttpClient::Censor(std::string message) {
  const std::lock_guard lock(mutex_);
  for (const std::string& secret : secrets_) absl::StrReplaceAll({{secret, "***"}}, &message);
  return message.substr(0, std::min(message.find('\n'), kMaxMessageSize));
}

}  // namespace seqfs
