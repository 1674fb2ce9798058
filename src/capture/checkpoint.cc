#include "capture/checkpoint.h"

#include <algorithm>

#include "base/secrets.h"
#include "capture/file_names.h"

namespace lakehand::capture {
namespace {

template <typename Tables>
auto FirstTableFrom(Tables& tables, std::string_view name) {
  return std::ranges::partition_point(tables, [&](const CapturedTable& table) { return table.source.name() < name; });
}

bool IsCommittedFile(const Checkpoint& checkpoint, const FileName& file) {
  const auto writer = std::ranges::lower_bound(checkpoint.writers, file.writer, {}, &CommittedWriter::id);
  return writer != checkpoint.writers.end() && writer->id == file.writer && writer->last >= file.number;
}

// Files are deleted by what a checkpoint says, so one that no recorder can have written is refused.
bool IsSoundCheckpoint(const Checkpoint& checkpoint) {
  constexpr std::int64_t kMostInName = 999'999'999'999;
  const auto is_within = [](std::int64_t value, std::int64_t most) { return value >= 0 && value <= most; };
  const auto is_sound_writer = [&](const CommittedWriter& writer) { return is_within(writer.last, checkpoint.number); };
  const auto is_sound_table = [&](const CapturedTable& table) {
    return is_within(table.since, checkpoint.number + 1) && is_within(table.kept_from, checkpoint.number + 1) &&
           is_within(table.files, kMostInName);
  };
  return !checkpoint.id.empty() && is_within(checkpoint.number, kMostInName) &&
         std::ranges::all_of(checkpoint.writers, is_sound_writer) &&
         std::ranges::all_of(checkpoint.tables, is_sound_table) &&
         std::ranges::is_sorted(checkpoint.writers, {}, &CommittedWriter::id) &&
         std::ranges::is_sorted(checkpoint.tables, {}, [](const CapturedTable& table) { return table.source.name(); });
}

// A checkpoint has only integers, and a float that is too large for one cannot be converted.
bool HasFloat(const Json& json) {
  return json.is_structured() ? std::ranges::any_of(json, HasFloat) : json.is_number_float();
}

}  // namespace

Stop Stop::Of(const Error& error) {
  return {WithoutSecrets(error.message), WithoutSecrets(error.hint), IsRetryable(error)};
}

Error Stop::ToError() const { return {ErrorKind::kFailed, message, hint, is_retryable}; }

const CapturedTable* Checkpoint::Find(std::string_view name) const {
  const auto found = FirstTableFrom(tables, name);
  return found != tables.end() && found->source.name() == name ? &*found : nullptr;
}

CapturedTable* Checkpoint::Find(std::string_view name) {
  const auto found = FirstTableFrom(tables, name);
  return found != tables.end() && found->source.name() == name ? &*found : nullptr;
}

CapturedTable& Checkpoint::FindOrAdd(const SourceTable& table) {
  const std::string name = table.name();
  if (CapturedTable* known = Find(name)) return *known;
  return *tables.insert(FirstTableFrom(tables, name), CapturedTable{.source = table});
}

bool Checkpoint::Counts(const CapturedTable& table, std::string_view path) const {
  const std::optional<FileName> file = FileName::Parse(path);
  return file && table.needs_load.empty() && file->number >= table.since && IsCommittedFile(*this, *file);
}

bool Checkpoint::IsDiscarded(const CapturedTable& table, std::string_view path) const {
  const std::optional<FileName> file = FileName::Parse(path);
  return file && file->number <= number && (file->number < table.since || !IsCommittedFile(*this, *file));
}

Result<Checkpoint> ParseCheckpoint(std::string_view text) {
  const auto damaged = [](const Error& error) {
    return error.WithHint(
        "Put back the last version of the file. Or give the pipeline an empty source.location, and run `lakehand cdc "
        "reload`.");
  };
  const Result<Json> json = ParseJson(text);
  if (!json) return damaged(json.error());
  if (const auto later = FindInt(*json, "version"); later && *later > Checkpoint().version) {
    return Fail(ErrorKind::kUnsupported, "it is a checkpoint of version {}, which this release cannot read", *later)
        .WithHint("Upgrade lakehand.");
  }
  if (HasFloat(*json)) return damaged(Fail(ErrorKind::kCorrupt, "the checkpoint has a number that is no integer"));
  Result<Checkpoint> checkpoint = FromJson<Checkpoint>(*json);
  if (!checkpoint) return damaged(checkpoint.error());
  if (!IsSoundCheckpoint(*checkpoint)) return damaged(Fail(ErrorKind::kCorrupt, "the checkpoint is damaged"));
  return checkpoint;
}

Result<Checkpoint> ReadCheckpoint(ObjectStore& store, const std::string& location) {
  const std::string path = CheckpointPathOf(location);
  const Result<std::string> text = store.Get(path);
  if (text.Is(ErrorKind::kNotFound)) return Checkpoint();
  if (!text) return text.error();
  return ParseCheckpoint(*text).In(path);
}

}  // namespace lakehand::capture
