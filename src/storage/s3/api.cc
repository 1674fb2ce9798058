#include "storage/s3/api.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <spanstream>

#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/utils/HashingUtils.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/S3EndpointProvider.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CopyObjectRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/DeleteObjectsRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadBucketRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartCopyRequest.h>
#include <aws/s3/model/UploadPartRequest.h>

#include "base/text.h"
#include "base/url_encoding.h"
#include "net/aws_sdk.h"

namespace lakehand::s3 {
namespace {

// RememberedEndpoints caches the results of the SDK's endpoint rules. The SDK runs them for every request, though the
// answer is the same for a whole bucket.
class RememberedEndpoints final : public Aws::S3::Endpoint::S3EndpointProvider {
 public:
  S3ResolveEndpointOutcome ResolveEndpoint(const Aws::Endpoint::EndpointParameters& parameters) const override {
    std::string question;
    for (const Aws::Endpoint::EndpointParameter& parameter : parameters) {
      const std::string& name = parameter.GetName();
      if (name == "Key" || name == "Prefix" || name == "CopySource") continue;  // No rule reads these.
      question += fmt::format("{}={}/{}\n", name, parameter.GetStrValueNoCheck(), parameter.GetBoolValueNoCheck());
    }
    const std::scoped_lock lock(mutex_);
    auto known = answers_.find(question);
    if (known == answers_.end())
      known = answers_.emplace(question, S3EndpointProvider::ResolveEndpoint(parameters)).first;
    return known->second;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::string, S3ResolveEndpointOutcome> answers_;
};

}  // namespace

struct SdkClient {
  SdkClient(const std::shared_ptr<Aws::Auth::AWSCredentialsProvider>& credentials,
            const Aws::S3::S3ClientConfiguration& config)
      : s3(credentials, std::make_shared<RememberedEndpoints>(), config) {}

