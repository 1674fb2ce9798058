#include "report/jobs/cdc_watch.h"

#include <utility>

namespace lakehand::report {
namespace {

// Returns the steps of `result` that changed something.
cdc::PipelineResult WithoutIdleSteps(const cdc::PipelineResult& result) {
  cdc::PipelineResult busy{.name = result.name, .format = result.format, .days = result.days};
  if (const auto& captured = result.capture;
      captured && (captured->recorded.files > 0 || !captured->loaded.empty() || captured->expired_files > 0)) {
    busy.capture = captured;
  }
  if (result.ingest && (!result.ingest->files.empty() || result.ingest->reloaded)) busy.ingest = result.ingest;
  if (busy.days)
    std::erase_if(*busy.days, [](const cdc::DayResult& day) { return day.action == cdc::DayAction::kExists; });
  if (result.retain && !result.retain->dropped.empty()) busy.retain = result.retain;
  return busy;
}

}  // namespace

Report PipelineWatch::DescribePass(std::span<const cdc::PipelineResult> results, const PipelineView& view) {
  Report report = DescribePipelines(results, view);
  report.text.clear();
  std::map<std::string, ErrorKind> failing;
  for (const cdc::PipelineResult& result : results) {
    report.text += PipelineText(WithoutIdleSteps(result), view);
    const auto last = failing_.find(result.name);
    if (result.error) {
      failing[result.name] = result.error->kind;
      if (last != failing_.end() && last->second == result.error->kind)
        report.already_alerted.insert(result.error->message);
    } else if (last != failing_.end()) {
      report.text += Printable(report.notices.emplace_back(result.name + " has recovered")) + '\n';
    }
  }
  failing_ = std::move(failing);
  return report;
}

}  // namespace lakehand::report
