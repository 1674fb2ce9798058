#include "iceberg/scan/misdirected_deletes.h"

#include <filesystem>
#include <mutex>
#include <set>
#include <unordered_map>

#include "base/parallel.h"
#include "iceberg/relocate/position_deletes.h"
#include "storage/path.h"

namespace lakehand::iceberg {
namespace {

// A RecordedBounds is what one manifest entry says of the data files that its delete file names.
struct RecordedBounds {
  std::optional<std::string> referenced;
  std::optional<std::string> lowest;
  std::optional<std::string> highest;
  std::optional<std::int64_t> offset;  // Only a deletion vector has an offset.

  auto operator<=>(const RecordedBounds&) const = default;
};
using Claims = std::map<std::string, std::set<RecordedBounds>>;

Result<Claims> ReadClaims(const Env& env, ObjectStore& store, const PathMap& moves, const ReachableFiles& reachable) {
  Claims claims;
  std::mutex mutex;
  const auto add = [&](std::size_t /*manifest*/, const ManifestEntry& entry) -> Status {
    if (entry.content != FileContent::kPositionDeletes) return {};
    const ColumnMetrics& paths = entry.metrics.front();
    const std::scoped_lock lock(mutex);
    claims[entry.path].insert({entry.referenced_data_file, paths.lower, paths.upper, entry.content_offset});
    return {};
  };
  const EntryParts parts{.metrics_of = {*field::kDeletedFilePath.id}};
  LH_TRY(ReadManifests(env, store, reachable.position_delete_manifests, parts, add, {.moves = moves}));
  return claims;
}

PathMap DataFolders(const TableMetadata& table) {
  std::vector<PathRule> folders{{.from = table.location()}};
  if (std::string path = table.Properties()["write.data.path"]; !path.empty()) folders.push_back({std::move(path)});
  return PathMap(std::move(folders));
}

std::string_view WithoutBucket(std::string_view path) {
  const std::size_t scheme_end = path.find("://");
  if (scheme_end == std::string_view::npos) return path;
  return path.substr(std::min(path.find('/', scheme_end + 3), path.size()));
}

class DeleteChecker {
 public:
  DeleteChecker(const TableMetadata& table, const ReachableFiles& reachable)
      : reachable_(reachable), folders_(DataFolders(table)) {
    for (const ReachableFiles::Item* item : reachable.With({FileRole::kData}))
      data_by_tail_[TailOf(item->first)] = item->first;
  }

  [[nodiscard]] std::optional<std::string> Problem(const RecordedBounds& claim,
                                                   const std::vector<NamedDataFile>& named) const {
    bool found = named.empty();  // A deletion vector without Puffin's framing names no file.
    for (const NamedDataFile& file : named) {
      if (file.offset && file.offset != claim.offset) continue;
      found = true;
      if (auto problem = OtherSpelling(file.path)) return problem;
      if (claim.referenced.value_or(file.path) != file.path || file.path < claim.lowest.value_or(file.path) ||
          file.path > claim.highest.value_or(file.path)) {
        return fmt::format("it deletes rows of {}, which its manifest entry rules out", file.path);
      }
    }
    if (!found) return fmt::format("it has no deletion vector at offset {}", claim.offset.value_or(0));
    return claim.referenced ? OtherSpelling(*claim.referenced) : std::nullopt;
  }

 private:
  // Returns the part of a path that survives a move of the table: the part below the table's folder, or else all but
  // the bucket.
  [[nodiscard]] std::string TailOf(const std::string& path) const {
    const std::string tail = folders_.Apply(path).value_or(std::string(WithoutBucket(CanonicalPath(path))));
    return std::filesystem::path(tail).lexically_normal().string();
  }

  // Returns a message if `path` is another spelling of one of the table's data files. The file name alone does not
  // tell, since one task gives its files in every partition the same name.
  [[nodiscard]] std::optional<std::string> OtherSpelling(const std::string& path) const {
    if (reachable_.files.contains(path)) return std::nullopt;
    std::string tail = TailOf(path);
    // A path outside the table may lead into a former location of any depth.
    const bool outside = !folders_.Apply(path);
    while (!data_by_tail_.contains(tail)) {
      if (!outside || !tail.contains('/')) return std::nullopt;
      tail.erase(0, tail.find('/') + 1);
    }
    return fmt::format("it deletes rows of {}, but the table records that file as {}", path, data_by_tail_.at(tail));
  }

  const ReachableFiles& reachable_;
  PathMap folders_;
  std::unordered_map<std::string, std::string_view> data_by_tail_;
};

}  // namespace

Result<std::map<std::string, std::string>> FindMisdirectedDeletes(const Env& env, ObjectStore& store,
                                                                  const TableMetadata& table, const PathMap& moves,
                                                                  ReachableFiles& reachable) {
  std::map<std::string, std::string> problems;
  auto items = reachable.With({FileRole::kPositionDeletes});
  std::erase_if(items, [&](const ReachableFiles::Item* item) {
    return reachable.faults.contains(item->first) || !CanRewriteDeletes(item->second.format);
  });
  if (items.empty()) return problems;
  env.events.BeginStep("Reading deletes", std::ssize(items), Unit::kItems);
  const Claims claims = LH_TRY(ReadClaims(env, store, moves, reachable));
  const DeleteChecker checker(table, reachable);
  std::mutex mutex;
  LH_TRY(ParallelFor(env, items.size(), 4 * env.limits.threads, [&](std::size_t i) -> Status {
    const auto& [path, file] = *items[i];
    const auto named = NamedDataFiles({store, moves.ApplyOrKeep(path), file.format}, file.stored_bytes);
    env.events.Advance(1);
    if (!named && !named.Is(ErrorKind::kCorrupt) && !named.Is(ErrorKind::kNotFound)) return named.error();
    const std::scoped_lock lock(mutex);
    if (!named) reachable.faults.emplace(path, named.error());
    const auto own = claims.find(path);
    if (!named || own == claims.end()) return {};
    for (const RecordedBounds& claim : own->second) {
      if (auto problem = checker.Problem(claim, *named)) problems.emplace(path, std::move(*problem));
    }
    return {};
  }));
  return problems;
}

}  // namespace lakehand::iceberg