  Aws::S3::S3Client s3;
};

namespace {

namespace model = Aws::S3::Model;
using Aws::Utils::HashingUtils;

constexpr std::string_view kGet = "s3:GetObject";
constexpr std::string_view kPut = "s3:PutObject";
constexpr Call kWrite{.verb = "write", .action = kPut};
constexpr Call kDelete{.verb = "delete", .action = "s3:DeleteObject"};
constexpr Call kCopy{.verb = "copy to", .action = "s3:GetObject on the source, or s3:PutObject"};

class ExchangeCredentials final : public Aws::Auth::AWSCredentialsProvider {
 public:
  Aws::Auth::AWSCredentials GetAWSCredentials() override {
    const net::SdkExchange* exchange = net::SdkExchange::Current();
    if (exchange == nullptr) return {};
    const net::AwsCredentials& ours = exchange->credentials;
    return {ours.access_key_id, ours.secret_access_key, ours.session_token};
  }
};

template <typename Outcome>
std::optional<ErrorReply> RefusalIn(const Outcome& outcome) {
  if (outcome.IsSuccess()) return std::nullopt;
  return ErrorReply{outcome.GetError().GetExceptionName(), outcome.GetError().GetMessage()};
}

// Stores in `out` what `field` takes from the call's result. A reply with status 200 may be cut short, so the call has
// succeeded only if that is not empty.
template <typename Outcome, typename Field>
std::optional<ErrorReply> Require(const Outcome& outcome, std::string& out, const Field& field) {
  if (!outcome.IsSuccess()) return RefusalIn(outcome);
  out = field(outcome.GetResult());
  if (out.empty()) return ErrorReply{"IncompleteReply", "the reply holds no result"};
  return std::nullopt;
}

constexpr auto kETag = [](const auto& result) { return result.GetETag(); };

template <typename Request>
Request RequestForBucket(const Client& client, const std::string& bucket) {
  net::StartAwsSdk();
  Request request;
  request.SetBucket(bucket);
  if (client.settings().requester_pays) request.SetRequestPayer(model::RequestPayer::requester);
  return request;
}

template <typename Request>
Request RequestFor(const Client& client, const Object& object) {
  auto request = RequestForBucket<Request>(client, object.bucket);
  request.SetKey(object.key);
  return request;
}

template <typename Request>
Request RequestToCreate(const Client& client, const Object& object) {
  auto request = RequestFor<Request>(client, object);
  const Settings& settings = client.settings();
  if (!settings.encryption.empty()) {
    request.SetServerSideEncryption(
        model::ServerSideEncryptionMapper::GetServerSideEncryptionForName(settings.encryption));
  }
  if (!settings.kms_key_id.empty()) request.SetSSEKMSKeyId(settings.kms_key_id);
  return request;
}

template <typename Request>
Request RequestForPart(const Client& client, const Object& object, const Part& part) {
  auto request = RequestFor<Request>(client, object);
  request.SetUploadId(part.upload_id);
  request.SetPartNumber(part.number);
  return request;
}

// A browser would download an HTML page of type application/octet-stream, and not show it.
const char* ContentType(const Object& object) {
  return object.key.ends_with(".html") ? "text/html" : "application/octet-stream";
}

// MD5 is the one checksum that every S3 server verifies, and a bucket with Object Lock demands a checksum. The SDK also
// signs the body's SHA-256, even over TLS and with PayloadSigningPolicy::Never (aws/aws-sdk-cpp#3297).
template <typename Request>
void SetBody(Request& request, std::string_view bytes) {
  // The stream is opened for reading only.
  const std::span<char> view(const_cast<char*>(bytes.data()), bytes.size());  // NOLINT(*-const-cast)
  const auto stream = std::make_shared<std::spanstream>(view, std::ios::in);
  request.SetContentMD5(HashingUtils::Base64Encode(HashingUtils::CalculateMD5(*stream)));
  request.SetContentLength(std::ssize(bytes));
  request.SetContentType("application/octet-stream");
  request.SetBody(stream);
}

// The SDK's own header would drop the empty level of `a//b`, and so name another object.
template <typename Request>
void SetCopySource(Request& request, const CopySource& source) {
  const Object& from = source.object;
  std::string encoded = from.bucket;
  for (const std::string_view level : Split(from.key, '/')) encoded += '/' + UrlEncode(level);
  request.SetCopySource(fmt::format("{}/{}", from.bucket, from.key));
  request.SetAdditionalCustomHeaderValue("x-amz-copy-source", encoded);
  if (source.requester_pays) request.SetRequestPayer(model::RequestPayer::requester);
}

std::string ByteRange(std::int64_t offset, std::int64_t size_bytes) {
  return fmt::format("bytes={}-{}", offset, offset + size_bytes - 1);
}

// Listings give milliseconds on some servers, and HEAD never does.
Time TimeOf(const Aws::Utils::DateTime& time) {
  return std::chrono::floor<std::chrono::seconds>(time.UnderlyingTimestamp());
}

Page ReadPage(const model::ListObjectsV2Result& result) {
  const auto decode = [&result](std::string key) {
    if (result.GetEncodingType() != model::EncodingType::url) return key;
    std::ranges::replace(key, '+', ' ');
    return UrlDecode(key);
  };
  Page page{.next = result.GetIsTruncated() ? result.GetNextContinuationToken() : ""};
  for (const model::Object& file : result.GetContents()) {
    page.entries.push_back({decode(file.GetKey()), file.GetSize(), TimeOf(file.GetLastModified()), file.GetETag()});
    page.entries.back().is_archived = file.GetStorageClass() == model::ObjectStorageClass::GLACIER ||
                                      file.GetStorageClass() == model::ObjectStorageClass::DEEP_ARCHIVE;
  }
  for (const model::CommonPrefix& folder : result.GetCommonPrefixes()) {
    page.entries.push_back({.path = decode(folder.GetPrefix()), .is_folder = true});
  }
  return page;
}

// The SDK would send a CRC-64, which many servers other than AWS do not take in place of MD5.
class Md5DeleteRequest final : public model::DeleteObjectsRequest {
 public:
  [[nodiscard]] bool RequestChecksumRequired() const override { return false; }
};

Md5DeleteRequest RequestToDelete(const Client& client, const std::vector<Object>& objects) {
  auto request = RequestForBucket<Md5DeleteRequest>(client, objects.front().bucket);
  model::Delete keys;
  for (const Object& object : objects) keys.AddObjects(model::ObjectIdentifier().WithKey(object.key));
  request.SetDelete(std::move(keys));
  const std::string md5 = HashingUtils::Base64Encode(HashingUtils::CalculateMD5(request.SerializePayload()));
  request.SetAdditionalCustomHeaderValue("content-md5", md5);
  return request;
}

Result<std::string> Put(Client& client, const Object& object, model::PutObjectRequest request, const Call& call) {
  SetBody(request, call.body);
  request.SetContentType(ContentType(object));
  std::string etag;
  LH_TRY(client.Run(object, call, [&](SdkClient& sdk) { return Require(sdk.s3.PutObject(request), etag, kETag); }));
  return etag;
}

}  // namespace

std::shared_ptr<SdkClient> MakeSdkClient(const ClientConfig& config) {
  net::StartAwsSdk();
  Aws::S3::S3ClientConfiguration sdk_config(Aws::Client::ClientConfigurationInitValues{.shouldDisableIMDS = true});
  sdk_config.region = config.region;
  sdk_config.endpointOverride = config.endpoint;
  sdk_config.useVirtualAddressing = !config.path_style;
  sdk_config.useFIPS = config.variant.fips;
  sdk_config.useDualStack = config.variant.dual_stack;
  sdk_config.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(/*maxRetries=*/0);
  sdk_config.checksumConfig.requestChecksumCalculation = Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
  sdk_config.checksumConfig.responseChecksumValidation = Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
  sdk_config.disableS3ExpressAuth = true;  // Its sessions would be shared between identities.
  return std::make_shared<SdkClient>(std::make_shared<ExchangeCredentials>(), sdk_config);
}

std::optional<ErrorReply> HeadBucket(SdkClient& sdk, const std::string& bucket) {
  return RefusalIn(sdk.s3.HeadBucket(model::HeadBucketRequest().WithBucket(bucket)));
}

Result<ObjectInfo> HeadObject(Client& client, const Object& object) {
  const auto request = RequestFor<model::HeadObjectRequest>(client, object);
  ObjectInfo info{.path = object.path};
  LH_TRY(client.Run(object, {.verb = "read", .action = kGet}, [&](SdkClient& sdk) {
    const auto outcome = sdk.s3.HeadObject(request);
    if (outcome.IsSuccess()) {
      const auto& result = outcome.GetResult();
      info = {object.path, result.GetContentLength(), TimeOf(result.GetLastModified()), result.GetETag()};
    }
    return RefusalIn(outcome);
  }));
  return info;
}

Result<VersionedBytes> GetObject(Client& client, const Object& object) {
  const auto request = RequestFor<model::GetObjectRequest>(client, object);
  auto response = LH_TRY(client.Run(object, {.verb = "read", .action = kGet, .keeps_body = true},
                                    [&](SdkClient& sdk) { return RefusalIn(sdk.s3.GetObject(request)); }));
  // SeaweedFS answers for a folder as if it were an empty file, with an empty ETag.
  if (response.body.empty() && response.Header("etag") == R"("")") {
    return Fail(ErrorKind::kNotFound, "{} is a folder, not a file", object.path);
  }
  return VersionedBytes{std::move(response.body), response.Header("etag")};
}

Status GetObjectRange(Client& client, const Object& object, std::int64_t offset, std::span<char> out) {
  auto request = RequestFor<model::GetObjectRequest>(client, object);
  request.SetRange(ByteRange(offset, std::ssize(out)));
  const auto response = LH_TRY(client.Run(object, {.verb = "read", .action = kGet, .keeps_body = true, .into = out},
                                          [&](SdkClient& sdk) { return RefusalIn(sdk.s3.GetObject(request)); }));
  const std::int64_t end = offset + std::ssize(out);
  const bool is_whole = response.status == 206
                            ? response.Header("content-range").starts_with(fmt::format("bytes {}-{}/", offset, end - 1))
                            : offset == 0 && ParseInt(response.Header("content-length")) == end;
  if (!is_whole) return Fail(ErrorKind::kCorrupt, "{} ends before byte {}", object.path, end);
  return {};
}

Result<Page> ListObjects(Client& client, const Object& prefix, Depth depth, const std::string& token,
                         const std::string& after) {
  auto request = RequestForBucket<model::ListObjectsV2Request>(client, prefix.bucket);
  request.SetPrefix(prefix.key);
  request.SetEncodingType(model::EncodingType::url);  // XML cannot carry every key.
  if (depth == Depth::kChildren) request.SetDelimiter("/");
  if (!token.empty()) request.SetContinuationToken(token);
  if (token.empty() && !after.empty()) request.SetStartAfter(prefix.key + after);
  Page page;
  LH_TRY(
      client.Run(prefix, {.verb = "list", .action = "s3:ListBucket"}, [&](SdkClient& sdk) -> std::optional<ErrorReply> {
        const auto outcome = sdk.s3.ListObjectsV2(request);
        if (!outcome.IsSuccess()) return RefusalIn(outcome);
        const auto& result = outcome.GetResult();
        page = ReadPage(result);
        if (result.GetName().empty() || (result.GetIsTruncated() && (page.next.empty() || page.next == token))) {
          return ErrorReply{"IncompleteReply", "the listing breaks off"};
        }
        return std::nullopt;
      }));
  return page;
}

Status DeleteObject(Client& client, const Object& object) {
  const auto request = RequestFor<model::DeleteObjectRequest>(client, object);
  LH_TRY(client.Run(object, kDelete, [&](SdkClient& sdk) { return RefusalIn(sdk.s3.DeleteObject(request)); }));
  return {};
}

Status DeleteObjects(Client& client, std::vector<Object> objects, std::set<std::string>& gone) {
  Object batch = objects.front();
  batch.path = fmt::format("some of {} files from {} on", objects.size(), batch.path);
  LH_TRY(client.Run(batch, kDelete, [&](SdkClient& sdk) -> std::optional<ErrorReply> {
    const auto outcome = sdk.s3.DeleteObjects(RequestToDelete(client, objects));
    if (!outcome.IsSuccess()) return RefusalIn(outcome);
    std::set<std::string_view> deleted;
    std::set<std::string_view> throttled;
    for (const auto& entry : outcome.GetResult().GetDeleted()) deleted.insert(entry.GetKey());
    for (const auto& entry : outcome.GetResult().GetErrors()) {
      if (entry.GetCode() == "SlowDown") throttled.insert(entry.GetKey());
    }
    for (const Object& object : objects) {
      if (deleted.contains(object.key)) gone.insert(object.path);
    }
    std::erase_if(objects, [&](const Object& object) { return !throttled.contains(object.key); });
    if (objects.empty()) return std::nullopt;
    return ErrorReply{"SlowDown", fmt::format("{} of them were throttled", objects.size())};
  }));
  return {};
}

Status PutObject(Client& client, const Object& object, std::string_view bytes) {
  LH_TRY(Put(client, object, RequestToCreate<model::PutObjectRequest>(client, object),
             {.verb = "write", .action = kPut, .body = bytes}));
  return {};
}

Result<std::string> PutObjectIf(Client& client, const Object& object, std::string_view bytes,
                                const std::optional<std::string>& etag) {
  auto request = RequestToCreate<model::PutObjectRequest>(client, object);
  if (etag) {
    request.SetIfMatch(*etag);
  } else {
    request.SetIfNoneMatch("*");
  }
  return Put(client, object, std::move(request), {.verb = "write", .action = kPut, .conditional = true, .body = bytes});
}

Status CopyObject(Client& client, const CopySource& from, const Object& to) {
  const auto send = [&](bool with_directives) -> Status {
    auto request = RequestToCreate<model::CopyObjectRequest>(client, to);
    SetCopySource(request, from);
    if (with_directives) {
      // By default S3 copies both, which takes four more permissions.
      request.SetTaggingDirective(model::TaggingDirective::REPLACE);
      request.SetAnnotationDirective(model::AnnotationDirective::EXCLUDE);
    }
    std::string etag;
    LH_TRY(client.Run(to, kCopy, [&](SdkClient& sdk) {
      return Require(sdk.s3.CopyObject(request), etag,
                     [](const auto& result) { return result.GetCopyObjectResultDetails().GetETag(); });
    }));
    return {};
  };
  Status copied = send(/*with_directives=*/true);
  // A server that has no tags, such as Cloudflare R2, refuses the directives with 501, or with a 400 that names one.
  const bool lacks_tags = copied.Is(ErrorKind::kUnsupported) ||
                          (copied.Is(ErrorKind::kFailed) && copied.error().message.contains("-directive"));
  if (lacks_tags) return send(/*with_directives=*/false);
  return copied;
}

Result<std::string> CreateUpload(Client& client, const Object& object) {
  auto request = RequestToCreate<model::CreateMultipartUploadRequest>(client, object);
  request.SetContentType(ContentType(object));
  std::string id;
  LH_TRY(client.Run(object, kWrite, [&](SdkClient& sdk) {
    return Require(sdk.s3.CreateMultipartUpload(request), id, [](const auto& result) { return result.GetUploadId(); });
  }));
  return id;
}

Result<std::string> UploadPart(Client& client, const Object& object, const Part& part, std::string_view bytes) {
  auto request = RequestForPart<model::UploadPartRequest>(client, object, part);
  SetBody(request, bytes);
  std::string etag;
  LH_TRY(client.Run(object, {.verb = "write", .action = kPut, .body = bytes},
                    [&](SdkClient& sdk) { return Require(sdk.s3.UploadPart(request), etag, kETag); }));
  return etag;
}

Result<std::string> CopyPart(Client& client, const Object& to, const Part& part, const CopySource& from,
                             std::int64_t offset, std::int64_t size_bytes) {
  auto request = RequestForPart<model::UploadPartCopyRequest>(client, to, part);
  SetCopySource(request, from);
  request.SetCopySourceRange(ByteRange(offset, size_bytes));
  std::string etag;
  LH_TRY(client.Run(to, kCopy, [&](SdkClient& sdk) {
    return Require(sdk.s3.UploadPartCopy(request), etag,
                   [](const auto& result) { return result.GetCopyPartResult().GetETag(); });
  }));
  return etag;
}

Status CompleteUpload(Client& client, const Object& object, const std::string& upload_id,
                      const std::vector<std::string>& etags) {
  model::CompletedMultipartUpload parts;
  for (int number = 0; const std::string& etag : etags) {
    parts.AddParts(model::CompletedPart().WithPartNumber(++number).WithETag(etag));
  }
  auto request = RequestFor<model::CompleteMultipartUploadRequest>(client, object);
  request.SetUploadId(upload_id);
  request.SetMultipartUpload(std::move(parts));
  std::string etag;
  LH_TRY(client.Run(object, kWrite,
                    [&](SdkClient& sdk) { return Require(sdk.s3.CompleteMultipartUpload(request), etag, kETag); }));
  return {};
}

Status AbortUpload(Client& client, const Object& object, const std::string& upload_id) {
  auto request = RequestFor<model::AbortMultipartUploadRequest>(client, object);
  request.SetUploadId(upload_id);
  LH_TRY(client.Run(object, {.verb = "abort the upload of", .action = "s3:AbortMultipartUpload"},
                    [&](SdkClient& sdk) { return RefusalIn(sdk.s3.AbortMultipartUpload(request)); }));
  return {};
}

}  // namespace lakehand::s3
