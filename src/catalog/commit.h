#pragma once

#include <cstdint>

#include "catalog/catalog.h"

// Every write to a catalog goes through these functions. They create a missing namespace. If a reply leaves the outcome
// in doubt, they settle it by reading the entry again, never by sending the write again.

namespace lakehand::catalog {

enum class CommitState : std::uint8_t {
  kCommitted,
  kRejected,  // Nothing refers to the commit's files, so they may be deleted.
  kUnknown,   // The commit may yet be applied, so nothing may be deleted.
};

struct [[nodiscard]] CommitResult {
  CommitState state = CommitState::kCommitted;
  // The status says why the state is not kCommitted. It is kConflict after a lost race, and kUnknown if the state is
  // kUnknown. Its message does not name the table.
  Status status;
};

// Points `table` at a metadata file that exists. `base` is the entry as it was read, or null if the name was free.
CommitResult SetPointer(const TableRef& table, const Entry* base, const Pointer& pointer);
// Makes one attempt to commit `change` to `table`. `base` is the entry as it was read, or null to create the table.
// Jobs call CommitWithRetry instead (catalog/transaction.h).
CommitResult CommitChange(const TableRef& table, const Entry* base, const iceberg::TableChange& change);
// Removes the entry that was read as `base`. Deletes no file.
CommitResult DropEntry(Catalog& catalog, const Entry& base);
// Creates a dropped entry again, as it was when it was loaded.
CommitResult RestoreEntry(Catalog& catalog, const Entry& dropped);

// The next three functions need a catalog that has `definitions()`, and their arguments are those of its methods. They
// tell that a write was applied by the entry's parameter kMigrationMarkKey, so `definition` must change it.
CommitResult DefineEntry(const TableRef& table, const TableDefinition& definition, const Json& native = nullptr);
CommitResult RedefineEntry(Catalog& catalog, const Entry& base, const TableDefinition& definition);
CommitResult DropDefinedEntry(Catalog& catalog, const Entry& base);

}  // namespace lakehand::catalog
