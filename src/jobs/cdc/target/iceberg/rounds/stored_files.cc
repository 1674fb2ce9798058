#include "jobs/cdc/target/iceberg/rounds/stored_files.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <arrow/api.h>

#include "iceberg/rows/row_lineage.h"
#include "iceberg/scan/row_reader.h"
#include "iceberg/spec/name_mapping.h"
#include "jobs/cdc/target/iceberg/rounds/partitions.h"
#include "jobs/cdc/target/iceberg/schemas.h"
#include "jobs/maintain/rewrite/messages.h"
#include "rows/arrow_result.h"

namespace lakehand::cdc {

// IcebergReading is the `settings` of a ReadingSpec. The `entry` of each StoredFile is a maintain::SentDataFile.
struct IcebergReading {
  maintain::RewritePlan files;
  Json schema;
  bool marks_loads = false;  // A column named changes::kSourceLoad is then ours.
};
LH_JSON_STRUCT(IcebergReading, files, schema, marks_loads)

namespace {

// Returns nullopt unless both bounds are integers or both are text, and they are in order.
std::optional<parquet::Bounds> StoredBoundsBetween(const NullableLiteral& lower, const NullableLiteral& upper) {
  if (!lower || !upper || lower->index() != upper->index() || std::is_gt(CompareLiterals(*lower, *upper))) {
    return std::nullopt;
  }
  if (const auto* least = std::get_if<std::int64_t>(&*lower))
    return parquet::Bounds{*least, std::get<std::int64_t>(*upper)};
  if (const auto* least = std::get_if<std::string>(&*lower))
    return parquet::Bounds{*least, std::get<std::string>(*upper)};
  return std::nullopt;
}

// Returns the first key column if a KeyRange can be compared with its bounds, and otherwise null.
const iceberg::Field* BoundedKeyColumn(const Pipeline& pipeline, const iceberg::Schema& schema) {
  using Kind = iceberg::PrimitiveType::Kind;
  const std::optional<int> index = FindColumn(iceberg::SchemaForNames(schema), pipeline.source.key.front());
  if (!index) return nullptr;
  const iceberg::Field& column = schema.fields[*index];
  const Kind kind = iceberg::PrimitiveType::Named(column.type).kind;
  return kind == Kind::kInt || kind == Kind::kLong || kind == Kind::kString ? &column : nullptr;
}

// A file's keys depend on which fields the key's names stand for, and on what a file gives that lacks them or their
// ids.
std::string IdentityOfKeyFields(const Pipeline& pipeline, const iceberg::TableMetadata& table,
                                const iceberg::Schema& schema) {
  std::string identity = table.Properties()[iceberg::kNameMappingProperty];
  const SchemaPtr names = iceberg::SchemaForNames(schema);
  for (const std::string& name : pipeline.source.key) {
    const std::optional<int> index = FindColumn(names, name);
    if (!index) continue;
    const iceberg::Field& field = schema.fields[*index];
    identity += fmt::format(" {} {} {}", field.id, field.type, DumpJson(field.initial_default));
  }
  return identity;
}

// Other engines may store rows without a key. No change reaches such a row, and it is the duplicate of no other, so it
// gets a text of its own, which is not UTF-8 as those of keys are.
Result<ArrayPtr> WithTextsForKeylessRows(const ArrayPtr& keys, const std::string& path, std::int64_t first_row) {
  if (keys->null_count() == 0) return keys;
  const auto& texts = static_cast<const arrow::StringArray&>(*keys);
  const std::size_t file = std::hash<std::string>()(path);
  arrow::StringBuilder filled;
  for (std::int64_t row = 0; row < texts.length(); ++row) {
    if (texts.IsValid(row)) {
      LH_TRY(filled.Append(texts.GetView(row)));
    } else {
      LH_TRY(filled.Append('\xFF' + fmt::format("{:x}/{}", file, first_row + row)));
    }
  }
  return LH_TRY(filled.Finish());
}

// A StoredColumnSet holds the columns that a table's files are read in.
struct StoredColumnSet {
  iceberg::WantedColumns all;  // In format version 3, the lineage columns come last.
  bool has_lineage = false;
  bool marks_loads = false;

