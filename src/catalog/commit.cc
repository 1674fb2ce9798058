#include "catalog/commit.h"

#include <functional>

#include "catalog/definition_catalog.h"

namespace lakehand::catalog {
namespace {

using Write = std::function<Status()>;
using Landed = std::function<Result<bool>()>;

// Turns the reply to a write into its outcome, and asks `landed` if the reply leaves that in doubt. A conflict is
// checked too, since a proxy that resends a write makes it conflict with itself.
CommitResult Settle(Status reply, const Landed& landed) {
  if (reply) return {};
  if (!reply.Is(ErrorKind::kUnknown) && !reply.Is(ErrorKind::kConflict)) return {CommitState::kRejected, reply};
  const Result<bool> found = landed();
  if (found && *found) return {};
  if (found && reply.Is(ErrorKind::kConflict)) return {CommitState::kRejected, reply};
  // "Not there yet" proves nothing: the request may still be on its way.
  return {CommitState::kUnknown,
          Fail(ErrorKind::kUnknown, "the commit's outcome is unknown: {}{}", reply.error().message,
               found ? "" : "; reading the entry again failed: " + found.error().message)
              .WithHint("Nothing was deleted. Run the same command again to settle it.")};
}

// Runs `create`. If the namespace is missing, makes it and runs `create` again. The namespace is not looked up
// beforehand, since a role with few privileges may not be allowed to do that.
Status InNamespace(Catalog& catalog, const Namespace& ns, const Write& create) {
  Status first = create();
  if (!first.Is(ErrorKind::kNotFound)) return first;
  const Status made = catalog.CreateNamespace(ns);
  if (made.Is(ErrorKind::kUnknown)) return made.error().As(ErrorKind::kTransient);
  return made ? create() : made;
}

Result<bool> HasPointed(Catalog& catalog, const TableName& table, const std::string& path) {
  const auto entry = LH_TRY(FindEntry(catalog, table));
  if (!entry || !entry->skip_reason.empty()) return false;
  if (entry->metadata_location == path) return true;
  return LH_TRY(LoadTable(catalog, *entry)).file.metadata.DescendsFrom(path);
}

// Returns true if the entry has `mark`. If a write leaves the pointer as it is, only the mark shows that it was
// applied.
Result<bool> HasMarked(Catalog& catalog, const TableName& table, const std::optional<MirrorMark>& mark) {
  const auto entry = LH_TRY(FindEntry(catalog, table));
  return entry && entry->mirror.transform(&MirrorMark::Encode) == mark.transform(&MirrorMark::Encode);
}

Result<bool> HasCommitted(const TableRef& table, const iceberg::TableChange& change) {
  const auto entry = LH_TRY(FindEntry(*table.catalog, table.name));
  if (!entry || !entry->skip_reason.empty()) return false;
  if (entry->metadata_location == change.next.path) return true;
  const iceberg::TableMetadata now = LH_TRY(LoadTable(*table.catalog, *entry)).file.metadata;
  if (now.DescendsFrom(change.next.path)) return true;
  if (change.snapshot_id) return now.FindSnapshot(*change.snapshot_id) != nullptr;
  return table.catalog->traits().writes_metadata && change.has_landed(now);
}

Result<bool> HasMigrationMarkOf(Catalog& catalog, const TableName& table, const TableDefinition& definition) {
  const auto entry = LH_TRY(FindEntry(catalog, table));
  if (!entry) return false;
  const TableDefinition stored = LH_TRY(catalog.definitions()->DefinitionOf(entry->native));
  return ParameterOf(stored.parameters, kMigrationMarkKey) == ParameterOf(definition.parameters, kMigrationMarkKey);
}

}  // namespace

CommitResult SetPointer(const TableRef& table, const Entry* base, const Pointer& pointer) {
  Catalog& catalog = *table.catalog;
  const Write create = [&] { return catalog.Register(table.name, pointer); };
  const bool only_marks =
      base != nullptr && base->metadata_location == pointer.file.path && catalog.traits().keeps_mirror_marks;
  return Settle(base == nullptr ? InNamespace(catalog, table.name.ns, create) : catalog.Repoint(*base, pointer), [&] {
    return only_marks ? HasMarked(catalog, table.name, pointer.mirror)
                      : HasPointed(catalog, table.name, pointer.file.path);
  });
}

CommitResult CommitChange(const TableRef& table, const Entry* base, const iceberg::TableChange& change) {
  const Write commit = [&] { return table.catalog->Commit(table.name, base, change); };
  return Settle(base == nullptr ? InNamespace(*table.catalog, table.name.ns, commit) : commit(),
                [&] { return HasCommitted(table, change); });
}

CommitResult DropEntry(Catalog& catalog, const Entry& base) {
  return Settle(catalog.Drop(base), [&]() -> Result<bool> { return !LH_TRY(FindEntry(catalog, base.name)); });
}

CommitResult RestoreEntry(Catalog& catalog, const Entry& dropped) {
  return Settle(InNamespace(catalog, dropped.name.ns, [&] { return catalog.Restore(dropped); }),
                [&] { return HasPointed(catalog, dropped.name, dropped.metadata_location); });
}

CommitResult DefineEntry(const TableRef& table, const TableDefinition& definition, const Json& native) {
  Catalog& catalog = *table.catalog;
  const Write create = [&] { return catalog.definitions()->Define(table.name, definition, native); };
  return Settle(InNamespace(catalog, table.name.ns, create),
                [&] { return HasMigrationMarkOf(catalog, table.name, definition); });
}

CommitResult RedefineEntry(Catalog& catalog, const Entry& base, const TableDefinition& definition) {
  return Settle(catalog.definitions()->Redefine(base, definition),
                [&] { return HasMigrationMarkOf(catalog, base.name, definition); });
}

CommitResult DropDefinedEntry(Catalog& catalog, const Entry& base) {
  return Settle(catalog.definitions()->DropDefinition(base),
                [&]() -> Result<bool> { return !LH_TRY(FindEntry(catalog, base.name)); });
}

}  // namespace lakehand::catalog
