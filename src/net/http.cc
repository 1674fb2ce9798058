#include "net/http.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <vector>

#include <curl/curl.h>

#include "base/document_limit.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/url_encoding.h"
#include "net/trust_impl.h"
#include "net/url.h"

namespace lakehand::net {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using Handle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;
using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

constexpr Duration kReadGrace = seconds(1);
constexpr Duration kWriteGrace = seconds(5);
// A server may be closing a connection that has lain idle, and a write sent just then would be in doubt.
constexpr seconds kMaxIdleBeforeWrite(2);

// libcurl takes its numbers as longs.
using CurlNumber = decltype(0L);
void SetNumber(CURL* curl, CURLoption option, CurlNumber value) { curl_easy_setopt(curl, option, value); }

void SetText(CURL* curl, CURLoption option, const std::string& value) {
  if (!value.empty()) curl_easy_setopt(curl, option, value.c_str());
}

Result<HeaderList> ListHeaders(const Headers& headers) {
  HeaderList list(nullptr, curl_slist_free_all);
  const auto add = [&list](const std::string& line) { list.reset(curl_slist_append(list.release(), line.c_str())); };
  for (const auto& [name, value] : headers) {
    const std::string line = value.empty() ? name + ";" : fmt::format("{}: {}", name, value);
    if (line.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
      return Fail(ErrorKind::kFailed, "the header {:?} holds a line break", name);
    }
    add(line);
  }
  // These turn off headers that libcurl would add.
  add("expect:");
  if (!headers.contains("content-type")) add("content-type:");
  return list;
}

Status ApplyOptions(CURL* curl, const HttpOptions& options, const Url& url) {
  SetNumber(curl, CURLOPT_NOSIGNAL, 1);
  SetNumber(curl, CURLOPT_PATH_AS_IS, 1);
  SetNumber(curl, CURLOPT_TCP_KEEPALIVE, 1);
  SetNumber(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1);
  SetNumber(curl, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
  SetNumber(curl, CURLOPT_CONNECTTIMEOUT_MS, options.connect_timeout / milliseconds(1));
  SetText(curl, CURLOPT_USERAGENT, "lakehand");
  SetText(curl, CURLOPT_PROXY, options.proxy);
  SetText(curl, CURLOPT_PROXY_CAINFO, options.ca_file);
  SetText(curl, CURLOPT_SSLCERT, options.client_certificate_file);
  SetText(curl, CURLOPT_SSLKEY, options.client_key_file);
  return url.scheme == "https" ? TrustOnly(curl, options.ca_file) : Status();
}

void RememberPasswordIn(std::string_view url) {
  const std::size_t scheme_end = url.find("://");
  if (scheme_end != std::string_view::npos) url.remove_prefix(scheme_end + 3);
  const std::size_t colon = url.find(':');
  const std::size_t at = url.substr(0, url.find('/')).rfind('@');
  if (at != std::string_view::npos && colon < at) RememberSecret(UrlDecode(url.substr(colon + 1, at - colon - 1)));
}

// Remembers the request's password and tokens as secrets, since the reply may repeat them.
void RememberSecretsOf(const HttpRequest& request) {
  constexpr std::string_view kBearer = "Bearer ";
  RememberPasswordIn(request.url);
  for (const auto& [name, value] : request.headers) {
    if (name == "x-amz-security-token") RememberToken(value);
    if (value.starts_with(kBearer)) RememberToken(std::string_view(value).substr(kBearer.size()));
  }
}

// An Exchange sends one request and receives its reply.
class Exchange {
 public:
  Exchange(const Env& env, const HttpRequest& request, std::span<char> into)
      : env_(env),
        request_(request),
        repeatable_(request.repeatable || request.method == "GET" || request.method == "HEAD"),
        into_(into) {}

  Result<HttpResponse> Run(CURL* curl, std::string_view body) {
    const HeaderList headers = LH_TRY(ListHeaders(request_.headers));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
    SetRequest(curl, body);
    SetCallbacks(curl);
    curl_ = curl;
    if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
      const Error error = Explain(code);
      return sent_ && !repeatable_ ? error.As(ErrorKind::kUnknown) : error;
    }
    ReadStatus();
    for (curl_header* header = nullptr; (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
      response_.headers[Lower(header->name)] = header->value;
    }
    // The length is set to what arrived, since a body that ends with its connection can be cut short unnoticed, and the
    // caller cannot otherwise see how much of `into` is filled.
    if (response_.ok() && !into_.empty()) response_.headers["content-length"] = std::to_string(received_);
    return std::move(response_);
  }

 private:
  void SetRequest(CURL* curl, std::string_view body) const {
    const std::string& method = request_.method;
    SetText(curl, CURLOPT_URL, request_.url);
    if (method == "HEAD") SetNumber(curl, CURLOPT_NOBODY, 1);
    if (!body.empty() || method == "POST" || method == "PUT") {
      curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
      curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.empty() ? "" : &body.front());
    }
    SetText(curl, CURLOPT_CUSTOMREQUEST, method);
    SetNumber(curl, CURLOPT_TIMEOUT_MS, request_.timeout / milliseconds(1));
    if (!repeatable_) SetNumber(curl, CURLOPT_MAXAGE_CONN, kMaxIdleBeforeWrite.count());
  }

  void SetCallbacks(CURL* curl) {
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail_.data());
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, BeforeSending);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, this);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, Tick);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, this);
    SetNumber(curl, CURLOPT_NOPROGRESS, 0);
  }

  // libcurl sends a request again, unasked, if a reused connection closes without a reply. This is where we stop it.
  static int BeforeSending(void* data, char* /*ip*/, char* /*local_ip*/, int /*port*/, int /*local_port*/) {
    auto& self = *static_cast<Exchange*>(data);
    self.moved_at_ = std::chrono::steady_clock::now();
    if (!std::exchange(self.sent_, true) || self.repeatable_) return CURL_PREREQFUNC_OK;
    self.stopped_ = Fail(ErrorKind::kUnknown, "the connection closed before a reply came");
    return CURL_PREREQFUNC_ABORT;
  }

  static std::size_t Receive(const char* bytes, std::size_t /*one*/, std::size_t size, void* data) {
    auto& self = *static_cast<Exchange*>(data);
    if (self.received_ == 0) self.ReadStatus();
    const bool direct = self.response_.ok() && !self.into_.empty();
    const std::size_t limit = direct ? self.into_.size() : self.request_.max_reply_bytes;
    if (size > limit - self.received_ || (self.received_ == 0 && std::cmp_greater(self.AnnouncedBytes(), limit))) {
      self.stopped_ = Fail(ErrorKind::kFailed, "the reply is longer than {} bytes", limit);
      return CURL_WRITEFUNC_ERROR;
    }
    if (direct) {
      std::copy_n(bytes, size, self.into_.subspan(self.received_).begin());
    } else if (const Status fits = DocumentLimit::Check(self.LeastReplyBytes(size)); fits) {
      self.response_.body.append(bytes, size);
    } else {
      self.stopped_ = fits.error();
      return CURL_WRITEFUNC_ERROR;
    }
    self.received_ += size;
    return size;
  }

  // Ends a transfer that has stalled or has been cancelled. libcurl calls it at least once a second.
  static int Tick(void* data, curl_off_t /*to_get*/, curl_off_t got, curl_off_t /*to_put*/, curl_off_t put) {
    auto& self = *static_cast<Exchange*>(data);
    if (self.HasStalled(got + put)) {
      self.stopped_ = Fail(ErrorKind::kTransient, "the server was silent for {:g} s",
                           std::chrono::duration<double>(self.request_.stall_timeout).count());
      return 1;
    }
    const Status running = self.env_.cancellation.Check();
    if (running) return 0;
    const Time now = self.env_.clock.Now();
    if (!self.give_up_at_) self.give_up_at_ = now + (self.repeatable_ ? kReadGrace : kWriteGrace);
    if (now < *self.give_up_at_) return 0;
    self.stopped_ = running.error();
    return 1;
  }

  // Returns whether no byte has moved for the stall timeout. libcurl's own check is not used, since it takes whole
  // seconds, and averages over the last five.
  bool HasStalled(curl_off_t moved_bytes) {
    if (!sent_ || request_.stall_timeout == Duration::zero()) return false;
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(moved_bytes_, moved_bytes) != moved_bytes) moved_at_ = now;
    return now - moved_at_ > request_.stall_timeout;
  }

  // Returns the reply's Content-Length, or -1 if it gives none.
  [[nodiscard]] curl_off_t AnnouncedBytes() const {
    curl_off_t bytes = -1;
    curl_easy_getinfo(curl_, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &bytes);
    return bytes;
  }

  // Returns the least size that the body can have, now that `more_bytes` of it have come.
  [[nodiscard]] std::int64_t LeastReplyBytes(std::size_t more_bytes) const {
    return std::max<std::int64_t>(AnnouncedBytes(), received_ + more_bytes);
  }

  void ReadStatus() {
    CurlNumber status = 0;
    curl_easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &status);
    response_.status = static_cast<int>(status);
  }

  [[nodiscard]] Error Explain(CURLcode code) const {
    if (stopped_) return *stopped_;
    std::string_view reason = detail_.data();
    // libcurl's text may quote a proxy's password, or the start of a key that was given in place of its file's name.
    if (reason.empty() || reason.contains('@') || reason.contains("-----BEGIN")) reason = curl_easy_strerror(code);
    switch (code) {
      case CURLE_PEER_FAILED_VERIFICATION:
        return Fail(ErrorKind::kFailed, "{}", reason)
            .WithHint("If a private authority signed the server's certificate, set SSL_CERT_FILE to its PEM file.");
      case CURLE_SSL_CERTPROBLEM:
      case CURLE_SSL_CACERT_BADFILE:
      case CURLE_UNSUPPORTED_PROTOCOL:
      case CURLE_URL_MALFORMAT:
        return Fail(ErrorKind::kFailed, "{}", reason);
      default:
        return Fail(ErrorKind::kTransient, "{}", reason);
    }
  }

  const Env& env_;
  const HttpRequest& request_;
  bool repeatable_;
  std::span<char> into_;
  CURL* curl_ = nullptr;
  bool sent_ = false;
  std::size_t received_ = 0;
  curl_off_t moved_bytes_ = 0;
  std::chrono::steady_clock::time_point moved_at_;
  std::optional<Time> give_up_at_;
  std::optional<Error> stopped_;  // `stopped_` says why a callback ended the transfer.
  std::array<char, CURL_ERROR_SIZE> detail_{};
  HttpResponse response_;
};

}  // namespace

