#include "jobs/inventory/rows.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "iceberg/spec/last_data.h"
#include "iceberg/spec/snapshot_writer.h"

namespace lakehand::inventory {
namespace {

using iceberg::FlatRow;
using iceberg::FlatValue;
using iceberg::Snapshot;

struct Column {
  const char* name;
  const char* type = "string";
};

constexpr auto kInventoryColumns = std::to_array<Column>({
    {"table_name"},
    {"snapshot_id"},
    {"committed_at", "timestamptz"},
    {"operation"},
    {"manifest_list"},
    {"summary"},
    {"is_latest_snapshot"},
    {"catalog"},
    {"namespace"},
    {"table_uuid"},
    {"parent_id"},
    {"expired_at", "timestamptz"},
    {"engine"},
    {"committed_by"},
    {"query_id"},
    {"added_records", "long"},
    {"deleted_records", "long"},
    {"total_records", "long"},
});

constexpr auto kKeyColumns = std::to_array<Column>({{"table_name"}, {"catalog"}, {"namespace"}});

// The state table has the columns before `snapshots`.
constexpr auto kStateColumns = std::to_array<Column>({
    {"table_name"},
    {"snapshot_id"},
    {"catalog"},
    {"namespace"},
    {"table_uuid"},
    {"metadata_location"},
    {"last_commit_at", "timestamptz"},
    {"status"},
    {"error"},
    {"snapshots", "long"},
    {"bytes", "long"},
    {"records", "long"},
    {"judged_stale", "long"},
    {"last_data_at", "timestamptz"},
});

constexpr std::array<std::string_view, 5> kStatusNames = {"ok", "stale", "unreadable", "unsupported", "dropped"};

// Returns the index of a column. A name that is not a column's does not compile.
consteval std::size_t PlaceIn(std::span<const Column> columns, std::string_view name) {
  std::size_t place = 0;
  while (columns[place].name != name) ++place;
  return place;
}
consteval std::size_t InInventory(std::string_view name) { return PlaceIn(kInventoryColumns, name); }
consteval std::size_t InKey(std::string_view name) { return PlaceIn(kKeyColumns, name); }
consteval std::size_t InState(std::string_view name) { return PlaceIn(kStateColumns, name); }

iceberg::Schema SchemaOf(std::span<const Column> columns) {
  iceberg::Schema schema;
  for (const Column& column : columns) {
    schema.fields.push_back({.id = std::ssize(schema.fields) + 1, .name = column.name, .type = column.type});
  }
  return schema;
}

template <typename T>
FlatValue OrNull(std::optional<T> value) {
  return value ? FlatValue(*std::move(value)) : FlatValue();
}

template <typename T>
std::optional<T> As(const FlatValue& value) {
  const T* held = std::get_if<T>(&value);
  return held == nullptr ? std::nullopt : std::optional(*held);
}

std::string Text(const FlatValue& value) { return As<std::string>(value).value_or(""); }
std::int64_t Micros(Time time) { return time.time_since_epoch().count(); }
std::string IdText(std::int64_t id) { return std::to_string(id); }

std::optional<std::string> UuidOf(const iceberg::TableMetadata& metadata) {
  return metadata.uuid().empty() ? std::nullopt : std::optional(metadata.uuid());
}

void AppendJsonString(const std::string& text, std::string& out) {
  const auto needs_no_escape = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, needs_no_escape)) {
    out.append(1, '"').append(text).append(1, '"');
  } else {
    out += DumpJson(text);
  }
}

// Returns the summary as Spark's `snapshots` table has it: with sorted keys, and without the operation.
FlatValue SummaryJson(const Snapshot& snapshot) {
  if (snapshot.summary.empty()) return {};
  std::string json = "{";
  for (const auto& [key, value] : snapshot.summary) {
    if (key == "operation") continue;
    if (json.size() > 1) json += ',';
    AppendJsonString(key, json);
    json += ':';
    AppendJsonString(value, json);
  }
  json += '}';
  return json;
}

// Returns whether the rows that `earlier` describes were still the table's when `snapshot` was committed.
bool RowsLastedUntil(const TableState& earlier, const Snapshot& snapshot) {
  if (earlier.last_commit_at >= snapshot.committed_at) return true;
  if (snapshot.parent_id && earlier.snapshot_id == IdText(*snapshot.parent_id)) return true;
  // Snapshots may have come and gone since the last run, and only the number of rows tells what they did. A compaction
  // that applies deletes lowers that number.
  const auto count = [&](const char* key) {
    return static_cast<std::uint64_t>(snapshot.SummaryCount(key).value_or(0));
  };
  return earlier.records && snapshot.SummaryCount("total-records") &&
         static_cast<std::uint64_t>(*earlier.records) ==
             count("total-records") - count("added-records") + count("deleted-records");
}

}  // namespace

