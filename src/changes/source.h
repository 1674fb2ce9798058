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

// The feed's own commit time, or else the file's time; and its log position, as text that sorts.
inline constexpr std::string_view kSourceTime = "_source_time";
inline constexpr std::string_view kSourcePosition = "_source_position";
// Debezium's usual word for a large value that did not change. A column of text or bytes holds it in such a row.
inline constexpr std::string_view kUnchangedValue = "__debezium_unavailable_value";

enum class Format : std::uint8_t { kPlain, kDms, kDebezium };

struct DeclaredColumn {
  std::string name;
  std::string type;  // in Iceberg's words
};
LH_JSON_STRUCT(DeclaredColumn, name, type)

// Each is unset, or empty, unless the configuration gives it.
struct CsvOptions {
  std::string header;  // "true" or "false"
  std::string delimiter;
  std::vector<std::string> null_texts;
  std::string date_order;  // "dmy" or "mdy"
  std::string decimal_mark;
  bool has_quotes = true;  // if not, a quote is a character like any other
};
LH_JSON_STRUCT(CsvOptions, header, delimiter, null_texts, date_order, decimal_mark, has_quotes)

struct Rename {
  std::string from;  // the feed's name
  std::string to;
};
LH_JSON_STRUCT(Rename, from, to)

// How to read the files of one pipeline.
struct Source {
  Format format = Format::kPlain;
  std::string op_column;  // holds I, U or D; empty if there is none
  std::string table;      // picks one table out of a mixed feed
  std::vector<DeclaredColumn> columns;
  CsvOptions csv;
  std::string timezone = "UTC";  // in which days begin
  std::vector<std::string> key;  // helps to find a header and to type a column
  std::string event_time;
  std::vector<std::string> order_by;
  std::string location;
  bool op_is_optional = false;
  std::string text_timezone;  // of text times that name no offset; empty for `timezone`
  std::string bytes;          // "base64" or "hex": how text spells bytes; empty to tell by the text
  std::string placeholder{kUnchangedValue};
  std::vector<Rename> renames;  // every other member names columns as they are stored
  std::vector<std::string> excluded;
  std::vector<std::string> hashed;
  std::string hash_key;

  // The rest comes from the table, not from the configuration.
  LogPoint since;  // its last truncate or reload; the changes before that are left out
  // The table holds UUIDs, times of day and other text as its files spelt them, and its keys must stay so.
  bool keeps_spellings = false;
  std::vector<std::string> stored_fields;  // the added fields of flattened rows that the table has as columns
  // Up to this time, the table's rows are ordered by when DMS sent them, and not by their commits.
  std::int64_t sent_times_until_us = 0;
};
LH_JSON_STRUCT(Source, format, op_column, table, columns, csv, timezone, key, event_time, order_by, location,
               op_is_optional, text_timezone, bytes, placeholder, renames, excluded, hashed, hash_key, since,
               keeps_spellings, stored_fields, sent_times_until_us)

// Whether a listed file holds changes, unlike markers such as _SUCCESS and hidden files.
bool IsChangeFile(std::string_view relative_path);
// Whether it is named like a file that a download or a copy has yet to finish.
bool HasUnfinishedName(std::string_view relative_path);
// Whether it belongs to a DMS full load.
bool IsLoadFile(const Source& source, std::string_view relative_path);
// The time in the name of one of DMS's change files, such as 20250212-014303888.csv.
std::optional<Time> TimeInName(const Source& source, std::string_view relative_path);

// Rows of one file, in file order. All arrays have the length of `rows`.
struct Changes {
  // Without the op column and other markers of the feed. Every field is nullable and has a stored type: boolean,
  // int32, int64, float, double, decimal128, date32, timestamp[us, UTC], utf8, binary, and structs, lists and maps of
  // those; or the null type, where no value has shown the type yet. Batches of one file may differ in schema.
  BatchPtr rows;
  ArrayPtr is_delete;        // boolean without nulls; null if no row is a delete
  ArrayPtr source_time;      // timestamp[us, UTC]; null, or with nulls, where the feed has none
  ArrayPtr source_position;  // utf8; null, or with nulls, where the feed has none
  // utf8; null, or with nulls, where every value is real. It lists the folded names of the row's columns that Debezium
  // sent as unchanged, each behind a comma. A question mark instead marks a null that may mean the same.
  ArrayPtr unchanged;
  std::vector<std::uint32_t> key_changes;  // rows with unchanged values that may have had another key before
  bool is_load = false;                    // rows of a DMS full load
  bool is_json = false;                    // which may leave out a column that is null
};

// A large file is read in several parts, side by side. Parts 0..count-1 together are the file, in order.
struct Part {
  int index = 0;
  int count = 1;
  // A file that has grown is read in one part. This has the records that were not whole when the file had `from_bytes`,
  // and were when it had `until_bytes`. 0 stands for its start, and for its end.
  std::int64_t from_bytes = 0;
  std::int64_t until_bytes = 0;
};
LH_JSON_STRUCT(Part, index, count, from_bytes, until_bytes)

using ChangeSink = std::function<Status(const Changes&)>;

// Reads a part of a change file, in batches of a few megabytes. A file that cannot be split is all in part 0.
// `file.path` is the whole path.
// `known` is the table's data columns so far, or null: it types what a text file leaves open. A bad file is kCorrupt
// or kUnsupported, and the message names the file and, where it can, the line and column.
// With an empty `sink` it only looks for truncates and loads, so no value can be bad.
Result<Observations> ReadChanges(ObjectStore& store, const ObjectInfo& file, Part part, const Source& source,
                                 const SchemaPtr& known, const ChangeSink& sink);

// Whether a CSV file that has grown had ended within a row when it had `size_bytes`.
Result<bool> EndedWithinRow(ObjectStore& store, const ObjectInfo& file, std::int64_t size_bytes);

// A column of times in any form that a feed has (timestamp, date, number or text) as timestamp[us, UTC].
Result<ArrayPtr> AsTimes(const ArrayPtr& column, const Source& source, std::string_view name = {},
                         Caveats* caveats = nullptr);

}  // namespace lakehand::changes
