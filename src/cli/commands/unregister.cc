#include "report/jobs/unregister.h"

#include "app/catalogs/catalogs.h"
#include "cli/commands/commands.h"

namespace lakehand::cli {
namespace {

Result<report::Report> RunUnregister(app::Session& session, const Arguments& arguments) {
  app::Catalogs catalogs(session);
  const catalog::TableRef table = LH_TRY(app::ResolveTable(catalogs, arguments.Get("TABLE")));
  const sync::Unregistration result =
      LH_TRY(sync::Unregister(session.job(), table, arguments.Has("--assume-files-stay")));
  return report::DescribeUnregistration(result, session.job().dry_run);
}

}  // namespace

Command UnregisterCommand() {
  return {.name = "unregister",
          .summary = "Remove an Iceberg table's entry from its catalog, and leave its files",
          .details = "It prints the `register` command that brings the entry back.",
          .examples = {"lakehand unregister local:sales.orders --dry-run"},
          .writes = true,
          .parameters = {{"TABLE", Arity::kRequired, "", "catalog:namespace.table"},
                         {"--assume-files-stay", Arity::kFlag, "",
                          "Go on with a REST server that does not promise to keep a dropped table's files"}},
          .run = RunUnregister};
}

}  // namespace lakehand::cli
