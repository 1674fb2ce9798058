#include "report/jobs/doctor.h"

#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/commands/whole_config.h"

namespace lakehand::cli {
namespace {

using doctor::Check;
using doctor::CheckOf;

Result<report::Report> ShowPolicy(const app::Session& session, const WholeConfig& config) {
  if (!config.mistakes.empty()) return config.mistakes.front();
  const doctor::Policies policies = doctor::PoliciesFor(session.env(), config.setup);
  if (!session.wants_json()) {
    for (const std::string& note : policies.notes) session.env().events.Warn(note);
  }
  return report::DescribePolicies(policies);
}

std::vector<Check> CheckConfig(const app::Session& session, const WholeConfig& config) {
  std::vector<Check> checks;
  for (const Error& mistake : config.mistakes) checks.push_back(CheckOf("configuration", session.home(), mistake));
  if (!checks.empty()) return checks;
  if (session.config().present()) return {CheckOf("configuration", session.home(), "every setting is understood")};
  return {{"configuration", session.home(), doctor::Health::kWarning, "lakehand.yaml is missing or empty",
           "Only the catalog `local` works without one. --config names another file."}};
}

// Finds the tables that a run would refuse, as for want of a key.
std::vector<Check> CheckTableFolders(app::PipelineGroup& group) {
  const std::string subject = group.name() + ": tables";
  const Result<std::vector<app::GroupTable>> tables = group.Tables();
  if (!tables) return {CheckOf("source", subject, tables.error())};
  group.WarnOfUnusedSettings(*tables);
  std::vector<Check> checks;
  for (const app::GroupTable& table : *tables) {
    if (!table.pipeline)
      checks.push_back(CheckOf("source", group.name() + ": " + table.source.name(), table.pipeline.error()));
  }
  if (checks.empty()) checks.push_back(CheckOf("source", subject, fmt::format("found {}", tables->size())));
  return checks;
}

// A run warns of a misspelt name under `tables:` only once it has captured the columns that were to be left out.
void WarnOfSettingsForNoTable(const app::PipelineGroup& group) {
  const Result<std::vector<capture::ListedTable>> listed = group.stream()->ListTables();
  if (!listed) return;
  std::vector<app::GroupTable> tables;
  for (const capture::ListedTable& each : *listed)
    tables.push_back(app::GroupTable{each.table.name(), each.table, group.common()});
  group.WarnOfUnusedSettings(tables);
}

std::vector<Check> CheckManyTables(app::Session& session, app::PipelineGroup& group) {
  if (group.stream() == nullptr) return CheckTableFolders(group);
  std::vector<Check> checks =
      doctor::CheckSource(group.name(), *group.stream(), session.store(), group.source_location());
  if (group.source().kind == app::SourceKind::kPostgres &&
      std::ranges::contains(checks, doctor::Health::kOk, &Check::health))
    WarnOfSettingsForNoTable(group);
  return checks;
}

std::vector<Check> SendTests(const Env& env, const Monitoring& monitoring) {
  std::vector<Check> checks;
  const monitor::Alert alert{"lakehand doctor: a test",
                             "This is a test from `lakehand doctor --test-alerts`. Nothing is wrong.\n"};
  const auto add = [&](const char* subject, const Status& sent) {
    checks.push_back(CheckOf("alerts", subject, sent ? Result<std::string>("sent a test") : sent.error()));
  };
  if (monitoring.sns_topic) add("alerts.sns-topic", monitor::SendToSns(env, *monitoring.sns_topic, alert));
  if (!monitoring.slack_webhook.empty())
    add("alerts.slack-webhook", monitor::SendToSlack(env, monitoring.slack_webhook, alert));
  if (const std::string& ns = monitoring.cloudwatch_namespace; !ns.empty()) {
    add("metrics", monitor::SendToCloudWatch(env, ns, {.command = "doctor"}, {}));
  }
  if (checks.empty()) add("alerts", Fail(ErrorKind::kUsage, "the configuration has no `alerts:` or `metrics:`"));
  return checks;
}

Result<report::Report> RunDoctor(app::Session& session, const Arguments& arguments) {
  if (arguments.Has("--policy") && arguments.Has("--test-alerts")) {
    return Fail(ErrorKind::kUsage, "--policy makes no request, so it cannot go with --test-alerts");
  }
  app::Catalogs catalogs(session);
  const WholeConfig config = LH_TRY(ReadWholeConfig(catalogs));
  if (arguments.Has("--policy")) return ShowPolicy(session, config);
  std::vector<Check> checks = CheckConfig(session, config);
  std::ranges::move(LH_TRY(doctor::RunChecks(session.env(), config.setup)), std::back_inserter(checks));
  for (const auto& group : config.groups)
    std::ranges::move(CheckManyTables(session, *group), std::back_inserter(checks));
  LH_TRY(session.env().cancellation.Check());
  if (arguments.Has("--test-alerts"))
    std::ranges::move(SendTests(session.env(), config.monitoring), std::back_inserter(checks));
  report::Report report = report::DescribeChecks(checks, session.style());
  if (!config.mistakes.empty()) report.outcome = report::Outcome::kUsage;
  return report;
}

}  // namespace

Command DoctorCommand() {
  return {.name = "doctor",
          .summary = "Check the configuration, the AWS identity, and each catalog, location and source",
          .details =
              "A denial names the permission and its resource. Catalogs, databases and brokers are only read. In each "
              "place on S3 that may be written, one small file is written and deleted. The exit code is 4 if a check "
              "fails.",
          .examples = {"lakehand doctor", "lakehand doctor --policy > policy.json"},
          .parameters = {{"--policy", Arity::kFlag, "", "Print the least IAM policy for the configuration instead"},
                         {"--test-alerts", Arity::kFlag, "", "Also send a test alert and a test metric"}},
          .run = RunDoctor};
}

}  // namespace lakehand::cli
