#include <array>
#include <cmath>

#include <arrow/api.h>

#include "iceberg/rows/position_set.h"
#include "iceberg/scan/row_reader.h"
#include "iceberg/spec/name_mapping.h"
#include "iceberg/spec/refs.h"
#include "iceberg/spec/transform.h"
#include "memory_store.h"
#include "rows/arrow_result.h"
#include "rows/column_names.h"
#include "rows/row_text.h"
#include "scanned_table.h"
#include "target.h"

namespace lakehand::fuzz {
namespace {

constexpr std::string_view kScanCondition =
    "(id in (1, 2) or v like 'a%' and price > 0) and at >= '2025-02-12' "
    "and region != 'us' or place.x < 1 and ratio is null";

Seeds WhereSeeds() {
  return {WithChoice(0, "id = 1 and not (v like 'a\\_%' escape '\\' or \"price\" between -1.5 and 1e2)"),
          WithChoice(0, "at < timestamp '2025-02-12 08:30:00+01:00' or place.x not in ('NaN', 0.1) or 2 >= `ID`"),
          WithChoice(0, "tags is not null and at >= date '2025-02-12' and v <> 'O''Brien'"),
          WithChoice(1, "id, \"v\", PLACE.x")};
}

ValueRange RangeOfRow(const arrow::RecordBatch& row, const ColumnPath& path) {
  ArrayPtr column = row.GetColumnByName(path.front());
  for (const std::string& member : std::span(path).subspan(1)) {
    const auto& structs = static_cast<const arrow::StructArray&>(*column);
    column = Sure(AsResult(structs.GetFlattenedField(structs.struct_type()->GetFieldIndex(member))));
  }
  if (arrow::is_nested(column->type_id())) return {};
  const NullableLiteral value = Sure(LiteralAt(*column, 0));
  const bool is_nan = IsNaN(value);
  if (!value || is_nan) return {.may_have_nulls = !value, .may_have_nans = is_nan, .may_have_values = false};
  return {.lower = value, .upper = value, .may_have_nulls = false, .may_have_nans = false};
}

// A filter that parses can be applied, and the bounds of a row that it selects do not rule that row out.
Status RunWhere(std::string_view input) {
  static const BatchPtr kRows = ScannedRows();
  if (TakeChoice(input) % 2 == 1) {
    for (const ColumnPath& column : LH_TRY(ParseColumnList(input, kRows->schema()))) {
      LH_CHECK(Sure(ParseColumnList(ColumnText(column), kRows->schema())).front() == column);
    }
    return {};
  }
  const Filter filter = LH_TRY(ParseFilter(input, kRows->schema()));
  for (std::int64_t number = 0; number < kRows->num_rows(); ++number) {
    const BatchPtr row = kRows->Slice(number, 1);
    const bool may_match = MayMatch(filter, [&](const ColumnPath& path) { return RangeOfRow(*row, path); });
    LH_CHECK(may_match || Sure(ApplyFilter(filter, row))->num_rows() == 0);
  }
  return {};
}

Seeds RefSeeds() { return {"5", "main", "v1", "2h", "2025-02-13", "2025-02-12T09:30:00.5+01:00"}; }

Status RunRef(std::string_view input) {
  const Time now = ScannedTable().updated_at() + std::chrono::days(7);
  LH_CHECK(LH_TRY(iceberg::ResolveRef(ScannedTable(), input, now)).snapshot == ScannedTable().current_snapshot());
  return {};
}

Seeds VectorSeeds() { return {SeedBitmap()}; }

// The input is the bitmap alone, since no mutation would get past the checksum.
Status RunVector(std::string_view input) {
  const auto positions = LH_TRY(iceberg::PositionSet::FromVector(VectorOf(input)));
  LH_CHECK(std::ssize(positions.RowsWithin(3, 100'000)) == positions.CountWithin(3, 100'000));
  iceberg::PositionSet copy;
  copy.Add(positions);
  copy.Shrink();
  LH_CHECK(copy.Count() == positions.Count());
  copy.Remove(positions);
  LH_CHECK(copy.Count() == 0);
  return {};
}

constexpr std::array<std::string_view, 14> kValueTypes = {
    "boolean", "int",  "long",        "float",        "double", "decimal(9, 2)", "decimal(38, 0)",
    "date",    "time", "timestamptz", "timestamp_ns", "string", "uuid",          "fixed[2]"};

Seeds ValueSeeds() {
  constexpr std::array<std::string_view, kValueTypes.size()> kDefaults = {"true",
                                                                          "-7",
                                                                          "9007199254740993",
                                                                          "0.5",
                                                                          "1e300",
                                                                          R"("14.20")",
                                                                          R"("-1")",
                                                                          R"("2017-11-16")",
                                                                          R"("22:31:08.123456")",
                                                                          R"("2017-11-16T22:31:08.123456+00:00")",
                                                                          R"("2017-11-16T22:31:08.123456789")",
                                                                          R"("text")",
                                                                          R"("f79c3e09-677c-4bbd-a479-3f349cb785e7")",
                                                                          R"("00ff")"};
  Seeds seeds;
  for (unsigned type = 0; type < kValueTypes.size(); ++type) seeds.push_back(WithChoice(type, kDefaults.at(type)));
  return seeds;
}

// The input is read as a bound, as text that a user typed, and as a default. Each value is printed and partitioned.
Status RunValue(std::string_view input) {
  const std::string_view name = kValueTypes.at(TakeChoice(input) % kValueTypes.size());
  const auto type = iceberg::PrimitiveType::Named(name);
  const auto use = [&](const NullableLiteral& value) {
    if (value) Attempt(LiteralText(*value, iceberg::ArrowTypeOf(type)));
    for (const char* function : {"identity", "bucket[7]", "truncate[3]", "year", "month", "day", "hour"}) {
      const iceberg::Transform transform(function, type);
      if (transform.kind() != iceberg::Transform::Kind::kUnknown) std::ignore = transform.Apply(value);
    }
  };
  use(iceberg::DecodeBound(input, type));
  if (const auto typed = ParseLiteral(input, iceberg::ArrowTypeOf(type))) use(*typed);
  use(LH_TRY(iceberg::LiteralFromJson(LH_TRY(ParseJson(input)), name)));
  return {};
}

// Every batch that comes out is sound.
Status ScanWhere(ObjectStore& store, const iceberg::TableMetadata& table, std::string_view condition) {
  // A few bytes can honestly hold billions of rows.
  constexpr std::int64_t kMostScannedRows = 20'000;
  Events events;
  const Cancellation cancellation;
  const Env env{SystemClock(), SystemIds(), events, cancellation, {.threads = 1, .requests = 1}};
  const iceberg::TableVersion version =
      LH_TRY(iceberg::ResolveRef(table, "2025-02-13", ScannedTable().updated_at() + std::chrono::days(7)));
  const Filter filter = LH_TRY(ParseFilter(condition, LH_TRY(iceberg::ArrowSchema(version.schema))));
  const auto tasks = LH_TRY(iceberg::PlanScan(env, store, table, *version.snapshot, version.schema, filter));
  std::vector<std::int64_t> columns;
  for (const iceberg::Field& field : version.schema.fields) columns.push_back(field.id);
  const auto reader = LH_TRY(iceberg::RowReader::Create(env, store, table, version.schema, columns, filter));
  std::int64_t rows = 0;
  const auto check = [&](const BatchPtr& batch) -> Status {
    Sure(AsResult(batch->Validate()));
    Attempt(ToJsonLines(batch->Slice(0, 20)));
    rows += batch->num_rows();
    if (rows > kMostScannedRows) return Fail(ErrorKind::kUnsupported, "too many rows to fuzz");
    return {};
  };
  for (const iceberg::ScanSplit& split : iceberg::SplitTasks(tasks, 32 << 20)) LH_TRY(reader->Read(split, check));
  return {};
}

// Scans the table, with and without a filter, after the file at `path` has got `bytes`.
Status ScanWith(const std::string& path, std::string_view bytes) {
  MemoryStore store;
  for (const auto& [name, content] : ScannedFiles()) Sure(store.Put(name, content));
  Sure(store.Put(path, bytes));
  const auto table = LH_TRY(iceberg::TableMetadata::Parse(Sure(store.Get(kScannedMetadata))));
  Status filtered = ScanWhere(store, table, kScanCondition);
  LH_TRY(ScanWhere(store, table, "true"));
  return filtered;
}

enum class ScannedPart : std::uint8_t { kMetadata, kData };

std::vector<std::string> ScannedPaths(ScannedPart part) {
  std::vector<std::string> paths;
  for (const auto& [path, bytes] : ScannedFiles()) {
    if (path.starts_with(part == ScannedPart::kData ? "/t/data/" : "/t/metadata/")) paths.push_back(path);
  }
  return paths;
}

template <ScannedPart kPart>
Seeds ScanSeeds() {
  Seeds seeds;
  for (const std::string& path : ScannedPaths(kPart))
    seeds.push_back(WithChoice(seeds.size(), ScannedFiles().at(path)));
  return seeds;
}

// The first byte says which file the input replaces.
template <ScannedPart kPart>
Status RunScan(std::string_view input) {
  static const std::vector<std::string> kPaths = ScannedPaths(kPart);
  const std::string& path = kPaths[TakeChoice(input) % kPaths.size()];
  return ScanWith(path, input);
}

Seeds MappingSeeds() { return {ScannedTable().Properties().at(iceberg::kNameMappingProperty)}; }

Status RunMapping(std::string_view input) {
  LH_TRY(iceberg::ParseNameMapping(input));
  Json tree = ScannedTable().json();
  tree["properties"][iceberg::kNameMappingProperty] = input;
  return ScanWith(kScannedMetadata, DumpJson(tree));
}

}  // namespace

std::vector<Target> ScanTargets() {
  return {{"where", WhereSeeds, RunWhere},
          {"ref", RefSeeds, RunRef},
          {"vector", VectorSeeds, RunVector},
          {"value", ValueSeeds, RunValue},
          {"mapping", MappingSeeds, RunMapping},
          {"plan", ScanSeeds<ScannedPart::kMetadata>, RunScan<ScannedPart::kMetadata>},
          {"iceberg-rows", ScanSeeds<ScannedPart::kData>, RunScan<ScannedPart::kData>}};
}

}  // namespace lakehand::fuzz
