#include "cli/commands/cdc_options.h"

#include <fmt/ranges.h>

#include "jobs/cdc/calendar.h"
#include "storage/path.h"

namespace lakehand::cli {
namespace {

using FileList = std::vector<std::string> cdc::IngestOptions::*;

Result<std::vector<cdc::Pipeline>> AllChosenPipelines(const ChosenGroups& groups) {
  std::vector<cdc::Pipeline> pipelines;
  for (const ChosenGroup& chosen : groups.all()) {
    const std::vector<app::GroupTable> tables = LH_TRY(chosen.group->Tables().In(chosen.choice.name));
    for (const app::GroupTable& table : tables) {
      const bool is_chosen = !chosen.group->has_many_tables() || chosen.choice.tables.Has(table.source.name());
      if (is_chosen && table.pipeline) pipelines.push_back(*table.pipeline);
    }
  }
  return pipelines;
}

// DMS gives the files of all tables the same names.
Status AssignFiles(const ChosenGroups& groups, const std::string& flag, FileList list,
                   std::map<std::string, cdc::IngestOptions>& options) {
  if (!groups.arguments().Has(flag)) return {};
  app::Session& session = groups.session();
  const std::vector<cdc::Pipeline> pipelines = LH_TRY(AllChosenPipelines(groups));
  for (const std::string& given : groups.arguments().All(flag)) {
    std::vector<std::string> owners;
    for (const cdc::Pipeline& pipeline : pipelines) {
      const std::string& source = pipeline.source_location;
      const std::string path = RelativeTo(source, session.Resolve(given)).value_or(given);
      if (!StaysInside(path) || path.contains("://")) continue;
      const auto exists = Exists(session.store(), JoinPath(source, path));
      // A file that cannot be examined may be the very one to skip.
      if (!exists.value_or(true)) continue;
      (options[pipeline.name].*list).push_back(path);
      owners.push_back(pipeline.name);
    }
    if (owners.empty())
      session.env().events.Warn(fmt::format("{} {} matches no file of a pipeline's source", flag, given));
    if (owners.size() <= 1) continue;
    return Fail(ErrorKind::kUsage, "{} {} matches a file of several pipelines: {}", flag, given,
                fmt::join(owners, ", "))
        .WithHint("Give the file's whole path, or name only its pipeline.");
  }
  return {};
}

}  // namespace

Result<cdc::SnapshotOptions> DayArguments(const cdc::Pipeline& pipeline, Time began, const Arguments& arguments) {
  cdc::Calendar calendar = LH_TRY(cdc::Calendar::In(pipeline.source.timezone));
  std::optional<Date> date;
  if (const auto text = arguments.Find("--date"); text && text->contains(':')) {
    date = calendar.DayOf(LH_TRY(ParseTime(*text).In("--date")));
  } else if (text) {
    date = LH_TRY(ParseDate(*text).In("--date"));
  }
  const Date today = calendar.DayOf(began);
  const Date day = LH_TRY(cdc::DayToWorkOn(pipeline, date, today));
  return cdc::SnapshotOptions{.day = day, .today = today, .rebuild = arguments.Has("--rebuild")};
}

Result<std::map<std::string, cdc::IngestOptions>> FileArguments(const ChosenGroups& groups) {
  std::map<std::string, cdc::IngestOptions> options;
  LH_TRY(AssignFiles(groups, "--skip-file", &cdc::IngestOptions::skip_files, options));
  LH_TRY(AssignFiles(groups, "--unskip-file", &cdc::IngestOptions::unskip_files, options));
  return options;
}

}  // namespace lakehand::cli
