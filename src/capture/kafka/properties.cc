#include "capture/kafka/properties.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "net/http.h"

namespace lakehand::kafka {
namespace {

using PropertyMap = std::map<std::string, std::string>;

PropertyMap ForcedProperties(const Settings& settings) {
  return {
      {"bootstrap.servers", settings.brokers}, {"metadata.broker.list", settings.brokers},
      {"isolation.level", "read_committed"},   {"auto.offset.reset", "error"},
      {"enable.auto.commit", "false"},         {"enable.auto.offset.store", "false"},
      {"enable.partition.eof", "true"},        {"allow.auto.create.topics", "false"},
  };
}

PropertyMap DefaultProperties(const Settings& settings, const Limits& limits) {
  // A fetch is as large as this before it is decompressed, and comes on top of the messages that wait.
  const std::int64_t prefetch_kb = std::clamp<std::int64_t>(limits.memory_bytes / 512 / 1024, 1024, 2048);
  PropertyMap defaults = {
      {"client.id", "lakehand"},
      {"group.id", GroupOf(settings)},
      {"check.crcs", "true"},
      {"enable.metrics.push", "false"},
      {"socket.keepalive.enable", "true"},
      {"queued.max.messages.kbytes", std::to_string(prefetch_kb)},
      // Each waiting message also costs some hundred bytes that the size leaves out.
      {"queued.min.messages", std::to_string(prefetch_kb * 4)},
      // By default, a full queue stops fetching for a second, however soon it empties.
      {"fetch.queue.backoff.ms", "5"},
      // We fetch only what is known to be there, and a fetch that waits holds up the other requests to its broker.
      {"fetch.wait.max.ms", "10"},
  };
  // OpenSSL's own default is a path on the machine that built it.
  const std::string ca_file = net::SystemCaFile();
  if (ca_file.empty()) return defaults;
  const PropertyMap& given = settings.properties;
  if (!given.contains("ssl.ca.pem")) defaults["ssl.ca.location"] = ca_file;
  // A librdkafka that is built without HTTP refuses this property, so only those who need it get it.
  if (given.contains("sasl.oauthbearer.token.endpoint.url") && !given.contains("https.ca.pem"))
    defaults["https.ca.location"] = ca_file;
  return defaults;
}

Status SetProperties(rd_kafka_conf_t* conf, const PropertyMap& properties) {
  std::array<char, 512> reason{};
  for (const auto& [name, value] : properties) {
    if (rd_kafka_conf_set(conf, name.c_str(), value.c_str(), reason.data(), reason.size()) == RD_KAFKA_CONF_OK)
      continue;
    return Fail(ErrorKind::kUsage, "librdkafka refuses the property '{}': {}", name, reason.data())
        .WithHint("Properties have librdkafka's names and values, some of which differ from those of the Java client.");
  }
  return {};
}

}  // namespace

Result<ConfHandle> MakeConf(const Settings& settings, const Limits& limits) {
  const PropertyMap forced = ForcedProperties(settings);
  for (const auto& [name, value] : forced) {
    const auto given = settings.properties.find(name);
    if (given == settings.properties.end() || EqualsIgnoringCase(given->second, value)) continue;
    return Fail(ErrorKind::kUsage, "a capture sets the property '{}' itself, to {}", name, value)
        .WithHint("Leave it out of source.properties.");
  }
  ConfHandle conf(rd_kafka_conf_new());
  LH_TRY(SetProperties(conf.get(), DefaultProperties(settings, limits)));
  LH_TRY(SetProperties(conf.get(), settings.properties));
  LH_TRY(SetProperties(conf.get(), forced));
  return conf;
}

std::string GroupOf(const Settings& settings) {
  const auto given = settings.properties.find("group.id");
  return given == settings.properties.end() ? "lakehand-" + settings.pipeline : given->second;
}

Duration TimeoutOf(const Settings& settings) {
  constexpr std::int64_t kDefaultMs = 10'000;
  const auto given = settings.properties.find("socket.timeout.ms");
  if (given == settings.properties.end()) return std::chrono::milliseconds(kDefaultMs);
  return std::chrono::milliseconds(ParseInt(given->second).value_or(kDefaultMs));
}

}  // namespace lakehand::kafka
