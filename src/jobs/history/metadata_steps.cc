#include "jobs/history/metadata_steps.h"

#include <algorithm>
#include <array>
#include <deque>
#include <ranges>
#include <set>

#include "base/parallel.h"
#include "storage/path.h"

namespace lakehand::history {
namespace {

using iceberg::MetadataFile;
using iceberg::MetadataLogEntry;
using iceberg::TableMetadata;

// An error with one earlier file leaves a gap in the history, unless another try may well succeed.
bool FailsTheTable(const Error& error) {
  return error.kind == ErrorKind::kInterrupted || error.kind == ErrorKind::kTransient;
}

// Returns whether a file is the one with which its table was created. Copies and some catalogs also have an empty log.
bool IsFirstFile(std::string_view path, const TableMetadata& table) {
  const std::int64_t first_number = BaseName(path).starts_with('v') ? 1 : 0;
  const auto holds_one_at_most = [&](std::string_view key) {
    const Json* list = FindMember(table.json(), key);
    return list == nullptr || list->size() <= 1;
  };
  return table.EarlierFiles().empty() && iceberg::MetadataFileNumber(path).value_or(0) <= first_number &&
         table.last_sequence_number() <= 1 &&
         std::ranges::all_of(std::array{"snapshots", "snapshot-log", "schemas", "partition-specs", "refs"},
                             holds_one_at_most) &&
         (table.snapshots().empty() || !table.snapshots().front().parent_id);
}

// EarlierFiles finds and reads a table's earlier metadata files. It is thread-safe.
class EarlierFiles {
 public:
  EarlierFiles(ObjectStore& store, const MetadataFile& current) : store_(store), current_(current) {
    const std::string folder = current.metadata.Properties()["write.metadata.path"];
    moved_ =
        !RelativeTo(current.metadata.location(), current.path) && (folder.empty() || !RelativeTo(folder, current.path));
  }

  // The place that a moved table records may be someone else's, so its files are sought beside the current one.
  [[nodiscard]] std::string PathOf(const MetadataLogEntry& entry) const {
    return moved_ ? JoinPath(ParentOf(current_.path), BaseName(entry.file)) : entry.file;
  }

  // Returns about how much memory a file takes once it is parsed.
  [[nodiscard]] Result<std::int64_t> MemoryFor(const std::string& path) const {
    constexpr std::int64_t kBytesPerByteOfText = 16;
    constexpr std::int64_t kGzipRatio = 12;
    const std::int64_t size_bytes = std::min(LH_TRY(store_.Stat(path)).size_bytes, kMaxWholeObjectBytes);
    return size_bytes * kBytesPerByteOfText * (BaseName(path).contains(".gz") ? kGzipRatio : 1);
  }

  [[nodiscard]] Result<TableMetadata> Read(const std::string& path) const {
    TableMetadata table = LH_TRY(iceberg::ReadMetadata(store_, path));
    // A version 1 table may gain a UUID.
    if (!table.uuid().empty() && table.uuid() != current_.metadata.uuid())
      return Fail(ErrorKind::kCorrupt, "{} belongs to another table", path);
    return table;
  }

  // Returns the entries of the metadata log, oldest first, after those of as many earlier logs as `since` needs.
  [[nodiscard]] Result<std::deque<MetadataLogEntry>> Log(const Env& env, std::optional<Time> since) const {
    std::deque<MetadataLogEntry> log;
    std::set<std::string> seen{std::string(BaseName(current_.path))};
    const auto extend = [&](const TableMetadata& table) {
      const std::size_t length = log.size();
      for (const MetadataLogEntry& entry : table.MetadataLog() | std::views::reverse) {
        if (seen.emplace(BaseName(entry.file)).second) log.push_front(entry);
      }
      return log.size() > length;
    };
    for (bool grew = extend(current_.metadata); grew && since && log.front().at >= *since;) {
      LH_TRY(env.cancellation.Check());
      const Result<TableMetadata> oldest = Read(PathOf(log.front()));
      if (!oldest && FailsTheTable(oldest.error())) return oldest.error();
      grew = oldest && extend(*oldest);
    }
    return log;
  }

