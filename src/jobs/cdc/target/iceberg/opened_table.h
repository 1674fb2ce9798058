#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/transaction.h"
#include "jobs/cdc/target/iceberg/state.h"
#include "jobs/cdc/target/target.h"

namespace lakehand::cdc {

// An OpenedTable is a pipeline's Iceberg table, which need not exist, with its state. Its commits keep it up to date.
struct OpenedTable {
  Context context;
  Tier tier = Tier::kBronze;
  catalog::TableRef ref;
  std::optional<catalog::LoadedTable> loaded;
  std::string location;  // A table that does not exist will have it. A reader may not know it.
  // The store writes and deletes only in the table's own folders. A writer's fetches each manifest only once.
  std::shared_ptr<ObjectStore> store;
  std::string state_name;  // The name is empty if the table has no state.
  StateRecord state;
  std::optional<Error> state_fault;
  InstantTime next_instant;       // The instant is kept from a rejected commit for the next one.
  bool is_being_adopted = false;  // This is OpenOptions::adopts.
  bool has_committed = false;     // This run has committed `state`.
  bool is_known_owner = false;    // CheckOwnsTable has passed, or this run has made the table.
  std::string staging;            // This run's workers on other machines write here. It is empty if there are none.

  // Returns null if the table does not exist.
  [[nodiscard]] const iceberg::TableMetadata* metadata() const { return loaded ? &loaded->file.metadata : nullptr; }
  // Returns the table's location, and then the folders to which its properties send files.
  [[nodiscard]] std::vector<std::string> Folders() const;
  // Returns TableView::last_commit.
  [[nodiscard]] InstantTime LastCommit() const;
};

// Loads the table and its state, and checks that the state's files exist and that it holds. With `writing`, which is
// null for a reader, it also fails if the table cannot be written or does not match the pipeline. It writes nothing.
Result<OpenedTable> OpenIcebergTable(const Context& context, Tier tier, const OpenOptions* writing);

// Returns the table as it is now, or nullopt if it has never existed. Fails with kConflict if it has been dropped, or
// if another table or a mirror has taken the name. Errors do not name the table.
Result<std::optional<catalog::LoadedTable>> LoadLatest(const OpenedTable& table);

// Returns a kConflict that says `what` happened, as in "it was dropped".
Error ConflictDuringRun(std::string_view what);

// Returns `error`, which came from reading the files of `snapshot`, which may be null. It becomes a kConflict if a file
// is missing because the table, which must exist, has lost that snapshot since.
Error ConflictIfExpired(const OpenedTable& table, const iceberg::Snapshot* snapshot, const Error& error);

// Fails if another entry may own the table. Call it before writing a file. Once it has passed, it makes no request.
Status CheckOwnsTable(OpenedTable& table);

// Commits an edit of the table through catalog::CommitWithRetry, once it is known that no other entry owns the table.
// Fails with kConflict if another table has taken the name. After a success, `table` is loaded again. Errors name it.
catalog::CommitResult CommitEdit(OpenedTable& table, const catalog::EditBuilder& build);

}  // namespace lakehand::cdc
