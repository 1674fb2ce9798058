#include "cli/commands/cdc_init.h"

#include <algorithm>
#include <set>

#include "app/catalogs/catalog_config.h"
#include "base/text.h"
#include "catalog/name.h"
#include "cli/commands/commands.h"

namespace lakehand::cli {
namespace {

enum class InitSource : std::uint8_t { kPostgres, kKafka, kFolder };

// No error quotes SOURCE, which may hold a password.
Result<InitSource> InitSourceOf(const Arguments& arguments) {
  const std::string source = Lower(arguments.Get("SOURCE"));
  InitSource kind = InitSource::kFolder;
  if (source.starts_with("postgres") && source.contains("://")) kind = InitSource::kPostgres;
  if (source.starts_with("kafka://")) kind = InitSource::kKafka;
  const bool is_folder_on_s3 = source.starts_with("s3") && source.contains("://");
  const bool has_other_scheme = source.contains("://") && !source.starts_with("file://") && !is_folder_on_s3;
  if (kind == InitSource::kFolder && (!catalog::IsLocation(source) || has_other_scheme)) {
    return Fail(ErrorKind::kUsage, "SOURCE is no database, broker or folder")
        .WithHint("Write postgresql://user@host/database, kafka://host:9092, s3://bucket/folder or ./folder.");
  }
  for (const char* option : {"--topics", "--property", "--schema-registry"}) {
    if (kind != InitSource::kKafka && arguments.Has(option))
      return Fail(ErrorKind::kUsage, "{} is for a SOURCE like kafka://host:9092", option);
  }
  if (kind == InitSource::kFolder && arguments.Has("--location"))
    return Fail(ErrorKind::kUsage,
                "--location is for a database or a broker; a folder's files are read where they lie");
  return kind;
}

Result<catalog::TypedName> ReadInitTarget(const std::string& into) {
  catalog::TypedName name = LH_TRY(catalog::ParseTypedName(into).In("--into"));
  if (name.parts.empty() || !std::ranges::all_of(name.parts, &catalog::NamePart::IsExact))
    return Fail(ErrorKind::kUsage, "--into takes a catalog and one namespace, as in glue:bronze");
  return name;
}

// The catalog need not be defined yet: `> lakehand.yaml` has emptied that file before the command reads it. Only Glue
// works without an address, and one that PyIceberg's settings define must not be hidden by ours.
Status DraftInitCatalog(app::Session& session, const std::string& name, report::PipelineDraft& draft) {
  const std::set<std::string> defined = LH_TRY(app::ConfiguredCatalogs(session));
  if (name == app::kLocalCatalog || defined.contains(name) || defined.contains(Lower(name))) return {};
  draft.defines_glue = name == "glue";
  Events& events = session.env().events;
  if (draft.defines_glue) {
    events.Warn(
        fmt::format("tables go to the location of the database {}. If it has none, fill in `warehouse`", draft.into));
  } else {
    events.Warn(fmt::format("the catalog '{}' is not defined yet: add it under `catalog:`", name));
  }
  return {};
}

void WarnOfWorkLeft(Events& events, const report::PipelineDraft& draft) {
  std::vector<std::string> refused;
  for (const report::DraftTable& table : draft.tables) {
    if (table.refusal) refused.push_back(report::NameInDraft(table.source));
  }
  if (!refused.empty())
    events.Warn(fmt::format("left out {}; the comments under `exclude-tables` say why", catalog::ListSome(refused)));
  if (draft.tables.empty()) events.Warn("the source has no table yet");
  if (draft.needs_key) events.Warn("change files do not tell their key: fill in `key` before the first run");
}

Result<report::Report> RunCdcInit(app::Session& session, const Arguments& arguments) {
  const InitSource kind = LH_TRY(InitSourceOf(arguments));
  report::PipelineDraft draft{.name = arguments.Get("--name"), .into = arguments.Get("--into")};
  const catalog::TypedName into = LH_TRY(ReadInitTarget(draft.into));
  if (draft.name.find_first_of("/*?${} ") != std::string::npos)
    return Fail(ErrorKind::kUsage, "--name takes letters, digits, - and _");
  if (kind == InitSource::kFolder) {
    LH_TRY(DraftFromFolder(session.store(), session.Resolve(arguments.Get("SOURCE")), draft));
  } else {
    LH_TRY((kind == InitSource::kKafka ? DraftFromKafka : DraftFromPostgres)(session.env(), arguments, draft));
    const std::string location = arguments.Find("--location").value_or("./captured/" + draft.name);
    draft.source.push_back({"location", report::LiteralSetting(location),
                            "Captured changes and their checkpoint are kept here. It must outlast the machine."});
    draft.source.push_back({"keep", "7d", "A captured file is deleted this long after it was applied."});
  }
  LH_TRY(DraftInitCatalog(session, into.catalog, draft));
  WarnOfWorkLeft(session.env().events, draft);
  return report::DescribeDraft(draft);
}

}  // namespace

report::DraftSetting FormatSetting(changes::Format format) {
  const char* name = format == changes::Format::kDms        ? "dms"
                     : format == changes::Format::kDebezium ? "debezium"
                                                            : "plain";
  return {"format", name, "This is guessed from a sample. It may be debezium, dms or plain."};
}

Command CdcInitCommand() {
  return {.name = "cdc init",
          .summary = "Print a pipeline for a database, a broker or a folder",
          .details =
              "It only looks, and changes nothing. A variable stands in place of each password. It also prints "
              "the catalog `glue`, if that is named and not defined.",
          .examples = {"lakehand cdc init postgresql://lake@db/shop --into glue:bronze > lakehand.yaml",
                       "lakehand cdc init kafka://broker:9092 --topics 'shop.public.*' --into glue:bronze",
                       "lakehand cdc init s3://raw/shop --into glue:bronze"},
          .parameters = {{"SOURCE", Arity::kRequired, "",
                          "postgresql://user@host/database, kafka://host:port, or a folder"},
                         {"--into", Arity::kRequired, "CATALOG:NAMESPACE", "Where the Iceberg tables go"},
                         {"--name", Arity::kOptional, "NAME", "The pipeline's name. Default: after the source"},
                         {"--location", Arity::kOptional, "LOCATION",
                          "Where captured changes are kept. Default: ./captured/NAME"},
                         {"--topics", Arity::kAny, "PATTERN", "Kafka: these topics. Default: all"},
                         {"--property", Arity::kAny, "NAME=VALUE", "Kafka: a property of librdkafka"},
                         {"--schema-registry", Arity::kOptional, "URL", "Kafka: the registry of Avro schemas"}},
          .run = RunCdcInit};
}

}  // namespace lakehand::cli
