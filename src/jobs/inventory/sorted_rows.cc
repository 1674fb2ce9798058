#include "jobs/inventory/sorted_rows.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <variant>

#include "avro/binary.h"

namespace lakehand::inventory {
namespace {

// A packed value is one of these, and then the number or the text.
constexpr std::int64_t kPackedNull = 0;
constexpr std::int64_t kPackedNumber = 1;
constexpr std::int64_t kPackedText = 2;

std::int64_t SortingBytes(const Env& env) { return std::min<std::int64_t>(env.limits.memory_bytes / 8, 16 << 20); }

void PackRow(const iceberg::FlatRow& row, std::string& out) {
  for (const iceberg::FlatValue& value : row) {
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
      avro::EncodeLong(kPackedNumber, out);
      avro::EncodeLong(*number, out);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      avro::EncodeLong(kPackedText, out);
      avro::EncodeBytes(*text, out);
    } else {
      avro::EncodeLong(kPackedNull, out);
    }
  }
}

Result<iceberg::FlatRow> UnpackRow(std::string_view packed) {
  iceberg::FlatRow row(InventorySchema().fields.size());
  for (iceberg::FlatValue& value : row) {
    const std::int64_t kind = LH_TRY(avro::DecodeLong(packed));
    if (kind == kPackedNumber) {
      value = LH_TRY(avro::DecodeLong(packed));
    } else if (kind == kPackedText) {
      const std::string_view text = LH_TRY(avro::DecodeBytes(packed));
      value = std::string(text);
    }
  }
  return row;
}

}  // namespace

std::int64_t RowsOfFullFile(std::int64_t inventory_rows) { return std::max<std::int64_t>(inventory_rows / 64, 8192); }

SortedRows::SortedRows(const Env& env)
    : env_(env),
      scratch_(MakeSpillingScratch(env.limits.memory_bytes / 8, env.limits.spill_folder)),
      sorter_(*scratch_, 1, SortingBytes(env)) {}

// An entry is the table's name, the row's place among all rows in big-endian bytes, and the packed row.
Status SortedRows::Add(const TableKey& key, const iceberg::FlatRow& row) {
  std::string bytes = key.catalog + '\0' + key.ns + '\0' + key.table + '\0';
  const auto key_size = static_cast<std::uint32_t>(bytes.size());
  const std::int64_t place = std::byteswap(rows_++);
  bytes.append(reinterpret_cast<const char*>(&place), sizeof place);
  PackRow(row, bytes);
  const std::scoped_lock lock(mutex_);
  return sorter_.Add({.bytes = bytes, .key_size = key_size});
}

Status SortedRows::WriteTo(iceberg::Overwrite& overwrite, std::int64_t earlier_rows) && {
  std::int64_t rows_left = rows_;
  const std::int64_t full = RowsOfFullFile(std::max(earlier_rows, rows_left));
  std::int64_t rows_in_file = 0;
  std::string table;
  const auto write = [&](const merge::RunEntry& entry) -> Status {
    if (entry.key() != table && rows_in_file >= full && rows_left >= full / 2) {
      LH_TRY(overwrite.EndFile());
      rows_in_file = 0;
    }
    table = entry.key();
    ++rows_in_file;
    --rows_left;
    iceberg::FlatRow row = LH_TRY(UnpackRow(entry.row().substr(sizeof(std::int64_t))));
    return overwrite.Append(std::move(row));
  };
  std::vector<std::vector<merge::SortedRun>> buckets = LH_TRY(std::move(sorter_).Finish());
  return merge::MergeRuns(env_, *scratch_, std::move(buckets.front()), SortingBytes(env_), write);
}

}  // namespace lakehand::inventory
