#include "report/jobs/inventory.h"

#include "app/freshness_config.h"
#include "cli/commands/commands.h"
#include "cli/commands/table_arguments.h"
#include "report/page/inventory_page.h"

namespace lakehand::cli {
namespace {

Result<catalog::TableRef> ReadOutputName(const catalog::Destination& into, const Arguments& arguments,
                                         const std::string& option, const std::string& fallback) {
  const std::string text = arguments.Find(option).value_or(fallback);
  const Result<catalog::TypedName> name = catalog::ParseTypedName(fmt::format("{}:{}", into.catalog->name(), text));
  if (!name || name->parts.size() != 1 || !name->parts[0].IsExact()) {
    return Fail(ErrorKind::kUsage, "{}: '{}' is not a bare table name", option, text)
        .WithHint("Its catalog and namespace come from --into.");
  }
  return into.For({.table = name->parts[0].Folded(into.catalog->traits().name_case)});
}

Result<std::optional<inventory::OutputNames>> ReadOutputs(app::Catalogs& catalogs, const Arguments& arguments) {
  if (!arguments.Has("--into")) {
    for (const char* option : {"--inventory-table", "--state-table", "--adopt"}) {
      if (arguments.Has(option)) return Fail(ErrorKind::kUsage, "{} needs --into", option);
    }
    return std::nullopt;
  }
  const catalog::Destination into = LH_TRY(ResolveDestination(catalogs, arguments.Get("--into")));
  if (!into.ns) return Fail(ErrorKind::kUsage, "--into needs a namespace, as in {}:ops", into.catalog->name());
  inventory::OutputNames names;
  names.inventory = LH_TRY(ReadOutputName(into, arguments, "--inventory-table", "iceberg_snapshot_inventory"));
  names.state = LH_TRY(ReadOutputName(into, arguments, "--state-table", "iceberg_inventory_state"));
  if (names.inventory.name == names.state.name)
    return Fail(ErrorKind::kUsage, "the inventory and its state table need two different names");
  return names;
}

// Writes the page of --html. A failure does not discard the run's results, since the inventory may already be
// committed.
report::PageFile WritePage(app::Session& session, const std::string& typed, const inventory::Request& request,
                           const inventory::InventoryResult& results) {
  report::PageFile page{.typed = typed, .path = session.Resolve(typed)};
  if (session.job().dry_run) return page;
  const Status written =
      session.store().Put(page.path, report::InventoryPage(request, results, session.env().clock.Now()));
  if (!written) page.error = written.error().In("--html");
  return page;
}

Result<report::Report> RunInventory(app::Session& session, const Arguments& arguments) {
  app::Catalogs catalogs(session);
  catalog::Selection tables = LH_TRY(ResolveSelection(catalogs, arguments.Get("PATTERN"), arguments));
  inventory::Request request{std::move(tables)};
  request.into = LH_TRY(ReadOutputs(catalogs, arguments));
  const auto only = LH_TRY(report::InventoryFilter::Parse(arguments.All("--only"), request.into.has_value()));
  request.adopt = arguments.Has("--adopt");
  request.with_history = arguments.Has("--html") && !session.job().dry_run;
  request.freshness = LH_TRY(app::ReadFreshness(session.config()["freshness"]));
  if (const auto age = arguments.Find("--fail-if-stale"))
    request.max_age = LH_TRY(ParseDuration(*age).In("--fail-if-stale"));
  const inventory::InventoryResult results = LH_TRY(inventory::Run(session.job(), request));
  std::optional<report::PageFile> page;
  if (const auto file = arguments.Find("--html")) page = WritePage(session, *file, request, results);
  report::Report report =
      report::DescribeInventory(request, results, page, only, session.job().dry_run, session.style());
  report::AddMetricsAndNotices(request, results, session.env().clock.Now(), report);
  return report;
}

}  // namespace

Command InventoryCommand() {
  return {.name = "inventory",
          .summary = "Record the snapshots of many Iceberg tables",
          .details =
              "With --into it keeps two Iceberg tables there: a row for each snapshot, and a row for each table. "
              "A table that has not changed is not opened. Without --into it only reports.",
          .examples = {"lakehand inventory 'local:sales.*' --into local:ops",
                       "lakehand inventory 'local:*.*' --fail-if-stale 24h --html inventory.html"},
          .writes = true,
          .parameters = {PatternArgument(),
                         {"--into", Arity::kOptional, "CATALOG:NAMESPACE", "Where the two tables are kept"},
                         {"--inventory-table", Arity::kOptional, "NAME", "Default: iceberg_snapshot_inventory"},
                         {"--state-table", Arity::kOptional, "NAME", "Default: iceberg_inventory_state"},
                         {"--adopt", Arity::kFlag, "", "Take over the two tables from a Spark job, with their rows"},
                         {"--fail-if-stale", Arity::kOptional, "AGE",
                          "Exit with 4 if a table's rows have not changed for this long, such as 24h"},
                         {"--html", Arity::kOptional, "FILE", "Also write a page about the tables, to send to people"},
                         {"--only", Arity::kAny, "STATES", "Print only these tables, such as stale,failed or changed"},
                         ExcludeOption(),
                         AllowEmptyOption()},
          .run = RunInventory};
}

}  // namespace lakehand::cli