TableKey TableKey::Of(std::string catalog, const catalog::TableName& name) {
  return {std::move(catalog), catalog::FormatNamespace(name.ns), name.table};
}

std::optional<catalog::TableName> TableKey::Name() const {
  const auto typed = catalog::ParseTypedName(fmt::format("{}:{}", catalog, ns));
  if (!typed) return std::nullopt;
  catalog::TableName name{.table = table};
  for (const catalog::NamePart& part : typed->parts) name.ns.push_back(part.text);
  return name;
}

std::string_view NameOf(TableStatus status) { return kStatusNames.at(std::to_underlying(status)); }

const iceberg::Schema& InventorySchema() {
  static const iceberg::Schema kSchema = SchemaOf(kInventoryColumns);
  return kSchema;
}

const iceberg::Schema& KeySchema() {
  static const iceberg::Schema kSchema = SchemaOf(kKeyColumns);
  return kSchema;
}

const iceberg::Schema& StateSchema() {
  static const iceberg::Schema kSchema = SchemaOf(std::span(kStateColumns).first(InState("snapshots")));
  return kSchema;
}

const iceberg::Schema& CommittedStateSchema() {
  static const iceberg::Schema kSchema = SchemaOf(kStateColumns);
  return kSchema;
}

OutputSchema InventoryOutputSchema() {
  static_assert(InInventory("namespace") == InInventory("catalog") + 1);
  return {InventorySchema(), InInventory("catalog")};
}

OutputSchema StateOutputSchema() {
  static_assert(InState("namespace") == InState("catalog") + 1);
  return {StateSchema(), InState("catalog")};
}

std::optional<Time> LastDataAt(const TableState& earlier, const iceberg::TableMetadata& metadata) {
  const std::optional<iceberg::LastData> last = iceberg::FindLastData(metadata);
  if (!last) return std::nullopt;
  const Time at = last->snapshot->committed_at;
  // A version 1 table may gain a UUID.
  const bool is_same_table = earlier.uuid.value_or(metadata.uuid()) == metadata.uuid();
  if (last->changed_rows || !is_same_table || !RowsLastedUntil(earlier, *last->snapshot)) return at;
  return std::min(at, earlier.last_data_at.value_or(earlier.last_commit_at.value_or(at)));
}

TableState StateOf(const TableState& earlier, const std::string& metadata_location,
                   const iceberg::TableMetadata& metadata) {
  TableState state{.key = earlier.key,
                   .uuid = UuidOf(metadata),
                   .metadata_location = metadata_location,
                   .snapshots = std::ssize(metadata.snapshots()),
                   .judged_stale = earlier.judged_stale,
                   .last_data_at = LastDataAt(earlier, metadata)};
  if (const Snapshot* current = metadata.current_snapshot()) {
    state.snapshot_id = IdText(current->id);
    state.last_commit_at = current->committed_at;
    state.size_bytes = current->SummaryCount("total-files-size");
    state.records = current->SummaryCount("total-records");
  }
  return state;
}

FlatRow StateRow(const TableState& state) {
  return {state.key.table,
          OrNull(state.snapshot_id),
          state.key.catalog,
          state.key.ns,
          OrNull(state.uuid),
          OrNull(state.metadata_location),
          OrNull(state.last_commit_at.transform(Micros)),
          std::string(NameOf(state.status)),
          OrNull(state.error)};
}

FlatRow CommittedStateRow(const TableState& state) {
  FlatRow row = StateRow(state);
  row.insert(row.end(), {OrNull(state.snapshots), OrNull(state.size_bytes), OrNull(state.records),
                         std::int64_t{state.judged_stale ? 1 : 0}, OrNull(state.last_data_at.transform(Micros))});
  return row;
}

TableState ParseStateRow(const FlatRow& row) {
  TableState state{
      .key = {Text(row[InState("catalog")]), Text(row[InState("namespace")]), Text(row[InState("table_name")])},
      .uuid = As<std::string>(row[InState("table_uuid")]),
      .snapshot_id = As<std::string>(row[InState("snapshot_id")]),
      .metadata_location = As<std::string>(row[InState("metadata_location")]),
      .error = As<std::string>(row[InState("error")])};
  if (const auto micros = As<std::int64_t>(row[InState("last_commit_at")]))
    state.last_commit_at = Time(Duration(*micros));
  const auto* status = std::ranges::find(kStatusNames, Text(row[InState("status")]));
  if (status != kStatusNames.end()) state.status = static_cast<TableStatus>(status - kStatusNames.begin());
  const auto judged =
      row.size() == kStateColumns.size() ? As<std::int64_t>(row[InState("judged_stale")]) : std::nullopt;
  state.judged_stale = judged ? *judged != 0 : state.status == TableStatus::kStale;
  // A row without `judged_stale` has no sizes either. `snapshots` stays unset, so that the table is read again for
  // them.
  if (!judged) return state;
  state.snapshots = As<std::int64_t>(row[InState("snapshots")]);
  state.size_bytes = As<std::int64_t>(row[InState("bytes")]);
  state.records = As<std::int64_t>(row[InState("records")]);
  if (const auto micros = As<std::int64_t>(row[InState("last_data_at")])) state.last_data_at = Time(Duration(*micros));
  return state;
}

