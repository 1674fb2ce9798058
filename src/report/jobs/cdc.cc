#include "report/jobs/cdc.h"

#include <algorithm>

namespace lakehand::report {

namespace {

void AddMetrics(const cdc::PipelineResult& result, Time now, std::vector<Metric>& metrics) {
  using enum Metric::Name;
  const std::string bronze = result.name + "/bronze";
  const std::string silver = result.name + "/silver";
  std::optional<std::int64_t> silver_bytes;
  if (const auto& ingest = result.ingest) {
    Time oldest = now;
    for (const cdc::LedgerEntry& file : ingest->files) oldest = std::min(oldest, Time(Duration(file.modified_us)));
    metrics.push_back({kLagSeconds, bronze, (now - oldest) / std::chrono::seconds(1)});
    metrics.push_back({kRowsWritten, bronze, ingest->inserted + ingest->updated + ingest->deleted});
    if (const auto bytes = ingest->cleaned.stored_bytes) metrics.push_back({kBytesStored, bronze, *bytes});
  }
  if (result.days && !result.days->empty()) {
    std::int64_t rows = 0;
    for (const cdc::DayResult& day : *result.days) rows += day.written.rows;
    metrics.push_back({kRowsWritten, silver, rows});
    silver_bytes = result.days->back().cleaned.stored_bytes;
  }
  if (result.retain) silver_bytes = result.retain->cleaned.stored_bytes;
  if (silver_bytes) metrics.push_back({kBytesStored, silver, *silver_bytes});
}

void AddCaptureMetrics(const std::string& pipeline, const capture::CaptureResult& captured,
                       std::vector<Metric>& metrics) {
  using enum Metric::Name;
  const std::string source = pipeline + "/source";
  metrics.push_back({kRowsCaptured, source, captured.recorded.rows});
  if (!captured.backlog) return;
  if (const auto bytes = captured.backlog->held_bytes) metrics.push_back({kHeldLogBytes, source, *bytes});
  if (const auto messages = captured.backlog->messages) metrics.push_back({kWaitingMessages, source, *messages});
}

// The result of a source comes just before those of its tables, and is not counted as one of them.
std::string PipelinesSummary(std::span<const cdc::PipelineResult> results) {
  const bool has_tables = std::ranges::any_of(results, [](const auto& result) { return result.name.contains('/'); });
  std::int64_t count = 0;
  std::int64_t failed = 0;
  std::int64_t failed_sources = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const cdc::PipelineResult& result = results[i];
    const bool leads_tables = i + 1 < results.size() && results[i + 1].name.starts_with(result.name + "/");
    const bool is_source = has_tables && (result.capture.has_value() || leads_tables);
    count += is_source ? 0 : 1;
    (is_source ? failed_sources : failed) += result.error ? 1 : 0;
  }
  return fmt::format("{}, {} failed{}\n", Counted(count, has_tables ? "table" : "pipeline"), failed,
                     failed_sources > 0 ? fmt::format("; {} failed", Counted(failed_sources, "source")) : "");
}

}  // namespace

Report DescribePipelines(std::span<const cdc::PipelineResult> results, const PipelineView& view) {
  Report report;
  Json pipelines = Json::array();
  std::vector<Outcome> outcomes;
  for (const cdc::PipelineResult& result : results) {
    Outcome outcome = result.verify && !result.verify->findings.empty() ? Outcome::kDrift : Outcome::kOk;
    Json json = {{"name", result.name}, {"status", ""}};
    json.update(PipelineJson(result));
    if (result.error) {
      outcome = OutcomeOf(*result.error);
      json["error"] = ErrorJson(*result.error);
      report.errors.push_back(*result.error);
    }
    json["status"] = StatusName(outcome);
    pipelines.push_back(std::move(json));
    outcomes.push_back(outcome);
    AddMetrics(result, view.style.now, report.metrics);
    if (result.capture) AddCaptureMetrics(result.name, *result.capture, report.metrics);
    report.text += PipelineText(result, view);
  }
  report.outcome = CombineOutcomes(outcomes);
  report.json["dry_run"] = view.dry_run;
  report.json["pipelines"] = std::move(pipelines);
  if (results.size() == 1 && !report.errors.empty()) report.json["error"] = ErrorJson(report.errors.front());
  if (results.size() != 1) report.text += PipelinesSummary(results);
  return report;
}

}  // namespace lakehand::report
