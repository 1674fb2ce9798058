#include "base/time_argument.h"
#include "cli/commands/commands.h"
#include "cli/commands/ref_subject.h"
#include "report/jobs/refs.h"

namespace lakehand::cli {
namespace {

Result<report::Report> RunTag(app::Session& session, const Arguments& arguments) {
  app::Catalogs catalogs(session);
  refs::TagRequest request{.name = arguments.Get("NAME"),
                           .at = arguments.Find("--at"),
                           .replace = arguments.Has("--replace"),
                           .remove = arguments.Has("--delete")};
  request.subject = LH_TRY(ResolveRefSubject(catalogs, arguments));
  if (const auto keep = arguments.Find("--keep")) request.keep = LH_TRY(ParseAge(*keep).In("--keep"));
  const refs::TagResult result = LH_TRY(refs::Tag(session.job(), request));
  return report::DescribeTag(result, session.job().dry_run);
}

}  // namespace

Command TagCommand() {
  return {.name = "tag",
          .summary = "Give a snapshot of an Iceberg table a name, which keeps it from expiring",
          .details =
              "A REF is a snapshot id, a tag, a branch, a time, or a duration such as 2h. Branches are never changed.",
          .examples = {"lakehand tag local:sales.orders before-backfill --keep 30d",
                       "lakehand tag local:sales.orders before-backfill --delete"},
          .writes = true,
          .parameters = {{"TABLE", Arity::kRequired, "", "catalog:namespace.table"},
                         {"NAME", Arity::kRequired, "", "The name of the tag"},
                         {"--at", Arity::kOptional, "REF", "The snapshot to tag. Default: the current one"},
                         {"--keep", Arity::kOptional, "DURATION", "Let the tag expire once its snapshot is this old"},
                         {"--replace", Arity::kFlag, "", "Move the tag if it names another snapshot"},
                         {"--delete", Arity::kFlag, "", "Delete the tag. Its snapshot stays until it expires"},
                         AssumeOwnerOption()},
          .run = RunTag};
}

}  // namespace lakehand::cli
