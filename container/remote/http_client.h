#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

#include "container/base/bytes.h"
#include "container/base/error.h"
#include "container/remote/url.h"

namespace seqfs {

using Seconds = std::chrono::duration<double>;

constexpr std::string_view kGivenUp = "its reader has given up waiting for the server";

// A failure that another attempt may not meet.
class TransientError : public Error {
 public:
  explicit TransientError(const std::string& message, Seconds least_pause = {})
      : Error(EREMOTEIO, message), least_pause_(least_pause) {}

  [[nodiscard]] Seconds least_pause() const { return least_pause_; }

 private:
  Seconds least_pause_;
};

using HeaderLines = std::vector<std::string>;

struct Credentials {
  enum class Kind { kNone, kBasic, kKerberos };

  Kind kind = Kind::kNone;
  std::string user{};
  std::string password{};
  // If set, gives the headers to send in place of the request's own. Called for each redirect too.
  std::function<HeaderLines(const std::string& url, const HeaderLines& own)> sign{};
  // They go only to the request's origin and, over TLS, to hosts that end in this.
  std::string trusted_domain{};
};

struct Request {
  std::string url;
  Credentials credentials{};
  HeaderLines headers{};
  uint64_t most_bytes = 64 * kMiB;  // Of a successful reply's body.
  std::stop_token stop{};
};

struct Reply {
  [[nodiscard]] bool IsSuccess() const { return status / 100 == 2; }
  // `name` is in lower case. Empty if it is not there.
  [[nodiscard]] std::string Header(const std::string& name) const;
  // Throws the error that the status stands for. `detail` is what the body says.
  [[noreturn]] void Fail(std::string_view detail = {}) const;

  std::string url;  // After redirects.
  long status = 0;
  std::map<std::string, std::string> headers{};
  std::string body{};
  bool is_too_long = false;  // The rest was not downloaded.
};

struct HttpOptions {
  // Without it, certificates are verified by SSL_CERT_FILE or else by the system's.
  std::string ca_bundle{};
  // Whether http_proxy, https_proxy and all_proxy apply.
  bool uses_proxies = true;
};

// Makes GET requests over connections that it keeps. Thread-safe.
class HttpClient {
 public:
  explicit HttpClient(HttpOptions options = {});

  // One attempt, which follows redirects. Throws only if there is no whole reply.
  Reply Get(Request request);

  // Repeats `attempt`, with growing pauses and for a bounded time, while it throws TransientError.
  // The error that remains starts with `name`.
  template <class Attempt>
  auto Retrying(std::string_view name, Attempt attempt, const std::stop_token& stop = {}) {
    decltype(attempt()) result;
    Repeat(name, [&] { result = attempt(); }, stop);
    return result;
  }

  // Keeps it out of errors, even if a server repeats it.
  void NoteSecret(const std::string& secret);

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  void Repeat(std::string_view name, absl::FunctionRef<void()> attempt,
              const std::stop_token& stop);
  [[nodiscard]] std::string Censor(std::string message);
  // Sets `redirect` to where the reply points, if anywhere.
  Reply GetOnce(const Request& request, std::string& redirect);
  Handle TakeHandle();

  HttpOptions options_;
  Seconds timeout_;
  Seconds first_pause_;
  std::atomic<bool> was_answered_ = false;
  std::mutex mutex_;  // Guards both below.
  std::vector<Handle> idle_;
  std::vector<std::string> secrets_;
};

}  // namespace seqfs
