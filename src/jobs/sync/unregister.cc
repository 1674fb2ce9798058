#include "jobs/sync/unregister.h"

#include <algorithm>

#include "base/text.h"
#include "catalog/commit.h"
#include "catalog/misspelling.h"

namespace lakehand::sync {
namespace {

Error NotAnIcebergEntry(const catalog::Entry& entry) {
  return Fail(ErrorKind::kUnsupported, "it is {}, and only the entry of an Iceberg table can be unregistered",
              entry.skip_reason)
      .WithHint(
          "`register` could not bring this entry back. Drop it with the catalog's own tools, and mind that dropping a "
          "managed table deletes its files.");
}

// Checks that a name which did not load is free. A REST server gives the same answer for a view, and for a table whose
// metadata file is gone.
Status CheckIsFree(const catalog::TableRef& table) {
  if (!table.catalog->traits().writes_metadata) return {};
  const auto listed = table.catalog->ListEntries(table.name.ns);
  if (!listed) return listed.Is(ErrorKind::kDenied) ? Status() : Status(listed.error());
  const auto entry = std::ranges::find(*listed, table.name, &catalog::Entry::name);
  if (entry == listed->end()) return {};
  if (!entry->skip_reason.empty()) return NotAnIcebergEntry(*entry);
  return Fail(ErrorKind::kFailed, "the catalog lists it, but cannot load it")
      .WithHint("Its metadata file may be gone. Put the file back, or drop the entry with the catalog's own tools.");
}

void WarnOfNearestName(const Env& env, const catalog::TableRef& table) {
  const Error missing = Fail(ErrorKind::kNotFound, "there is no entry {}", table.Describe());
  const Error suggesting = catalog::WithNearestName(missing, table);
  if (suggesting.message != missing.message) env.events.Warn(suggesting.message);
}

Status CheckFilesStay(catalog::Catalog& catalog, const catalog::Entry& entry, bool assume_files_stay) {
  const catalog::DropEffect effect = LH_TRY(catalog.EffectOfDrop(entry));
  if (effect == catalog::DropEffect::kDeletesFiles) {
    return Fail(ErrorKind::kUnsupported, "the catalog '{}' deletes a table's files when its entry is dropped",
                catalog.name())
        .WithHint("To keep the table, use `lakehand copy`, and then drop it with the service's own tools.");
  }
  if (effect == catalog::DropEffect::kKeepsFiles || assume_files_stay) return {};
  return Fail(ErrorKind::kUnsupported,
              "the catalog '{}' may delete a table's files when its entry is dropped, although lakehand asks it not to",
              catalog.name())
      .WithHint("If you know that its server keeps them, add --assume-files-stay.");
}

Status DropIfPresent(const jobs::JobEnv& job, const catalog::TableRef& table, bool assume_files_stay,
                     Unregistration& result) {
  catalog::Catalog& catalog = *table.catalog;
  LH_TRY(catalog::CheckWritable(table));
  std::optional<catalog::Entry> entry = LH_TRY(catalog::FindEntry(catalog, table.name));
  if (!entry) {
    LH_TRY(CheckIsFree(table));
    WarnOfNearestName(job.env, table);
    return {};
  }
  if (!entry->skip_reason.empty()) return NotAnIcebergEntry(*entry);
  LH_TRY(CheckFilesStay(catalog, *entry, assume_files_stay));
  catalog::ForgetStaleMark(catalog, *entry);
  result.metadata_location = entry->metadata_location;
  if (entry->mirror) result.mirror_of = entry->mirror->source();

  LH_TRY(job.env.cancellation.Check());
  if (job.dry_run) return {};
  Status dropped = catalog::DropEntry(catalog, *entry).status;
  if (!dropped.Is(ErrorKind::kUnknown)) return dropped;
  // The next run may find no entry, and could not say where it pointed.
  return dropped.error().WithHint(
      fmt::format("{} This brings the entry back: {}", dropped.error().hint, result.UndoCommand()));
}

}  // namespace

std::string Unregistration::UndoCommand() const {
  return fmt::format("lakehand register {} {}", ShellWord(metadata_location), ShellWord(table));
}

Result<Unregistration> Unregister(const jobs::JobEnv& job, const catalog::TableRef& table, bool assume_files_stay) {
  Unregistration result{.table = table.Describe()};
  LH_TRY(DropIfPresent(job, table, assume_files_stay, result).In(table.Describe()));
  return result;
}

}  // namespace lakehand::sync