  // Adds a column to `chosen` if that lacks it, and returns its place there.
  int Choose(int column, iceberg::WantedColumns& chosen) const {
    const iceberg::Field& field = all.fields[column];
    const auto place = std::ranges::find(chosen.fields, field.id, &iceberg::Field::id) - chosen.fields.begin();
    if (place == std::ssize(chosen.fields)) {
      arrow::FieldVector forms = chosen.schema->fields();
      forms.push_back(all.schema->field(column));
      chosen.fields.push_back(field);
      chosen.schema = arrow::schema(std::move(forms));
    }
    return static_cast<int>(place);
  }

  // Returns those of the columns that have the names in `wanted`.
  [[nodiscard]] iceberg::WantedColumns Named(const arrow::Schema& wanted) const {
    std::vector<iceberg::Field> fields;
    arrow::FieldVector forms;
    for (const auto& column : wanted.fields()) {
      const std::optional<int> index = FindColumn(all.schema, column->name());
      if (!index) continue;
      fields.push_back(all.fields[*index]);
      forms.push_back(all.schema->field(*index));
    }
    return {std::move(fields), arrow::schema(std::move(forms))};
  }
};

// A StoredKeyColumns says which columns a lookup decodes.
struct StoredKeyColumns {
  static Result<StoredKeyColumns> Of(const StoredColumnSet& table, const KeyFormat& key, const SchemaPtr& order) {
    StoredKeyColumns columns;
    columns.wanted = table.Named(order ? *order : *arrow::schema(arrow::FieldVector()));
    iceberg::Schema of_key;
    for (const std::string& name : key.fields) {
      const std::optional<int> index = FindColumn(table.all.schema, name);
      if (!index) {
        return Fail(ErrorKind::kUnsupported, "the table has no key column '{}'", name)
            .WithHint("If another engine has renamed the column, give it its name back. Otherwise correct `key`.");
      }
      table.Choose(*index, columns.wanted);
      of_key.fields.push_back(table.all.fields[*index]);
    }
    columns.key = LH_TRY(ColumnsOfIcebergSchema(of_key));
    const std::optional<int> load = FindColumn(table.all.schema, changes::kSourceLoad);
    if (order && table.marks_loads && load && table.all.schema->field(*load)->type()->id() == arrow::Type::BOOL) {
      columns.load = table.Choose(*load, columns.wanted);
    }
    if (table.has_lineage) columns.row_id = table.Choose(table.all.schema->num_fields() - 2, columns.wanted);
    return columns;
  }

  iceberg::WantedColumns wanted;
  SchemaPtr key;  // The key's columns have the types that they have in the merge.
  // These are places in `wanted`.
  std::optional<int> load;
  std::optional<int> row_id;
};

class StoredIcebergFile final : public IcebergFileReader {
 public:
  StoredIcebergFile(const StoredColumnSet& columns, const iceberg::ManifestEntry& entry,
                    std::unique_ptr<iceberg::OpenedDataFile> file)
      : columns_(columns), path_(entry.path), file_(std::move(file)) {
    if (const parquet::Reader* reader = file_->stored().AsParquet()) {
      row_groups_ = reader->row_groups();
    } else {
      row_groups_.push_back({.rows = entry.rows, .stored_bytes = entry.size_bytes});
    }
  }

  [[nodiscard]] const std::vector<parquet::RowGroupInfo>& row_groups() const override { return row_groups_; }

  [[nodiscard]] std::optional<parquet::Bounds> BoundsOf(int row_group, const std::string& column) const override {
    const iceberg::WantedColumns wanted = columns_.Named(*arrow::schema({arrow::field(column, arrow::null())}));
    const Result<iceberg::Projection> projection = file_->Project(wanted);
    if (!projection || wanted.fields.empty()) return std::nullopt;
    const ValueRange range = projection->ValuesIn(file_->stored(), row_group, ColumnPath(1, wanted.fields[0].name));
    return StoredBoundsBetween(range.lower, range.upper);
  }

  // Bounds are converted to the table's type, whatever the file has.
  [[nodiscard]] TypePtr TypeOf(const std::string& column) const override {
    const std::optional<int> index = FindColumn(columns_.all.schema, column);
    return index ? columns_.all.schema->field(*index)->type() : nullptr;
  }

