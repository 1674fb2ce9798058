#include "report/jobs/history.h"

#include "base/time_argument.h"
#include "cli/commands/commands.h"
#include "cli/commands/hudi_place.h"

namespace lakehand::cli {
namespace {

Result<history::Period> ReadHistoryPeriod(const Arguments& arguments, Time now) {
  history::Period period;
  if (const auto text = arguments.Find("--since")) period.since = LH_TRY(ParseTimeArgument(*text, now).In("--since"));
  if (const auto text = arguments.Find("--until")) period.until = LH_TRY(ParseTimeArgument(*text, now).In("--until"));
  if (period.since && period.until && *period.since > *period.until) {
    return Fail(ErrorKind::kUsage, "--since, {}, is later than --until, {}", FormatTime(*period.since),
                FormatTime(*period.until))
        .WithHint("A duration counts back from now, as in --since 3d --until 1d.");
  }
  return period;
}

Result<std::vector<history::TableHistory>> ReadHistories(app::Session& session, const Arguments& arguments,
                                                         const history::Request& request) {
  app::Catalogs catalogs(session);
  const std::string text = arguments.Get("PATTERN");
  if (!catalog::IsLocation(text)) {
    const catalog::Selection tables = LH_TRY(ResolveSelection(catalogs, text, arguments));
    return history::ReadTables(session.job(), tables, request);
  }
  if (arguments.Has(ExcludeOption().name) || arguments.Has(AllowEmptyOption().name))
    return Fail(ErrorKind::kUsage, "--exclude and --allow-empty need a pattern, but {} is a location", text);
  const Place place = LH_TRY(ResolvePlace(catalogs, text));
  if (LH_TRY(FindHudiTable(session, place))) return history::HudiIsRefused(place.Describe());
  const catalog::LoadedTable table = LH_TRY(LoadPlace(session, place));
  std::vector<history::TableHistory> histories;
  histories.push_back(LH_TRY(history::ReadTable(session.env(), place.Describe(), table, request)));
  return histories;
}

Result<report::Report> RunHistory(app::Session& session, const Arguments& arguments) {
  const history::Period period = LH_TRY(ReadHistoryPeriod(arguments, session.env().clock.Now()));
  const history::Request request{
      period, session.env().limits.memory_bytes / report::MemoryPerHistoryEvent(session.wants_json())};
  const std::vector<history::TableHistory> tables = LH_TRY(ReadHistories(session, arguments, request));
  return report::DescribeHistory(tables, period, session.wants_json(), session.style());
}

}  // namespace

Command HistoryCommand() {
  return {.name = "history",
          .summary = "List who committed what to Iceberg tables, and when",
          .details =
              "It also lists changes of schema, partitioning, tags and branches, and rollbacks, oldest first. "
              "A TIME is a date, a time in UTC or with an offset, or a duration such as 3d, which means that long ago.",
          .examples = {"lakehand history 'local:sales.*' --since 3d", "lakehand history local:sales.orders --json"},
          .parameters = {{"PATTERN", Arity::kRequired, "", "A pattern, a table's name, its folder, or a metadata file"},
                         {"--since", Arity::kOptional, "TIME", "Only what happened from this time on"},
                         {"--until", Arity::kOptional, "TIME", "Only what happened up to this time"},
                         ExcludeOption(),
                         AllowEmptyOption()},
          .run = RunHistory};
}

}  // namespace lakehand::cli