// A Pool holds the idle libcurl handles, each with the connections that it keeps open.
class HttpClient::Pool {
 public:
  Handle Take() {
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    LH_CHECK(started == CURLE_OK);
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return {curl_easy_init(), curl_easy_cleanup};
    Handle handle = std::move(idle_.back());
    idle_.pop_back();
    return handle;
  }

  void Return(Handle handle) {
    curl_easy_reset(handle.get());
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(handle));
  }

 private:
  std::mutex mutex_;
  std::vector<Handle> idle_;
};

std::string HttpResponse::Header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

HttpClient::HttpClient(const Env& env, HttpOptions options)
    : env_(env), options_(std::move(options)), pool_(std::make_unique<Pool>()) {
  if (options_.ca_file.empty()) options_.ca_file = SystemCaFile();
  RememberPasswordIn(options_.proxy);
  for (const char* name : {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}) {
    if (const char* proxy = std::getenv(name)) RememberPasswordIn(proxy);
  }
}

HttpClient::~HttpClient() = default;

Result<HttpResponse> HttpClient::Send(const HttpRequest& request) { return Send(request, request.body, {}); }

Result<HttpResponse> HttpClient::Send(const HttpRequest& request, std::string_view body, std::span<char> into) {
  const Result<Url> url = ParseUrl(request.url);
  if (!url) return url.error().As(ErrorKind::kFailed);
  const std::string label = fmt::format("{} {}{}", request.method, url->Origin(), request.secret_path ? "" : url->path);
  Handle handle = pool_->Take();
  LH_TRY(ApplyOptions(handle.get(), options_, *url).In(label));

  const Time start = env_.clock.Now();
  Exchange exchange(env_, request, into);
  Result<HttpResponse> response = exchange.Run(handle.get(), body);
  pool_->Return(std::move(handle));
  RememberSecretsOf(request);
  env_.events.Trace(fmt::format("{}: {} ({} ms)", label,
                                response ? std::to_string(response->status) : response.error().message,
                                (env_.clock.Now() - start) / milliseconds(1)));
  return std::move(response).In(label);
}

}  // namespace lakehand::net
