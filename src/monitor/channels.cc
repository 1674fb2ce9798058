#include "monitor/channels.h"

#include <ranges>

#include "base/text.h"
#include "base/url_encoding.h"
#include "net/aws_query.h"

namespace lakehand::monitor {
namespace {

// Slack takes &, < and > for markup even where markup is off.
std::string EscapeForSlack(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  return escaped;
}

// Returns `name` in ASCII, which is all that CloudWatch takes. A long name is cut, and gets a suffix that keeps it
// unique.
std::string DimensionValue(std::string_view name) {
  constexpr std::size_t kLongest = 200;
  std::string value;
  for (const char c : name) value += c > ' ' && c <= '~' && c != '%' ? std::string(1, c) : UrlEncode({&c, 1});
  return value.size() <= kLongest ? value : value.substr(0, kLongest) + "~" + UuidFromName(name);
}

struct Datum {
  std::string_view name;
  std::string_view unit;
  std::string_view dimension;
  std::string subject;
  std::string value;
};

Datum DatumOf(const report::Metric& metric) {
  constexpr auto kNames = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"Rows", "Count"},
      {"RowsWritten", "Count"},
      {"Lag", "Seconds"},
      {"BytesStored", "Bytes"},
      {"BytesCopied", "Bytes"},
      {"FilesCompacted", "Count"},
      {"FilesDeleted", "Count"},
      {"BytesDeleted", "Bytes"},
      {"DataFiles", "Count"},
      {"SmallFiles", "Count"},
      {"DeleteFiles", "Count"},
      {"Snapshots", "Count"},
      {"BytesToFree", "Bytes"},
      {"RowsCaptured", "Count"},
      {"HeldLog", "Bytes"},
      {"WaitingMessages", "Count"},
  });
  const auto [name, unit] = kNames.at(std::to_underlying(metric.name));
  return {name, unit, "Table", DimensionValue(metric.table), std::to_string(metric.value)};
}

}  // namespace

std::optional<SnsTopic> SnsTopic::Parse(std::string arn) {
  const auto parts = Split(arn, ':');
  if (parts.size() != 6 || parts[0] != "arn" || parts[2] != "sns" || std::ranges::contains(parts, "")) {
    return std::nullopt;
  }
  std::string region(parts[3]);
  return SnsTopic{std::move(arn), std::move(region)};
}

Status SendToSns(const Env& env, const SnsTopic& topic, const Alert& alert) {
  net::Form form{{"Action", "Publish"},
                 {"Version", "2010-03-31"},
                 {"TopicArn", topic.arn},
                 {"Subject", alert.subject},
                 {"Message", alert.text}};
  if (topic.arn.ends_with(".fifo")) {
    form.emplace_back("MessageGroupId", "lakehand");
    form.emplace_back("MessageDeduplicationId", env.ids.Uuid());
  }
  net::AwsIdentity identity(env, {.region = topic.region});
  LH_TRY(net::CallQueryApi(env, identity, {"SNS", "sns", "sns:Publish on " + topic.arn, std::move(form)}));
  return {};
}

Status SendToSlack(const Env& env, const std::string& webhook, const Alert& alert) {
  const net::HttpRequest request{.method = "POST",
                                 .url = webhook,
                                 .headers = {{"content-type", "application/json"}},
                                 .body = DumpJson({{"text", EscapeForSlack(alert.text)}, {"mrkdwn", false}}),
                                 .secret_path = true,
                                 .timeout = net::kBriefTimeout};
  net::HttpClient http(env);
  const auto attempt = [&](net::Backoff& backoff) -> Status {
    const net::HttpResponse response = LH_TRY(http.Send(request));
    if (response.ok()) return {};
    backoff.HonourRetryAfter(response);
    // Slack's reasons are single words. Any other reply may quote the address.
    const bool is_reason = response.body.size() < 40 &&
                           response.body.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos;
    return Fail(net::IsTransientStatus(response.status) ? ErrorKind::kTransient : ErrorKind::kFailed, "HTTP {}{}",
                response.status, is_reason ? " " + response.body : "");
  };
  return net::Retry(env, attempt, net::kBriefRetryPolicy).In("Slack");
}

Status SendToCloudWatch(const Env& env, const std::string& ns, const RunMetrics& run,
                        std::span<const report::Metric> metrics) {
  constexpr int kPerRequest = 500;  // This is well within CloudWatch's limits of 1,000 metrics and 1 MB.
  const std::string seconds = fmt::format("{:.3f}", std::chrono::duration<double>(run.duration).count());
  std::vector<Datum> data{{"Duration", "Seconds", "Command", run.command, seconds},
                          {"Failures", "Count", "Command", run.command, std::to_string(run.failures)}};
  std::ranges::transform(metrics, std::back_inserter(data), DatumOf);
  net::AwsIdentity identity(env, {});
  for (const auto group : std::views::chunk(data, kPerRequest)) {
    net::Form form{{"Action", "PutMetricData"}, {"Version", "2010-08-01"}, {"Namespace", ns}};
    for (int number = 0; const Datum& datum : group) {
      const std::string member = fmt::format("MetricData.member.{}.", ++number);
      form.emplace_back(member + "MetricName", datum.name);
      form.emplace_back(member + "Unit", datum.unit);
      form.emplace_back(member + "Value", datum.value);
      form.emplace_back(member + "Dimensions.member.1.Name", datum.dimension);
      form.emplace_back(member + "Dimensions.member.1.Value", datum.subject);
    }
    LH_TRY(net::CallQueryApi(env, identity, {"CloudWatch", "monitoring", "cloudwatch:PutMetricData", std::move(form)}));
  }
  return {};
}

}  // namespace lakehand::monitor
