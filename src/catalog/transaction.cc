#include "catalog/transaction.h"

namespace lakehand::catalog {
namespace {

constexpr int kCommitAttempts = 8;

// The pause doubles from 50 ms to 1.6 s. Half of it is random, so that writers which collide do not stay in step.
Duration PauseAfterAttempt(const Env& env, int attempt) {
  constexpr int kMostDoublings = 5;
  const Duration half = std::chrono::milliseconds(25) * (1 << std::min(attempt - 1, kMostDoublings));
  return half + Duration(env.ids.Random() % (half.count() + 1));
}

void DeleteRejectedFile(const Env& env, const TableRef& table, const std::string& path) {
  if (table.catalog->traits().writes_metadata) return;
  const auto store = table.catalog->StoreOf(table.name);
  const Status deleted = store ? (*store)->Delete(path) : Status(store.error());
  if (!deleted) env.events.Warn(fmt::format("an unused file stays: {}", deleted.error().message));
}

Result<std::optional<iceberg::TableChange>> BuildChange(const Env& env, const TableRef& table,
                                                        const LoadedTable* loaded, const EditBuilder& build) {
  std::optional<iceberg::MetadataEdit> edit = LH_TRY(build(loaded));
  if (!edit) return std::nullopt;
  LH_TRY(env.cancellation.Check());
  return LH_TRY(std::move(*edit).Finish(env.ids, table.Describe()));
}

// Returns the table as another writer has left it, or `conflict` if nobody has committed. The conflict is then with a
// lock for which the adapter has already waited, or with a drop, and another attempt would end the same way.
Result<LoadedTable> LoadAfterLostRace(const TableRef& table, const LoadedTable* before, const Error& conflict) {
  std::optional<Entry> entry = LH_TRY(FindEntry(*table.catalog, table.name));
  if (!entry || (before != nullptr && entry->metadata_location == before->entry.metadata_location &&
                 entry->version == before->entry.version)) {
    return conflict;
  }
  return LoadTable(*table.catalog, *std::move(entry));
}

}  // namespace

CommitResult CommitWithRetry(const Env& env, const TableRef& table, std::optional<LoadedTable> loaded,
                             const EditBuilder& build) {
  for (int attempt = 1;; ++attempt) {
    const LoadedTable* base = loaded ? &*loaded : nullptr;
    const Result<std::optional<iceberg::TableChange>> built = BuildChange(env, table, base, build);
    if (!built) return {CommitState::kRejected, built.error()};
    if (!built->has_value()) return {};
    const iceberg::TableChange& change = built->value();

    CommitResult commit = CommitChange(table, base == nullptr ? nullptr : &base->entry, change);
    if (commit.state != CommitState::kRejected) return commit;
    DeleteRejectedFile(env, table, change.next.path);
    if (!commit.status.Is(ErrorKind::kConflict) || attempt == kCommitAttempts) return commit;

    env.events.Trace(fmt::format("{}: attempt {}: {}", table.Describe(), attempt, commit.status.error().message));
    if (const Status waited = env.Wait(PauseAfterAttempt(env, attempt)); !waited)
      return {CommitState::kRejected, waited};
    Result<LoadedTable> again = LoadAfterLostRace(table, base, commit.status.error());
    if (!again) return {CommitState::kRejected, again.error()};
    loaded = *std::move(again);
  }
}

}  // namespace lakehand::catalog
