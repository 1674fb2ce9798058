#include "jobs/cdc/key_index.h"

#include <algorithm>
#include <set>

#include <arrow/api.h>
#include <xxhash.h>

#include "jobs/cdc/find_rows.h"
#include "jobs/cdc/ranges_file.h"
#include "jobs/cdc/rounds/footers.h"
#include "jobs/cdc/rounds/index_file.h"
#include "jobs/cdc/rounds/index_keys.h"
#include "storage/delete_files.h"

namespace lakehand::cdc {
namespace {

constexpr std::string_view kRangesFileName = "ranges";
// On a disk, syncing the ranges costs more than many footers do. Elsewhere each footer is a request.
constexpr std::int64_t kManyRemoteFooters = 12;

StateFolder KeysFolderBeside(const StateFolder& state) {
  return {JoinPath(ParentOf(state.path), "keys"), state.ending};
}

// Returns an id for each file, which holds all that its FileKeys and its index depend on. That includes the version of
// their format.
std::vector<std::string> KeyIdsOfFiles(const KeyFormat& key, const LiveFiles& stored) {
  const std::string shared = fmt::format("1 {} {}", DumpJson(Json(key)), stored.key_identity);
  const std::uint64_t seed = XXH3_64bits(shared.data(), shared.size());
  std::vector<std::string> ids;
  for (const LiveFile& live : stored.files) {
    const std::string own = fmt::format("{} {} {}", live.sequence_number, live.file.size_bytes, live.file.path);
    const XXH128_hash_t id = XXH3_128bits_withSeed(own.data(), own.size(), seed);
    ids.push_back(fmt::format("{:016x}{:016x}", id.high64, id.low64));
  }
  return ids;
}

// Returns the indices of the files whose bounds overlap those of four others, or of all others.
std::vector<std::size_t> FilesWithOverlappingKeys(const std::vector<KeyBounds>& files) {
  std::vector<std::string_view> starts;
  std::vector<std::string_view> ends;
  for (const KeyBounds& bounds : files) {
    starts.emplace_back(bounds.least);
    ends.emplace_back(bounds.greatest);
  }
  std::ranges::sort(starts);
  std::ranges::sort(ends);
  std::vector<std::size_t> overlapping;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const auto begun = std::ranges::upper_bound(starts, std::string_view(files[i].greatest)) - starts.begin();
    const auto ended = std::ranges::lower_bound(ends, std::string_view(files[i].least)) - ends.begin();
    if (begun - ended >= std::min<std::ptrdiff_t>(5, std::ssize(files))) overlapping.push_back(i);
  }
  return overlapping;
}

// A KeyIndexPolicy decides which tables have key ranges, and which of their files have an index.
class KeyIndexPolicy {
 public:
  // `schema` may be null.
  KeyIndexPolicy(const Pipeline& pipeline, const KeyFormat& key, const SchemaPtr& schema)
      : least_indexed_bytes_(pipeline.least_indexed_bytes),
        least_unbounded_files_(LocalPath(pipeline.bronze.location) ? kManyFooters : kManyRemoteFooters) {
    const std::optional<int> first = schema ? FindColumn(schema, key.fields.front()) : std::nullopt;
    const TypePtr type = first ? schema->field(*first)->type() : arrow::null();
    bounds_apply_ = KeyRange::Takes(*type);
    is_one_integer_ = key.fields.size() == 1 && arrow::is_integer(type->id());
  }

  [[nodiscard]] bool NeedsRanges(std::int64_t files_without_bounds, std::int64_t size_bytes) const {
    return (bounds_apply_ && files_without_bounds >= least_unbounded_files_) || MayIndex(size_bytes);
  }

  [[nodiscard]] bool NeedsRanges(const LiveFiles& stored) const {
    const auto lacks_bounds = [](const LiveFile& live) { return !live.key_bounds; };
    return NeedsRanges(std::ranges::count_if(stored.files, lacks_bounds), stored.size_bytes());
  }

  // A file that the ranges do not know may have taken the place of indexed ones, as in a compaction.
  [[nodiscard]] bool MayHaveIndexes(const LiveFiles& stored) const {
    const bool may_index = MayIndex(stored.size_bytes());
    return std::ranges::any_of(
        stored.files, [&](const LiveFile& live) { return !live.index_path.empty() || (may_index && !live.keys); });
  }

