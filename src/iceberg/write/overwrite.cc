#include "iceberg/write/overwrite.h"

#include "iceberg/write/own_files.h"
#include "storage/path.h"

namespace lakehand::iceberg {
namespace {

constexpr std::int64_t kTargetFileBytes = 128 << 20;

// Returns all that a snapshot which replaces the table's rows depends on.
auto BasisOfOverwrite(const TableMetadata& table) {
  const Snapshot* current = table.current_snapshot();
  return std::tuple(table.uuid(), table.location(), table.format_version(), table.last_sequence_number(),
                    current == nullptr ? std::nullopt : std::optional(current->id), table.schema().id,
                    table.schema().fields, FindInt(table.json(), "default-spec-id"));
}

}  // namespace

Overwrite::Overwrite(const Env& env, ObjectStore& store, MetadataFile base, std::vector<DataFile> files)
    : env_(env), store_(store), base_(std::move(base)), removed_(std::move(files)) {}

Overwrite::~Overwrite() {
  writer_.reset();
  for (const std::string& path : written_) {
    if (const Status deleted = store_.Delete(path); !deleted) {
      env_.events.Warn(fmt::format("an unused file stays: {}", deleted.error().message));
    }
  }
}

std::string Overwrite::TrackNewFile(const std::string& name) {
  return written_.emplace_back(JoinPath(base_.metadata.location(), name));
}

Status Overwrite::Append(FlatRow row) {
  if (!writer_) {
    added_.push_back({TrackNewFile(NewFileName(env_.ids, base_.metadata, "data", ".parquet"))});
    writer_.emplace(LH_TRY(FlatRowWriter::Create(store_, added_.back().path, base_.metadata.schema())));
  }
  LH_TRY(writer_->Append(std::move(row)));
  return writer_->size_bytes() < kTargetFileBytes ? Status() : EndFile();
}

Status Overwrite::EndFile() {
  if (!writer_) return {};
  const parquet::FileSummary file = LH_TRY(writer_->Finish());
  writer_.reset();
  added_.back().rows = file.rows;
  added_.back().size_bytes = file.size_bytes;
  return {};
}

Result<std::string> Overwrite::Attach(const Schema& schema, std::vector<FlatRow> rows) {
  std::string name = NewFileName(env_.ids, base_.metadata, "metadata", "-attachment.parquet");
  FlatRowWriter writer = LH_TRY(FlatRowWriter::Create(store_, TrackNewFile(name), schema));
  for (FlatRow& row : rows) LH_TRY(writer.Append(std::move(row)));
  LH_TRY(writer.Finish());
  attachment_ = name;
  return name;
}

Status Overwrite::Finish(std::map<std::string, std::string> summary) {
  LH_TRY(EndFile());
  const TableMetadata& table = base_.metadata;
  const Replacement files{added_, removed_};
  summary.merge(SummaryOf(files));
  if (attachment_) summary[kAttachmentKey] = *attachment_;
  snapshot_ = {.id = static_cast<std::int64_t>(env_.ids.Random() >> 1U),
               .sequence_number = table.last_sequence_number() + 1,
               .manifest_list = TrackNewFile(NewFileName(env_.ids, table, "metadata", "-list.avro")),
               .summary = std::move(summary)};
  if (const Snapshot* parent = table.current_snapshot()) snapshot_.parent_id = parent->id;
  return WriteManifests(store_, table, snapshot_, files,
                        TrackNewFile(NewFileName(env_.ids, table, "metadata", "-m0.avro")));
}

Status Overwrite::AddTo(MetadataEdit& edit) const {
  if (BasisOfOverwrite(LH_TRY(edit.Preview())) != BasisOfOverwrite(base_.metadata)) {
    return Fail(ErrorKind::kConflict, "another writer changed the table first").WithHint("Run the same command again.");
  }
  LH_TRY(edit.AddSnapshot(snapshot_));
  return edit.SetBranch(kMainBranch, snapshot_.id);
}

}  // namespace lakehand::iceberg