  Status Scan(int row_group, const SchemaPtr& wanted, const std::function<Status(const StoredBatch&)>& sink) override {
    return file_->Scan(row_group, columns_.Named(*wanted), [&](const iceberg::NumberedRows& rows) -> Status {
      return sink(LH_TRY(BatchOf(rows, wanted)));
    });
  }

  Status ScanKeys(int row_group, const KeyFormat& key, const SchemaPtr& order,
                  const std::function<Status(const StoredKeys&)>& sink) override {
    const StoredKeyColumns columns = LH_TRY(StoredKeyColumns::Of(columns_, key, order));
    return file_->Scan(row_group, columns.wanted, [&](const iceberg::NumberedRows& rows) -> Status {
      StoredKeys stored;
      stored.batch = LH_TRY(BatchOf(rows, order ? order : columns.key));
      if (!key.fields.empty()) {
        const BatchPtr values = LH_TRY(Conform(rows.batch, columns.key).In(path_));
        const ArrayPtr keys = LH_TRY(RecordKeys(key, values->columns(), {.escapes = true}));
        stored.keys = LH_TRY(WithTextsForKeylessRows(keys, path_, rows.first_row));
      }
      if (columns.row_id) stored.row_ids = rows.batch->column(*columns.row_id);
      std::shared_ptr<arrow::BooleanArray> marks;
      if (columns.load) marks = std::static_pointer_cast<arrow::BooleanArray>(rows.batch->column(*columns.load));
      stored.is_from_load = [&marks](std::uint32_t row) { return marks && marks->IsValid(row) && marks->Value(row); };
      return sink(stored);
    });
  }

  parquet::Reader* ForCopying(const iceberg::DataFileFormat& format) override {
    const Result<iceberg::WantedColumns> named =
        iceberg::WantedColumns::Of(format.WithEscapedNames(columns_.all.fields));
    if (!named) return nullptr;
    const iceberg::RowFile& stored = file_->stored();
    const Result<iceberg::Projection> projection = file_->Project(*named);
    return projection && projection->AgreesWithNames(*stored.schema()) ? stored.AsParquet() : nullptr;
  }

  Result<std::vector<std::uint32_t>> DeletedRows(int row_group) override { return file_->DeletedRows(row_group); }

 private:
  [[nodiscard]] Result<StoredBatch> BatchOf(const iceberg::NumberedRows& rows, const SchemaPtr& wanted) const {
    if (rows.first_row + rows.batch->num_rows() > std::numeric_limits<std::uint32_t>::max()) {
      return Fail(ErrorKind::kUnsupported, "{}: it has more than 4 billion rows", path_)
          .WithHint("Compact the table with `lakehand maintain`.");
    }
    BatchPtr conformed = LH_TRY(Conform(rows.batch, wanted).In(path_));
    return StoredBatch{std::move(conformed), static_cast<std::uint32_t>(rows.first_row), rows.deleted};
  }

  const StoredColumnSet& columns_;
  std::string path_;
  std::unique_ptr<iceberg::OpenedDataFile> file_;
  std::vector<parquet::RowGroupInfo> row_groups_;
};

class StoredIcebergFiles final : public IcebergFiles {
 public:
  StoredIcebergFiles(std::unique_ptr<iceberg::RowReader> reader, StoredColumnSet columns, maintain::DeleteLists deletes)
      : reader_(std::move(reader)), columns_(std::move(columns)), deletes_(std::move(deletes)) {}

  [[nodiscard]] Result<iceberg::ScanTask> TaskOf(const StoredFile& file) const override {
    const maintain::SentDataFile sent = LH_TRY(FromJson<maintain::SentDataFile>(file.entry));
    return maintain::ReceivedDataFile(sent, deletes_);
  }

  Result<std::unique_ptr<IcebergFileReader>> Open(const StoredFile& file) override {
    const iceberg::ScanTask task = LH_TRY(TaskOf(file));
    auto opened = LH_TRY(reader_->Open(task));
    return std::make_unique<StoredIcebergFile>(columns_, *task.file, std::move(opened));
  }