Status SnapshotRows(const TableKey& key, const iceberg::TableMetadata& metadata, const iceberg::FlatRowSink& sink) {
  const Snapshot* current = metadata.current_snapshot();
  for (const Snapshot& snapshot : metadata.snapshots()) {
    FlatRow row(kInventoryColumns.size());
    row[InInventory("table_name")] = key.table;
    row[InInventory("snapshot_id")] = IdText(snapshot.id);
    row[InInventory("committed_at")] = Micros(snapshot.committed_at);
    row[InInventory("operation")] = OrNull(snapshot.SummaryText("operation"));
    row[InInventory("manifest_list")] = OrNull(snapshot.manifest_list);
    row[InInventory("summary")] = SummaryJson(snapshot);
    row[InInventory("is_latest_snapshot")] = &snapshot == current ? "Yes" : "No";
    row[InInventory("catalog")] = key.catalog;
    row[InInventory("namespace")] = key.ns;
    row[InInventory("table_uuid")] = OrNull(UuidOf(metadata));
    row[InInventory("parent_id")] = OrNull(snapshot.parent_id.transform(IdText));
    iceberg::SnapshotWriter writer = iceberg::WriterOfSnapshot(snapshot);
    row[InInventory("engine")] = OrNull(std::move(writer.engine));
    row[InInventory("committed_by")] = OrNull(std::move(writer.user));
    row[InInventory("query_id")] = OrNull(std::move(writer.query_id));
    row[InInventory("added_records")] = OrNull(snapshot.SummaryCount("added-records"));
    row[InInventory("deleted_records")] = OrNull(snapshot.SummaryCount("deleted-records"));
    row[InInventory("total_records")] = OrNull(snapshot.SummaryCount("total-records"));
    LH_TRY(sink(row));
  }
  return {};
}

TableKey ParseKeyRow(const FlatRow& row) {
  return {Text(row[InKey("catalog")]), Text(row[InKey("namespace")]), Text(row[InKey("table_name")])};
}

std::optional<Commit> ParseCommit(const FlatRow& row, const std::optional<std::string>& uuid) {
  const auto id = ParseInt(Text(row[InInventory("snapshot_id")]));
  const auto micros = As<std::int64_t>(row[InInventory("committed_at")]);
  if (!id || !micros) return std::nullopt;
  Commit commit{.snapshot_id = *id,
                .committed_at = Time(Duration(*micros)),
                .operation = Text(row[InInventory("operation")]),
                .engine = Text(row[InInventory("engine")]),
                .user = Text(row[InInventory("committed_by")]),
                .added_records = As<std::int64_t>(row[InInventory("added_records")]),
                .deleted_records = As<std::int64_t>(row[InInventory("deleted_records")]),
                .total_records = As<std::int64_t>(row[InInventory("total_records")])};
  if (As<std::int64_t>(row[InInventory("expired_at")])) commit.status = SnapshotStatus::kExpired;
  const auto its_uuid = As<std::string>(row[InInventory("table_uuid")]);
  if (its_uuid && uuid && its_uuid != uuid) commit.status = SnapshotStatus::kOfEarlierTable;
  return commit;
}

TableKey EarlierRow::key() const {
  return {Text(row_[InInventory("catalog")]), Text(row_[InInventory("namespace")]),
          Text(row_[InInventory("table_name")])};
}

std::optional<std::string> EarlierRow::uuid() const { return As<std::string>(row_[InInventory("table_uuid")]); }

std::optional<std::int64_t> EarlierRow::snapshot_id() const { return ParseInt(Text(row_[InInventory("snapshot_id")])); }

void EarlierRow::MarkNotCurrent() { row_[InInventory("is_latest_snapshot")] = "No"; }

void EarlierRow::MarkExpired(Time noticed_at) {
  FlatValue& expired_at = row_[InInventory("expired_at")];
  if (std::holds_alternative<std::monostate>(expired_at)) expired_at = Micros(noticed_at);
}

}  // namespace lakehand::inventory
