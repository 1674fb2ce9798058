#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "changes/observations.h"
#include "rows/batches.h"
#include "storage/object_store.h"

namespace lakehand::changes {

// kSourceTime names the column that holds the feed's own commit time of a change, or else the file's time.
inline constexpr std::string_view kSourceTime = "_source_time";
// kSourcePosition names the column that holds the log position of a change, as text that sorts.
inline constexpr std::string_view kSourcePosition = "_source_position";
// kSourceLoad names the column that is true in the rows of a DMS full load, where a table has no other room for that.
inline constexpr std::string_view kSourceLoad = "_source_load";
// kUnchangedValue is Debezium's usual placeholder for a large value that did not change. In Changes::rows, a column of
// text or bytes has this text for such a value, however the feed spelt it.
inline constexpr std::string_view kUnchangedValue = "__debezium_unavailable_value";

// Only captured files have the format kPostgres.
enum class Format : std::uint8_t { kPlain, kDms, kDebezium, kPostgres };

struct DeclaredColumn {
  std::string name;
  std::string type;  // The type is one of Iceberg's type names.
};
LH_JSON_STRUCT(DeclaredColumn, name, type)

// A HeaderRow says whether a pipeline's CSV files name their columns. If that is unknown, each file's start decides.
enum class HeaderRow : std::uint8_t { kUnknown, kPresent, kAbsent };

// CsvOptions holds the CSV settings. Each text or list is empty unless the configuration gives it.
struct CsvOptions {
  HeaderRow header = HeaderRow::kUnknown;
  std::string delimiter;
  std::vector<std::string> null_texts;
  std::string date_order;  // The date order is "dmy" or "mdy".
  std::string decimal_mark;
  bool has_quotes = true;  // If `has_quotes` is false, a quote is a character like any other.
};
LH_JSON_STRUCT(CsvOptions, header, delimiter, null_texts, date_order, decimal_mark, has_quotes)

struct Rename {
  std::string from;  // `from` is the feed's name for the column.
  std::string to;
};
LH_JSON_STRUCT(Rename, from, to)

// A Source says how to read the change files of one pipeline.
struct Source {
  Format format = Format::kPlain;
  std::string op_column;  // The op column holds I, U or D. If it is empty, DMS uses Op and other formats have none.
  std::string table;      // The table name picks one table out of a mixed feed.
  std::vector<DeclaredColumn> columns;
  CsvOptions csv;
  std::string timezone = "UTC";  // Days begin at midnight in this time zone.
  std::vector<std::string> key;  // The key columns also help to find a header and to type a column.
  std::string event_time;
  std::vector<std::string> order_by;
  std::string location;
  bool op_is_optional = false;
  // `text_timezone` is the zone of text times that name no offset. If it is empty, `timezone` is used.
  std::string text_timezone;
  // `bytes` says how text spells bytes: "base64" or "hex". If it is empty, the text itself decides.
  std::string bytes;
  std::string placeholder{kUnchangedValue};
  std::vector<Rename> renames;  // Every other member names a column as it is called after these renames.
  std::vector<std::string> excluded;
  std::vector<std::string> hashed;
  std::string hash_key;
  // With `exact_types`, a new column may be a time of day, a UUID, a timestamp without a zone or a map with any key,
  // and keeps the name that the feed gives it. A column that the table has keeps the table's type and name.
  bool exact_types = false;
  // With `is_captured`, the files are those of changes/captured/file.h, and `format` is that of their messages.
  bool is_captured = false;

  // The remaining members come from the table, not from the configuration.

