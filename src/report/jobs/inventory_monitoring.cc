#include "report/jobs/inventory_monitoring.h"

#include "report/terminal/text_table.h"

namespace lakehand {

void AddMetricsAndNews(const inventory::Request& request, const inventory::Findings& findings, Time now,
                       Report& report) {
  using inventory::Change;
  using inventory::FreshnessChange;
  using enum Metric::Name;
  report.drift_is_news = request.into.has_value();
  for (const inventory::Finding& finding : findings.tables) {
    if (finding.error || finding.change == Change::kSkipped || finding.change == Change::kDropped) continue;
    const inventory::TableState& state = finding.state;
    const Duration age = std::max(now - state.last_commit_at.value_or(now), Duration::zero());
    if (state.records) report.metrics.push_back({kRows, finding.table, *state.records});
    if (state.size_bytes) report.metrics.push_back({kBytesStored, finding.table, *state.size_bytes});
    if (state.last_commit_at) report.metrics.push_back({kLagSeconds, finding.table, age / std::chrono::seconds(1)});

    if (finding.freshness_change == FreshnessChange::kNone) continue;
    report.news.push_back(
        fmt::format("{} {}: its last commit was {} ago, and the limit is {}", finding.table,
                    finding.freshness_change == FreshnessChange::kRecovered ? "has recovered" : "is stale",
                    HumanDuration(age), HumanDuration(finding.max_age.value_or(Duration::zero()))));
  }
}

}  // namespace lakehand
