#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jobs/cdc/rounds/common.h"
#include "jobs/cdc/target/table_format.h"
#include "parquet/reader.h"

// This is what the rounds need of a table's format in order to read the rows that it holds.

namespace lakehand::cdc {

// A ReadingSpec travels in a round's plan, and lets any worker open some files of one state of a table.
struct ReadingSpec {
  TableFormat format = TableFormat::kHudi;
  Json settings;  // Only the format itself reads its settings.
  // If a format stores the text of each key, `checks_keys` reads it even where the key's column is quicker.
  bool checks_keys = false;
};
LH_JSON_STRUCT(ReadingSpec, format, settings, checks_keys)

// FileKeys is what a file's footer says of its keys.
struct FileKeys {
  std::int64_t rows = 0;  // Deleted rows count too.
  KeyBounds bounds;
};
LH_JSON_STRUCT(FileKeys, rows, bounds)

// A LiveFile is a file that holds some of a table's rows.
struct LiveFile {
  StoredFile file;
  std::string partition;  // Files with the same partition may take each other's rows.
  // These bound the first key column. They are set if the table tells them without the file being opened.
  std::optional<parquet::Bounds> key_bounds;
  std::int64_t sequence_number = 0;  // This tells apart two files that the table has had at one path.
  // The last two are set only by jobs/cdc/key_index.h. A file with an `index_path` has `keys`. The index may be absent.
  std::optional<FileKeys> keys;
  std::string index_path;
};

struct LiveFiles {
  ReadingSpec reading;
  std::vector<LiveFile> files;
  // This changes whenever the same file and KeyFormat may come to give other keys, or other bounds of them.
  std::string key_identity;

  [[nodiscard]] std::int64_t size_bytes() const {
    std::int64_t total_bytes = 0;
    for (const LiveFile& live : files) total_bytes += live.file.size_bytes;
    return total_bytes;
  }
};

// A StoredBatch holds consecutive rows of a file, deleted ones too, so that each row's number is known.
struct StoredBatch {
  BatchPtr rows;
  std::uint32_t first_row = 0;
  // These are the sorted indices in `rows` of those that the table's delete files have deleted.
  std::span<const std::uint32_t> deleted;
};

struct StoredKeys {
  StoredBatch batch;  // The batch has at least the ordering columns that were asked for.
  ArrayPtr keys;      // The keys are as RowFormat::KeysOf gives them. Only that of a deleted row may be null.
  // This returns whether the row at an index came from a full load. It is set if ordering columns were asked for.
  std::function<bool(std::uint32_t)> is_from_load;
  ArrayPtr row_ids;  // If the table gives its rows lasting ids, this is an int64 array of them. It may hold nulls.
};

// A StoredFileReader reads one live file, on one thread at a time. Columns go by the names that the table has for them.
// Errors name the file, and a failure of `sink` is returned unchanged. What `sink` is given lasts only for the call.
class StoredFileReader {
 public:
  virtual ~StoredFileReader() = default;

  // A file that is not Parquet has one row group.
  [[nodiscard]] virtual const std::vector<parquet::RowGroupInfo>& row_groups() const = 0;
  // Returns what the file says of a top-level column in one row group, in the unit of TypeOf, or nullopt.
  [[nodiscard]] virtual std::optional<parquet::Bounds> BoundsOf(int row_group, const std::string& column) const = 0;
  // Returns the type that BoundsOf takes the column for, or null if the file lacks it.
  [[nodiscard]] virtual TypePtr TypeOf(const std::string& column) const = 0;

  // Passes a row group's rows to `sink`, as Conform would give them for `wanted`.
  virtual Status Scan(int row_group, const SchemaPtr& wanted,
                      const std::function<Status(const StoredBatch&)>& sink) = 0;
  // Passes a row group's keys to `sink`, and also the columns `order` unless that is null. If `key` has no fields,
  // no key is decoded, and StoredKeys::keys is null.
  virtual Status ScanKeys(int row_group, const KeyFormat& key, const SchemaPtr& order,
                          const std::function<Status(const StoredKeys&)>& sink) = 0;
};

// A FileOpener is thread-safe, and must outlive its readers. They may share what it has read, such as delete files.
using FileOpener = std::function<Result<std::unique_ptr<StoredFileReader>>(const StoredFile& file)>;
// Makes no request. `env` and `store` must outlive the result.
Result<FileOpener> MakeFileOpener(const Env& env, ObjectStore& store, const ReadingSpec& spec);

}  // namespace lakehand::cdc