 private:
  ObjectStore& store_;
  const MetadataFile& current_;
  bool moved_ = false;
};

// A FileToRead has neither `table` nor `error` until it is read.
struct FileToRead {
  std::string path;
  std::int64_t memory_bytes = 0;
  std::optional<TableMetadata> table;
  std::optional<Error> error;
};

// A StepMaker turns a table's metadata files, oldest first, into steps. It keeps only the last one that was readable.
class StepMaker {
 public:
  explicit StepMaker(const StepSink& sink) : sink_(sink) {}

  Status Add(const std::string& path, const TableMetadata& table) {
    const bool direct = last_ ? passed_over_ == 0 : IsFirstFile(path, table);
    LH_TRY(sink_({last_ ? &*last_ : nullptr, table, direct}, direct ? "" : Why(table)));
    last_ = table;
    passed_over_ = 0;
    error_.reset();
    return {};
  }

  // Notes a file that was not read. `error` is nullopt if it was not needed.
  void PassOver(const std::optional<Error>& error) {
    ++passed_over_;
    if (error && (!error_ || error_->kind == ErrorKind::kNotFound)) error_ = error;
  }

 private:
  [[nodiscard]] std::string Why(const TableMetadata& table) const {
    if (error_ && error_->kind == ErrorKind::kNotFound) return "metadata files are gone";
    if (error_) return "a metadata file cannot be read: " + error_->message;
    if (table.MetadataLog().empty()) return "the metadata log goes back no further";
    return "older metadata files are read only as far back as --since says";
  }

  const StepSink& sink_;
  std::optional<TableMetadata> last_;
  std::size_t passed_over_ = 0;
  std::optional<Error> error_;  // `error_` is that of a file since `last_`, and one of a missing file yields to others.
};

}  // namespace

Status ForEachStep(const Env& env, ObjectStore& store, const MetadataFile& current, const Period& period,
                   const StepSink& sink) {
  const EarlierFiles earlier(store, current);
  const std::deque<MetadataLogEntry> log = LH_TRY(earlier.Log(env, period.since));

  // The file before the period is the base for its first change. The one after it may hold a snapshot from within it.
  const auto has_begun = [&](Time time) { return !period.since || time >= *period.since; };
  std::size_t begin = std::ranges::find_if(log, has_begun, &MetadataLogEntry::at) - log.begin();
  if (begin > 0 && (begin < log.size() || has_begun(current.metadata.updated_at()))) --begin;
  std::size_t end = log.size();
  while (end > begin + 1 && period.IsOverAt(log[end - 1].at) && period.IsOverAt(log[end - 2].at)) --end;

  std::vector<FileToRead> files;
  for (std::size_t i = begin; i < end; ++i) files.push_back({earlier.PathOf(log[i])});
  const auto keep = [](const auto& result, auto& value, FileToRead& file) -> Status {
    if (result) {
      value = *result;
    } else {
      if (FailsTheTable(result.error())) return result.error();
      file.error = result.error();
    }
    return {};
  };
  env.events.BeginStep("Reading earlier metadata", std::ssize(files), Unit::kItems);
  LH_TRY(ParallelFor(env, files.size(), env.limits.requests, [&](std::size_t i) {
    return keep(earlier.MemoryFor(files[i].path), files[i].memory_bytes, files[i]);
  }));

  StepMaker steps(sink);
  const auto read_wave = [&](std::span<FileToRead> wave) -> Status {
    LH_TRY(ParallelFor(env, wave.size(), env.limits.requests, [&](std::size_t i) {
      return wave[i].error ? Status() : keep(earlier.Read(wave[i].path), wave[i].table, wave[i]);
    }));
    for (FileToRead& file : wave) {
      if (file.table) {
        LH_TRY(steps.Add(file.path, *file.table));
        file.table.reset();
      } else {
        steps.PassOver(file.error);
      }
      env.events.Advance(1);
    }
    return {};
  };
  LH_TRY(InWaves(env, std::span(files), [](const FileToRead& file) { return file.memory_bytes; }, read_wave));
  if (end < log.size()) steps.PassOver(std::nullopt);
  return steps.Add(current.path, current.metadata);
}

}  // namespace lakehand::history