  // Sets the `index_path` of the large files that their bounds will seldom rule out.
  void ChooseIndexedFiles(const StateFolder& folder, const std::vector<std::string>& ids, LiveFiles& stored) const {
    std::vector<std::size_t> large;
    std::vector<KeyBounds> bounds;
    for (std::size_t i = 0; i < stored.files.size(); ++i) {
      if (!HasSizeForIndex(stored.files[i])) continue;
      large.push_back(i);
      bounds.push_back(bounds_apply_ ? stored.files[i].keys->bounds : KeyBounds());
    }
    const std::vector<std::size_t> chosen = FilesWithOverlappingKeys(bounds);
    std::int64_t size_bytes = 0;
    for (const std::size_t i : chosen) size_bytes += stored.files[large[i]].file.size_bytes;
    if (!MayIndex(size_bytes)) return;
    for (const std::size_t i : chosen) stored.files[large[i]].index_path = folder.PathOf(ids[large[i]]);
  }

 private:
  static bool HasSizeForIndex(const LiveFile& live) {
    constexpr std::int64_t kLeastRows = 4096;
    constexpr std::int64_t kMostRows = 8'000'000;
    const std::int64_t rows = live.keys ? live.keys->rows : 0;
    return rows >= kLeastRows && rows <= kMostRows && SizeOfIndex(rows) < live.file.size_bytes;
  }

  // A column of integers is nearly as cheap to read as its index would be.
  [[nodiscard]] bool MayIndex(std::int64_t size_bytes) const {
    return !is_one_integer_ && size_bytes >= least_indexed_bytes_;
  }

  std::int64_t least_indexed_bytes_;
  std::int64_t least_unbounded_files_;
  bool bounds_apply_ = false;
  bool is_one_integer_ = false;
};

void SetKnownFileKeys(const FileKeysById& known, const std::vector<std::string>& ids, LiveFiles& stored) {
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (const auto found = known.find(ids[i]); found != known.end()) stored.files[i].keys = found->second;
  }
}

FileKeysById KnownFileKeys(const std::vector<std::string>& ids, const LiveFiles& stored) {
  FileKeysById known;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (stored.files[i].keys) known.emplace(ids[i], *stored.files[i].keys);
  }
  return known;
}

// A KeyIndexUpdate is one call of UpdateKeyIndex.
class KeyIndexUpdate {
 public:
  KeyIndexUpdate(const Context& context, TargetTable& bronze, jobs::WorkerPool& workers, const Merged& merged)
      : context_(context),
        bronze_(bronze),
        workers_(workers),
        batch_(*merged.batch),
        key_(batch_.rules.key),
        policy_(context.pipeline, key_, merged.schema),
        folder_(KeysFolderBeside(bronze.view().state_folder)) {}

  // `before` has the files of the base.
  Status Run(const LiveFiles& before, const Written& written) {
    const bool is_load = before.files.empty();
    if (is_load && !policy_.NeedsRanges(written.files, written.size_bytes)) return DeleteKeysFolder();
    if (!is_load && !policy_.NeedsRanges(before)) return {};
    const bool had_indexes = is_load || policy_.MayHaveIndexes(before);
    live_ = LH_TRY(bronze_.ListFiles(std::nullopt));
    if (!policy_.NeedsRanges(live_)) return had_indexes ? DeleteKeysFolder() : Status();
    ids_ = KeyIdsOfFiles(key_, live_);
    SetKnownFileKeys(KnownFileKeys(KeyIdsOfFiles(key_, before), before), ids_, live_);
    LH_TRY(UpdateRanges());
    policy_.ChooseIndexedFiles(folder_, ids_, live_);
    if (!had_indexes && !policy_.MayHaveIndexes(live_)) return {};

    const std::vector<ObjectInfo> listing = LH_TRY(context_.store.List(folder_.path, Depth::kAllFiles));
    LH_TRY(DeleteDeadIndexes(listing));
    // The next batch is taken to be like this one, and only a small one reads indexes.
    return is_load || IsSmallBatch(batch_, live_) ? WriteMissingIndexes(listing) : Status();
  }

 private:
  static std::string NameOf(const ObjectInfo& listed) { return listed.path.substr(0, listed.path.find('/')); }

  // No later commit looks into the folder of a table that needs none, as after a truncate. A role may be allowed to
  // write and not to list.
  Status DeleteKeysFolder() {
    Status deleted = DeleteFolder(context_.store, folder_.path);
    if (deleted.Is(ErrorKind::kDenied)) return {};
    return deleted;
  }