  // `since` is the table's last truncate or reload. The changes before it are left out.
  LogPoint since;
  // If `until` is set, captured changes from that position on are left out.
  std::string until;
  // `keeps_spellings` means that the table holds UUIDs, times of day and other text as its files spelt them. New values
  // must then keep their spelling too, or their keys would not match the stored ones.
  bool keeps_spellings = false;
  // `stored_fields` names the fields that Debezium's flattening adds, such as __op, that the table has as columns.
  std::vector<std::string> stored_fields;
  // Up to `sent_times_until_us`, the table's rows are ordered by when DMS sent them, and not by their commits.
  std::int64_t sent_times_until_us = 0;
};
LH_JSON_STRUCT(Source, format, op_column, table, columns, csv, timezone, key, event_time, order_by, location,
               op_is_optional, text_timezone, bytes, placeholder, renames, excluded, hashed, hash_key, exact_types,
               is_captured, since, until, keeps_spellings, stored_fields, sent_times_until_us)

// Returns whether a listed file holds changes. Hidden and temporary files, and those like _SUCCESS, do not.
bool IsChangeFile(std::string_view relative_path);
// Returns whether a table of this name is one that DMS keeps for its own bookkeeping.
inline bool IsDmsControlTable(std::string_view table) { return table.starts_with("awsdms_"); }
// Returns whether the file is named like one that a download or a copy has yet to finish.
bool HasUnfinishedName(std::string_view relative_path);
// Returns whether the file belongs to a DMS full load.
bool IsLoadFile(const Source& source, std::string_view relative_path);
// Returns the time in the name of a DMS change file, such as 20250212-014303888.csv, or nullopt for any other file.
std::optional<Time> TimeInName(const Source& source, std::string_view relative_path);

// Changes holds a batch of rows from one file, in file order. All its arrays have the length of `rows`.
struct Changes {
  // The rows lack the op column and the feed's other metadata. Every field is nullable and has a stored type: boolean,
  // int32, int64, float, double, decimal128, date32, timestamp[us, UTC], utf8, binary, and structs, lists and maps of
  // those; or the null type, where no value has shown the type yet. Source::exact_types adds timestamp[us], time64[us]
  // and, for a UUID, fixed_size_binary(16). Batches of one file may differ in schema.
  BatchPtr rows;
  // `is_delete` is a boolean array without nulls. The pointer is null if no row is a delete.
  ArrayPtr is_delete;
  // `source_time` is a timestamp[us, UTC] array. It is null, or holds nulls, where the feed gives no time.
  ArrayPtr source_time;
  // `source_position` is a utf8 array. It is null, or holds nulls, where the feed gives no log position.
  ArrayPtr source_position;
  // `unchanged` is a utf8 array. For each row it lists the columns that Debezium sent as unchanged (NameInUnchanged),
  // each after a comma. A question mark in place of the comma marks a null that may mean "unchanged". The array is
  // null, or holds nulls, where every value is real.
  ArrayPtr unchanged;
  // `key_changes` holds the indexes of the rows with unchanged values that may have had another key before.
  std::vector<std::uint32_t> key_changes;
  bool is_load = false;  // `is_load` means that the rows belong to a DMS full load.
  bool is_json = false;  // `is_json` means that the rows come from JSON, which may leave out a column that is null.
};

// A Part selects the share of a file that one call reads. A large file is read in several parts, side by side. Parts
// 0..count-1 together are the file, in order.
struct Part {
  int index = 0;
  int count = 1;
  // A file that has grown is read in one part. That part has the records that were completed while the file grew from
  // the size `from_bytes` to `until_bytes`. A `from_bytes` of 0 is the file's start, and an `until_bytes` of 0 is its
  // end.
  std::int64_t from_bytes = 0;
  std::int64_t until_bytes = 0;
};
LH_JSON_STRUCT(Part, index, count, from_bytes, until_bytes)

using ChangeSink = std::function<Status(const Changes&)>;

// Reads a part of a change file and passes it to `sink` in batches of a few megabytes. A file that cannot be split is
// all in part 0. `file.path` is the whole path. `known` holds the table's data columns so far, or is null; it gives the
// types that a text file leaves open.
// Fails with kCorrupt or kUnsupported if the file is bad. The message names the file and, where it can, the line and
// column. If `sink` is empty, the call only looks for truncates and loads, so no value can be bad.
Result<Observations> ReadChanges(ObjectStore& store, const ObjectInfo& file, Part part, const Source& source,
                                 const SchemaPtr& known, const ChangeSink& sink);

// Returns whether a CSV file that has grown ended in the middle of a row when it had `size_bytes`.
Result<bool> EndedWithinRow(ObjectStore& store, const ObjectInfo& file, std::int64_t size_bytes);

// Converts a column of times in any form that a feed has (timestamp, date, number or text) to timestamp[us, UTC].
Result<ArrayPtr> AsTimes(const ArrayPtr& column, const Source& source, std::string_view name = {},
                         Caveats* caveats = nullptr);

}  // namespace lakehand::changes
