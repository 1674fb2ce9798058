#include "report/jobs/sync.h"

#include "catalog/misspelling.h"
#include "cli/commands/commands.h"
#include "cli/commands/table_arguments.h"
#include "cli/commands/watch_loop.h"
#include "cli/console.h"

namespace lakehand::cli {
namespace {

using Pass = std::function<Result<sync::SyncResult>()>;

Result<Pass> PreparePass(app::Catalogs& catalogs, const Arguments& arguments, const sync::Options& options) {
  const jobs::JobEnv& job = catalogs.session().job();
  if (LH_TRY(IsManyTables(arguments))) {
    const catalog::Destination into = LH_TRY(ResolveDestination(catalogs, arguments.Get("--into")));
    const catalog::Selection tables = LH_TRY(ResolveSources(catalogs, arguments, into));
    return Pass([&job, options, tables, into] { return sync::SyncMany(job, options, tables, into); });
  }
  const catalog::TableRef source = LH_TRY(app::ResolveTable(catalogs, arguments.Get("SOURCE")));
  const catalog::TableRef target = LH_TRY(app::ResolveTable(catalogs, arguments.Get("TARGET")));
  return Pass([&job, options, source, target] {
    sync::SyncResult results = sync::SyncOne(job, options, source, target);
    if (auto& error = results.tables.front().error) error = catalog::WithNearestName(*error, source);
    return results;
  });
}

Result<report::Report> RunSync(app::Session& session, const Arguments& arguments) {
  const sync::Options options{.check = arguments.Has("--check"),
                              .follow_replaced = arguments.Get("--on-replaced") == "follow",
                              .drop_dangling = arguments.Get("--on-dropped") == "drop"};
  app::Catalogs catalogs(session);
  const Pass pass = LH_TRY(PreparePass(catalogs, arguments, options));
  if (!arguments.Has("--watch")) {
    const sync::SyncResult results = LH_TRY(pass());
    return report::DescribeSync(options, results, session.job().dry_run, session.style());
  }
  const Duration interval = LH_TRY(WatchInterval(arguments));
  report::SyncWatch watch(options, session.job().dry_run);
  return RepeatPasses(session, interval, [&](Time /*began*/) {
    const Result<sync::SyncResult> results = pass();
    return results ? watch.DescribePass(*results, session.style())
                   : watch.DescribeFailedPass(FailureReport(results.error()));
  });
}

}  // namespace

Command SyncCommand() {
  return {.name = "sync",
          .summary = "Keep a second catalog pointing at an Iceberg table",
          .details =
              "Only the pointer moves; no file is copied. The target is a mirror, for readers: never write to it, "
              "and never drop it with purge, which would delete the source's files.",
          .examples = {"lakehand sync local:sales.orders reporting:sales.orders",
                       "lakehand sync 'local:sales.*' --into reporting --watch 30s",
                       "lakehand sync 'local:*.*' --into reporting --check"},
          .writes = true,
          .parameters = {{"SOURCE", Arity::kRequired, "", "catalog:namespace.table; with --into, a pattern"},
                         {"TARGET", Arity::kOptional, "", "catalog:namespace.table"},
                         {"--into", Arity::kOptional, "CATALOG[:NAMESPACE]", "Where the mirrors of many tables go"},
                         {"--check", Arity::kFlag, "", "Write nothing, and exit with 4 if a mirror differs"},
                         {"--watch", Arity::kOptional, "INTERVAL", "Repeat until stopped, such as every 30s"},
                         {"--on-replaced", Arity::kOptional, "stop|follow",
                          "If the target is another table than the source. Default: stop"},
                         {"--on-dropped", Arity::kOptional, "warn|drop", "If a mirror's source is gone. Default: warn"},
                         ExcludeOption(),
                         AllowEmptyOption()},
          .run = RunSync};
}

}  // namespace lakehand::cli