  // A large table's ranges are not written again for the sake of a few files, whose footers each ingest then reads.
  Status UpdateRanges() {
    std::vector<std::uint32_t> unknown;
    for (std::uint32_t i = 0; i < live_.files.size(); ++i) {
      if (!live_.files[i].keys) unknown.push_back(i);
    }
    if (unknown.size() <= live_.files.size() / 5000) return {};
    std::vector<FileKeys> keys = LH_TRY(ReadFileKeys(context_.env(), workers_, key_, live_, unknown));
    for (std::size_t i = 0; i < unknown.size(); ++i) live_.files[unknown[i]].keys = std::move(keys[i]);
    return context_.store.Put(folder_.PathOf(kRangesFileName), EncodeRangesFile(KnownFileKeys(ids_, live_)));
  }

  Status DeleteDeadIndexes(const std::vector<ObjectInfo>& listing) {
    constexpr std::size_t kIdDigits = 32;
    const std::set<std::string> live(ids_.begin(), ids_.end());
    std::vector<std::string> dead;
    for (const ObjectInfo& file : listing) {
      const std::string name = NameOf(file);
      if (!file.is_folder && name.size() == kIdDigits && !live.contains(name)) dead.push_back(folder_.PathOf(name));
    }
    LH_TRY(DeleteFiles(context_.env(), context_.store, dead));
    if (folder_.ending.empty()) return {};
    for (const std::string& path : dead) LH_TRY(context_.store.RemoveEmptyFolder(std::string(ParentOf(path))));
    return {};
  }

  Status WriteMissingIndexes(const std::vector<ObjectInfo>& listing) {
    std::map<std::string, std::int64_t> sizes;
    for (const ObjectInfo& file : listing) sizes[NameOf(file)] = file.size_bytes;
    std::vector<IndexKeysTask> tasks;
    for (std::size_t i = 0; i < live_.files.size(); ++i) {
      const LiveFile& live = live_.files[i];
      if (live.index_path.empty()) continue;
      const std::int64_t size_bytes = SizeOfIndex(live.keys->rows);
      if (sizes[ids_[i]] != size_bytes && size_bytes <= workers_.capacity().task_bytes / 2)
        tasks.push_back({live.file, live.keys->rows, live.index_path});
    }
    if (tasks.empty()) return {};
    context_.env().events.BeginStep("indexing keys", std::ssize(tasks), Unit::kItems);
    const IndexKeysPlan plan{key_, live_.reading};
    LH_TRY(jobs::RunRound<IndexKeysRound>(workers_, plan, tasks));
    return {};
  }

  const Context& context_;
  TargetTable& bronze_;
  jobs::WorkerPool& workers_;
  const ChangeBatch& batch_;
  const KeyFormat& key_;
  KeyIndexPolicy policy_;
  StateFolder folder_;
  LiveFiles live_;
  std::vector<std::string> ids_;  // There is one for each of the live files.
};

}  // namespace

Status LoadKeyRanges(const Context& context, const KeyFormat& key, MergeBase& base) {
  const KeyIndexPolicy policy(context.pipeline, key, base.schema);
  if (base.stored.files.empty() || !policy.NeedsRanges(base.stored)) return {};
  const StateFolder folder = KeysFolderBeside(base.state_folder);
  const Result<std::string> bytes = context.store.Get(folder.PathOf(kRangesFileName));
  const Result<FileKeysById> known = bytes ? DecodeRangesFile(*bytes) : Result<FileKeysById>(bytes.error());
  if (!known) {
    context.env().events.Trace(known.error().message);
    return context.env().cancellation.Check();
  }
  const std::vector<std::string> ids = KeyIdsOfFiles(key, base.stored);
  SetKnownFileKeys(*known, ids, base.stored);
  policy.ChooseIndexedFiles(folder, ids, base.stored);
  return {};
}

Status UpdateKeyIndex(const Context& context, TargetTable& bronze, jobs::WorkerPool& workers, const MergeBase& base,
                      const Merged& merged, const Written& written) {
  if (context.job.dry_run) return {};
  Status updated = KeyIndexUpdate(context, bronze, workers, merged).Run(base.stored, written);
  if (updated || updated.Is(ErrorKind::kInterrupted)) return updated;
  context.env().events.Warn(fmt::format("{}: its key ranges and indexes are out of date until a later commit: {}",
                                        bronze.view().name, updated.error().message));
  return {};
}

}  // namespace lakehand::cdc
