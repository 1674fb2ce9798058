#include "jobs/refs/ref_commit.h"

#include "base/text.h"
#include "catalog/misspelling.h"
#include "catalog/transaction.h"

namespace lakehand::refs {
namespace {

void WarnOfCopy(const Env& env, const std::string& table, const iceberg::MetadataFile& file) {
  env.events.Warn(
      fmt::format("{} is a copy. With this commit it has one of its own, so `lakehand copy` refuses to update it from "
                  "then on. To avoid that, run the command on its source and copy again. To give the commit up "
                  "afterwards: lakehand register {} {} --replace",
                  table, ShellWord(file.path), ShellWord(table)));
}

}  // namespace

Status CommitRefs(const jobs::JobEnv& job, const Subject& subject, const RefEditor& editor) {
  const Env& env = job.env;
  const std::string name = subject.table.Describe();
  Result<catalog::LoadedTable> loaded = catalog::LoadOwnedTable(env, subject.table, subject.owner).In(name);
  if (!loaded) return catalog::WithNearestName(loaded.error(), subject.table);

  const auto build = [&](const catalog::LoadedTable* table) -> Result<std::optional<iceberg::MetadataEdit>> {
    LH_TRY(catalog::CheckNotMirror(subject.table, table->entry));
    iceberg::MetadataEdit edit(table->file, env.clock.Now());
    if (!LH_TRY(editor(*table, edit))) return std::nullopt;
    if (subject.is_copy && subject.is_copy(table->file)) WarnOfCopy(env, name, table->file);
    if (!job.dry_run) return edit;
    LH_TRY(std::move(edit).Finish(env.ids, name));  // This fails where the real run would.
    return std::nullopt;
  };
  return catalog::CommitWithRetry(env, subject.table, *std::move(loaded), build).status.In(name);
}

}  // namespace lakehand::refs
