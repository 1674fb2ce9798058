#include "base/text.h"
#include "catalog/name.h"
#include "cli/commands/commands.h"
#include "cli/commands/hudi_place.h"
#include "cli/commands/row_printing.h"
#include "jobs/inspect/hudi_facts.h"
#include "jobs/inspect/hudi_rows.h"
#include "jobs/inspect/iceberg_rows.h"
#include "jobs/inspect/parquet_output.h"
#include "jobs/inspect/text_output.h"
#include "report/terminal/row_table.h"

namespace lakehand::cli {
namespace {

Result<std::optional<std::int64_t>> RowLimit(const Arguments& arguments) {
  const auto text = arguments.Find("--limit");
  if (!text) return std::nullopt;
  if (const auto limit = ParseInt(Trim(*text)); limit && *limit >= 0) return limit;
  return Fail(ErrorKind::kUsage, "--limit: '{}' is not a number of rows, such as 10", *text);
}

// For a location that holds no table, the kind kUnsupported is part of the public interface of `cat`.
Result<FoundTable> FindTableToPrint(app::Catalogs& catalogs, std::string_view text) {
  Result<FoundTable> table = FindTable(catalogs, text);
  if (!table.Is(ErrorKind::kNotFound) || !catalog::IsLocation(text)) return table;
  const Error error = table.error().As(ErrorKind::kUnsupported);
  return error.WithHint("It is not a Hudi table either. Give a table's folder, or an Iceberg metadata file.");
}

Status CheckOptionsFit(const FoundTable& table, const Arguments& arguments) {
  const auto refuse = [&](std::string_view option, std::string hint) {
    return Fail(ErrorKind::kUsage, "{} is for {} tables, but {} is {} table", option, table.hudi ? "Iceberg" : "Hudi",
                table.name, table.hudi ? "a Hudi" : "an Iceberg")
        .WithHint(std::move(hint));
  };
  if (table.hudi && arguments.Has("--moved")) {
    return refuse("--moved", "Leave it out: a Hudi table is read wherever its folder lies.");
  }
  if (table.iceberg && arguments.Has("--partition")) {
    return refuse("--partition", "Use --where with the table's own columns. It skips the other partitions.");
  }
  if (table.iceberg && arguments.Has("--meta-columns")) {
    return refuse("--meta-columns", "Leave it out: only Hudi has the _hoodie_ columns.");
  }
  return {};
}

// Returns null for a table that has neither columns nor rows yet.
Result<std::unique_ptr<inspect::RowSource>> OpenRowSource(const Env& env, const FoundTable& table,
                                                          const Arguments& arguments) {
  const inspect::RowQuery query{arguments.Find("--as-of"), arguments.Find("--columns"), arguments.Find("--where")};
  if (table.iceberg) {
    return inspect::OpenIcebergRows(env, table.iceberg->store, {table.iceberg->file, query, arguments.Has("--moved")})
        .In(table.name);
  }
  if (table.pipeline && !LH_TRY(inspect::IsHudiTable(*table.hudi->store, table.hudi->location))) {
    return Fail(ErrorKind::kNotFound, "the pipeline {} has no bronze table in {} yet", table.name, table.hudi->location)
        .WithHint(fmt::format("`lakehand cdc ingest {}` makes it.", ShellWord(table.name)));
  }
  return inspect::OpenHudiRows(
      env, *table.hudi->store,
      {table.hudi->location, query, arguments.Get("--partition"), arguments.Has("--meta-columns")});
}

Result<std::unique_ptr<inspect::RowOutput>> OutputFor(app::Session& session, const FoundTable& table,
                                                      const std::string& format) {
  const bool is_terminal = session.style().width > 0;
  const auto write = [&session](std::string_view bytes) { return session.Write(bytes); };
  const auto print = [&session](std::string_view lines) { return PrintLines(session, lines); };
  if (format == "parquet" && is_terminal) {
    return Fail(ErrorKind::kUsage, "Parquet is not for a terminal").WithHint("Add `> rows.parquet` to the command.");
  }
  if (format == "parquet") {
    const auto decimals = table.hudi ? inspect::DecimalForm::kHudi : inspect::DecimalForm::kIceberg;
    return inspect::MakeParquetOutput(session.env(), decimals, write);
  }
  if (format == "table") return report::MakeRowTable(session.style(), write);
  if (format == "jsonl") return inspect::MakeJsonLinesOutput(print);
  if (format == "spreadsheet") return inspect::MakeCsvOutput(session.env(), inspect::Formulas::kEscape, print);
  return inspect::MakeCsvOutput(session.env(), is_terminal ? inspect::Formulas::kKeep : inspect::Formulas::kWarn,
                                print);
}

Result<report::Report> RunCat(app::Session& session, const Arguments& arguments) {
  const auto limit = LH_TRY(RowLimit(arguments));
  app::Catalogs catalogs(session);
  const FoundTable table = LH_TRY(FindTableToPrint(catalogs, arguments.Get("TABLE")));
  LH_TRY(CheckOptionsFit(table, arguments));
  const auto cat = [&](inspect::RowOutput& output) -> Status {
    const auto source = LH_TRY(OpenRowSource(session.env(), table, arguments));
    return source ? inspect::Cat(session.env(), *source, output, limit) : Status();
  };
  report::Report report;
  if (session.wants_json()) {
    const auto print = [&](const WriteLines& write) { return cat(*inspect::MakeJsonLinesOutput(write)); };
    report.json["rows"] = LH_TRY(GatherJsonLines(print, "Use --format jsonl instead, or --limit."));
  } else {
    const auto output = LH_TRY(OutputFor(session, table, arguments.Get("--format")));
    LH_TRY(cat(*output));
  }
  return report;
}

}  // namespace

Command CatCommand() {
  return {
      .name = "cat",
      .summary = "Print the rows of an Iceberg or Hudi table",
      .details =
          "--where takes SQL's comparisons of a column with a value, IS NULL, IN, BETWEEN and LIKE 'start%', joined by "
          "AND, OR and NOT. A time without an offset is in UTC.",
      .examples = {"lakehand cat local:sales.orders --limit 10 --format table",
                   "lakehand cat local:sales.orders --as-of 2h --columns id,amount --where \"region = 'eu'\"",
                   "lakehand cat ./silver/orders --partition year=2025/month=2/day=12 --format jsonl"},
      .parameters =
          {
              {"TABLE", Arity::kRequired, "",
               "A table's name, its folder, one of its metadata files, or a pipeline, for its bronze table"},
              {"--as-of", Arity::kOptional, "REF",
               "The rows at a time, or so long ago; at an Iceberg snapshot id, tag or branch; or at a Hudi instant"},
              {"--columns", Arity::kOptional, "A,B", "Only these columns, in this order"},
              {"--where", Arity::kOptional, "CONDITION", "Only the rows for which this holds"},
              {"--limit", Arity::kOptional, "N", "Only the first N rows"},
              {"--format", Arity::kOptional, "csv|table|spreadsheet|jsonl|parquet",
               "Default: csv. table is for people. spreadsheet is CSV in which no value is a formula"},
              {"--moved", Arity::kFlag, "",
               "Iceberg: the files lie in the folder given, not where the table records them"},
              {"--partition", Arity::kOptional, "PATH", "Hudi: only this partition, or those under it"},
              {"--meta-columns", Arity::kFlag, "", "Hudi: include its five _hoodie_ columns"},
          },
      .run = RunCat};
}

}  // namespace lakehand::cli