  Result<iceberg::PositionSet> DeletedPositions(const StoredFile& file) override {
    const iceberg::ScanTask task = LH_TRY(TaskOf(file));
    return reader_->DeletedPositions(task);
  }

 private:
  std::unique_ptr<iceberg::RowReader> reader_;
  StoredColumnSet columns_;
  maintain::DeleteLists deletes_;
};

}  // namespace

Result<LiveFiles> ListIcebergFiles(const Context& context, const iceberg::TableMetadata& table,
                                   const iceberg::Snapshot* snapshot, const iceberg::Schema& schema,
                                   const Filter& filter) {
  const iceberg::Field* key = BoundedKeyColumn(context.pipeline, schema);
  std::vector<iceberg::ScanTask> tasks;
  if (snapshot != nullptr) {
    const std::optional<std::int64_t> measured = key == nullptr ? std::nullopt : std::optional(key->id);
    tasks = LH_TRY(iceberg::PlanScan(context.env(), context.store, table, *snapshot, schema, filter, measured));
  }
  LiveFiles listed;
  listed.key_identity = IdentityOfKeyFields(context.pipeline, table, schema);
  maintain::DataFileSender sender(table);
  for (const iceberg::ScanTask& task : tasks) {
    const iceberg::ManifestEntry& entry = *task.file;
    LiveFile& live = listed.files.emplace_back();
    live.file.path = entry.path;
    live.file.size_bytes = entry.size_bytes;
    live.file.entry = sender.Send(task);
    live.sequence_number = entry.sequence_number;
    live.partition = NameOfPartition(entry.spec_id, entry.partition);
    if (key == nullptr || !entry.metrics.at(0).lower || !entry.metrics[0].upper) continue;
    live.key_bounds = StoredBoundsBetween(iceberg::DecodeBound(*entry.metrics[0].lower, key->type),
                                          iceberg::DecodeBound(*entry.metrics[0].upper, key->type));
  }
  IcebergReading reading;
  reading.files = sender.plan();
  reading.schema = iceberg::SchemaJson(schema);
  reading.marks_loads = context.pipeline.source.format == changes::Format::kDms;
  listed.reading.format = TableFormat::kIceberg;
  listed.reading.settings = reading;
  return listed;
}

Result<std::shared_ptr<IcebergFiles>> IcebergFiles::Create(const Env& env, ObjectStore& store,
                                                           const ReadingSpec& spec) {
  IcebergReading reading = LH_TRY(FromJson<IcebergReading>(spec.settings));
  const iceberg::TableMetadata table = LH_TRY(iceberg::TableMetadata::FromTree(std::move(reading.files.table)));
  iceberg::Schema schema = LH_TRY(iceberg::ParseSchema(reading.schema));
  auto reader = LH_TRY(iceberg::RowReader::Create(env, store, table, schema, {}));
  StoredColumnSet columns{.has_lineage = table.format_version() >= 3, .marks_loads = reading.marks_loads};
  if (columns.has_lineage) {
    for (iceberg::Field& field : iceberg::RowLineageFields()) schema.fields.push_back(std::move(field));
  }
  columns.all = LH_TRY(iceberg::WantedColumns::Of(std::move(schema.fields)));
  // iceberg::KindOfDeletes looks at the bounds of the paths, for which `referenced_data_file` stands in.
  for (std::vector<maintain::SentEntry>& list : reading.files.delete_lists) {
    for (maintain::SentEntry& sent : list) sent.entry.metrics.resize(1);
  }
  return std::make_shared<StoredIcebergFiles>(std::move(reader), std::move(columns),
                                              maintain::ReceivedDeleteLists(std::move(reading.files.delete_lists)));
}

Result<FileOpener> MakeIcebergFileOpener(const Env& env, ObjectStore& store, const ReadingSpec& spec) {
  const std::shared_ptr<IcebergFiles> files = LH_TRY(IcebergFiles::Create(env, store, spec));
  return FileOpener([files](const StoredFile& file) -> Result<std::unique_ptr<StoredFileReader>> {
    std::unique_ptr<StoredFileReader> reader = LH_TRY(files->Open(file));
    return reader;
  });
}

}  // namespace lakehand::cdc
