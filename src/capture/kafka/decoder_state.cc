#include "capture/kafka/decoder_state.h"

#include <utility>
#include <vector>

#include <arrow/api.h>

#include "merge/row_slices.h"

namespace lakehand::kafka {
namespace {

struct SavedKeyColumn {
  std::string name;
  std::string types;  // This is a packed schema of FeedType::type, and then of any FeedType::exact.
  changes::FeedType::Coding coding = changes::FeedType::Coding::kPlain;
  std::int64_t unit_ns = 0;
  int scale = 0;
};
LH_JSON_STRUCT(SavedKeyColumn, name, types, coding, unit_ns, scale)

struct SavedDecodedTable {
  capture::SourceTable source;
  changes::FeedTable named;
  std::string columns;
  std::vector<SavedKeyColumn> key;
};
LH_JSON_STRUCT(SavedDecodedTable, source, named, columns, key)

struct SavedDecoder {
  std::vector<SavedDecodedTable> tables;
  MessageOrder order;
  EarlyTruncate truncate;
};
LH_JSON_STRUCT(SavedDecoder, tables, order, truncate)

// A schema that cannot be packed is saved as none, so its types are found anew.
std::string PackedForDecoder(const SchemaPtr& schema) { return merge::PackSchema(schema).value_or(std::string()); }

std::vector<SavedKeyColumn> SaveKeyColumns(const FeedTypePtr& key) {
  std::vector<SavedKeyColumn> saved;
  if (!key) return saved;
  for (const changes::FeedType& column : key->children) {
    arrow::FieldVector types{arrow::field("type", column.type)};
    if (column.exact) types.push_back(arrow::field("exact", column.exact));
    saved.push_back({column.name, PackedForDecoder(arrow::schema(types)), column.coding, column.unit_ns, column.scale});
  }
  return saved;
}

Result<FeedTypePtr> RestoreKeyColumns(const std::vector<SavedKeyColumn>& saved) {
  std::vector<changes::FeedType> columns;
  for (const SavedKeyColumn& column : saved) {
    const SchemaPtr types = LH_TRY(merge::UnpackSchema(column.types));
    if (!types || types->num_fields() == 0) continue;
    columns.push_back({.name = column.name,
                       .type = types->field(0)->type(),
                       .coding = column.coding,
                       .unit_ns = column.unit_ns,
                       .scale = column.scale,
                       .exact = types->num_fields() > 1 ? types->field(1)->type() : TypePtr()});
  }
  if (columns.empty()) return FeedTypePtr();
  return std::make_shared<const changes::FeedType>(changes::FeedType::Struct(std::move(columns)));
}

}  // namespace

Json SaveDecoderState(const DecoderState& state) {
  SavedDecoder saved{.order = state.order, .truncate = state.truncate};
  for (const auto& entry : state.tables) {
    const DecodedTable& table = entry.second;
    saved.tables.push_back(
        {table.source, table.named, PackedForDecoder(table.columns), SaveKeyColumns(table.key_type)});
  }
  return saved;
}

Result<DecoderState> RestoreDecoderState(const Json& saved) {
  if (saved.is_null()) return DecoderState();
  const SavedDecoder read = LH_TRY(FromJson<SavedDecoder>(saved));
  DecoderState state{.order = read.order, .truncate = read.truncate};
  for (const SavedDecodedTable& entry : read.tables) {
    DecodedTable& table = state.tables[entry.source.name()];
    table.source = entry.source;
    table.named = entry.named;
    table.columns = LH_TRY(merge::UnpackSchema(entry.columns));
    table.key_type = LH_TRY(RestoreKeyColumns(entry.key));
  }
  return state;
}

}  // namespace lakehand::kafka
