#include "capture/kafka/registry.h"

#include <map>
#include <memory>
#include <utility>

#include "net/retry.h"
#include "net/url.h"

namespace lakehand::kafka {
namespace {

constexpr std::int64_t kRegistryLacksSchema = 40403;

Result<avro::Schema> SchemaInRegistryEntry(const Json& entry, std::string text, std::int32_t id) {
  if (const std::string type = FindString(entry, "schemaType").value_or("AVRO"); type != "AVRO") {
    return Fail(ErrorKind::kUnsupported, "the schema {} is of the type {}, which cannot be read", id, type)
        .WithHint("Have the producer write Avro, or JSON without a registry.");
  }
  auto schema = avro::Schema::Parse(std::move(text));
  if (schema || FindItems(entry, "references").empty()) return std::move(schema).In(fmt::format("the schema {}", id));
  return Fail(ErrorKind::kUnsupported, "the schema {} refers to other schemas, which are not fetched", id)
      .WithHint("Have the producer register a schema that spells out all of its types.");
}

class RegistryClient {
 public:
  // libcurl sends the user and password in `url` as HTTP's basic authentication.
  RegistryClient(const Env& env, std::string url, const std::string& origin)
      : http_(env), url_(std::move(url)), name_("the schema registry " + origin) {}

  // A schema that is missing may be there the next time, as when the registry's replica lags.
  Result<avro::Schema> Find(std::int32_t id) {
    if (const auto known = schemas_.find(id); known != schemas_.end()) return known->second;
    Result<avro::Schema> schema = Fetch(id);
    if (schema) schemas_.emplace(id, *schema);
    return schema;
  }

 private:
  Result<avro::Schema> Fetch(std::int32_t id) {
    const net::HttpRequest request{.url = fmt::format("{}/schemas/ids/{}", url_, id),
                                   .headers = {{"accept", "application/vnd.schemaregistry.v1+json, application/json"}},
                                   .timeout = std::chrono::seconds(20),
                                   .max_reply_bytes = 16 << 20};
    const auto send = [&] { return http_.Send(request); };
    const net::HttpResponse reply = LH_TRY(net::RetryRead(http_.env(), send, {.attempts = 3}).In(name_));
    const Json entry = ParseJson(reply.body).value_or(Json());
    if (auto text = FindString(entry, "schema"); reply.ok() && text) {
      return SchemaInRegistryEntry(entry, *std::move(text), id);
    }
    // A wrong address is answered with 404 too, and must not make every message a bad one.
    if (reply.status == 404 && FindInt(entry, "error_code") == kRegistryLacksSchema) {
      // This may be stored with the checkpoint, which holds no address.
      return Fail(ErrorKind::kUnsupported, "the schema registry has no schema {}", id)
          .WithHint("Check that source.schema-registry is the registry that the producer uses.");
    }
    if (reply.status == 401 || reply.status == 403) {
      return Fail(ErrorKind::kDenied, "{} refused the request with HTTP {}", name_, reply.status)
          .WithHint("Give source.schema-registry as https://USER:PASSWORD@HOST, with both parts percent-encoded.");
    }
    return Fail(ErrorKind::kFailed, "{} answered HTTP {}, with no schema", name_, reply.status)
        .WithHint("source.schema-registry must be the URL under which /schemas/ids lies.");
  }

  net::HttpClient http_;
  std::string url_;
  std::string name_;
  std::map<std::int32_t, avro::Schema> schemas_;
};

}  // namespace

Result<SchemaFinder> OpenRegistry(const Env& env, const std::string& url) {
  const net::Url parsed = LH_TRY(net::ParseUrl(url).In("source.schema-registry"));
  if (url.find_first_of("?#") != std::string::npos) {
    return Fail(ErrorKind::kUsage, "source.schema-registry: the URL may have no ? and no #")
        .WithHint("In a password, write them as %3F and %23.");
  }
  const auto client =
      std::make_shared<RegistryClient>(env, url.substr(0, url.find_last_not_of('/') + 1), parsed.Origin());
  return SchemaFinder([client](std::int32_t id) { return client->Find(id); });
}

}  // namespace lakehand::kafka
