#include "report/jobs/history.h"

#include <algorithm>

#include "report/jobs/history_forms.h"

namespace lakehand::report {

std::int64_t MemoryPerHistoryEvent(bool as_json) { return as_json ? 12 << 10 : 4 << 10; }

Report DescribeHistory(std::span<const history::TableHistory> tables, const history::Period& period, bool as_json,
                       const Style& style) {
  Report report;
  std::vector<Outcome> outcomes;
  std::vector<EventOfTable> events;
  for (const history::TableHistory& table : tables) {
    outcomes.push_back(table.error ? Outcome::kFailed : Outcome::kOk);
    if (table.error) report.errors.push_back(*table.error);
    for (const history::Event& event : table.events) events.push_back({&table, &event});
  }
  std::ranges::stable_sort(events, {}, [](const EventOfTable& item) { return item.event->when.latest; });
  report.outcome = CombineOutcomes(outcomes);
  if (as_json) {
    report.json = HistoryJson(tables, events, period);
  } else {
    report.text = HistoryText(tables, events, style);
    if (events.empty() && period.until) {
      report.text += fmt::format("The period ends at {}. A date means its start, in UTC.\n", FormatTime(*period.until));
    }
  }
  return report;
}

}  // namespace lakehand::report
