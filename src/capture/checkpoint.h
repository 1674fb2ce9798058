#pragma once

// The checkpoint says how far a source has been captured, and which files count (docs/formats/checkpoint.md).

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/tables.h"
#include "storage/object_store.h"

namespace lakehand::capture {

// A Stop says why a table is not being captured. It holds no secret.
struct Stop {
  std::string message;  // The message is empty if nothing stops the table.
  std::string hint;
  bool is_retryable = false;

  static Stop Of(const Error& error);
  [[nodiscard]] Error ToError() const;
};
LH_JSON_STRUCT(Stop, message, hint, is_retryable)

struct CapturedTable {
  SourceTable source;
  // Only files with at least this number count. A new load raises it, and so discards all that came before.
  std::int64_t since = 0;
  std::int64_t files = 0;      // This counts the files from `since` on, expired ones too.
  std::int64_t kept_from = 0;  // Every file with a lower number has expired.
  // This says why the table needs a load, such as "it is new". While it is set, none of the table's files counts.
  std::string needs_load;
  // This is the source's time of the load that the files start with. It is 0 if they start with none, as in a topic.
  std::int64_t loaded_at_us = 0;
  Stop stop;
  Json state;  // Only the Stream reads the state.
};
LH_JSON_STRUCT(CapturedTable, source, since, files, kept_from, needs_load, loaded_at_us, stop, state)

// A CommittedWriter says that the files of the writer `id` count, up to those with the number `last`.
struct CommittedWriter {
  std::string id;
  std::int64_t last = 0;
};
LH_JSON_STRUCT(CommittedWriter, id, last)

struct Checkpoint {
  int version = 1;
  std::string id;           // The id is random, and stays for as long as the location is used.
  std::int64_t number = 0;  // Each commit raises the number by one. It is 0 if there has been none.
  std::string kind;         // This is Stream::kind.
  std::int64_t written_at_us = 0;
  // Every change below this position is captured. It is empty if the source has no one order, or has no start yet.
  std::string position;
  std::vector<CommittedWriter> writers;  // The writers are sorted by id.
  std::vector<CapturedTable> tables;     // The tables are sorted by name.
  Json state;                            // Only the Stream reads the state.

  // These return null if there is no such table.
  [[nodiscard]] const CapturedTable* Find(std::string_view name) const;
  CapturedTable* Find(std::string_view name);
  // Returns the entry of that name, after adding it if need be. Adding moves the other entries.
  CapturedTable& FindOrAdd(const SourceTable& table);
  // Returns whether the file, whose path is relative to the table's folder, is one of the table's change files.
  [[nodiscard]] bool Counts(const CapturedTable& table, std::string_view path) const;
  // Returns whether it is a captured file that does not count, and that no later checkpoint can make count.
  [[nodiscard]] bool IsDiscarded(const CapturedTable& table, std::string_view path) const;
};
LH_JSON_STRUCT(Checkpoint, version, id, number, kind, written_at_us, position, writers, tables, state)

// Fails with kCorrupt if the text is damaged, and with kUnsupported if it is of a later version.
Result<Checkpoint> ParseCheckpoint(std::string_view text);
// Returns the checkpoint of a location, or an empty one if it has none.
Result<Checkpoint> ReadCheckpoint(ObjectStore& store, const std::string& location);

// Returns the folder of a table's captured files. No two names have the same, and none lies inside another.
std::string FolderOf(const std::string& location, std::string_view table_name);
// Returns the number in a captured file's name, or nullopt for any other name.
std::optional<std::int64_t> NumberOfFile(std::string_view path);

}  // namespace lakehand::capture
