#include "jobs/cdc/target/hudi/rounds/stored_files.h"

#include <utility>

#include <arrow/api.h>

#include "changes/source.h"
#include "hudi/base_file_writer.h"
#include "hudi/schema.h"
#include "rows/arrow_result.h"
#include "storage/path.h"

namespace lakehand::cdc {
namespace {

// Replaces the column of sequence numbers at `index` with changes::kSourceLoad.
Result<BatchPtr> WithLoadColumn(const BatchPtr& rows, int index, const SchemaPtr& wanted) {
  arrow::ArrayVector columns = rows->columns();
  arrow::BooleanBuilder marks;
  LH_TRY(marks.Reserve(rows->num_rows()));
  for (const auto sequence : static_cast<const arrow::StringArray&>(*columns[index])) {
    if (sequence && sequence->contains(hudi::kLoadMark)) {
      marks.UnsafeAppend(true);
    } else {
      marks.UnsafeAppendNull();
    }
  }
  columns[index] = LH_TRY(marks.Finish());
  return arrow::RecordBatch::Make(wanted, rows->num_rows(), std::move(columns));
}

class BaseFileReader final : public StoredFileReader {
 public:
  BaseFileReader(std::unique_ptr<parquet::Reader> file, bool checks_keys)
      : file_(std::move(file)), checks_keys_(checks_keys) {}

  [[nodiscard]] const std::vector<parquet::RowGroupInfo>& row_groups() const override { return file_->row_groups(); }

  [[nodiscard]] std::optional<parquet::Bounds> BoundsOf(int row_group, const std::string& column) const override {
    return file_->BoundsOf(row_group, column);
  }

  [[nodiscard]] TypePtr TypeOf(const std::string& column) const override {
    const auto index = FindColumn(file_->schema(), column);
    return index ? file_->schema()->field(*index)->type() : nullptr;
  }

  Status Scan(int row_group, const SchemaPtr& wanted, const std::function<Status(const StoredBatch&)>& sink) override {
    auto next_row = static_cast<std::uint32_t>(row_groups()[row_group].first_row);
    const std::optional<int> load = FindLoadColumn(wanted);
    SchemaPtr stored = wanted;
    if (load) stored = LH_TRY(wanted->SetField(*load, arrow::field(hudi::kSequenceColumn, arrow::utf8())));
    return file_->Scan(row_group, stored, [&](const BatchPtr& rows) -> Status {
      StoredBatch batch{.rows = rows, .first_row = next_row};
      if (load) batch.rows = LH_TRY(WithLoadColumn(rows, *load, wanted));
      next_row += rows->num_rows();
      return sink(batch);
    });
  }

  Status ScanKeys(int row_group, const KeyFormat& key, const SchemaPtr& order,
                  const std::function<Status(const StoredKeys&)>& sink) override {
    arrow::FieldVector wanted;
    if (order) {
      wanted.push_back(arrow::field(hudi::kSequenceColumn, arrow::utf8()));
      wanted.insert(wanted.end(), order->fields().begin(), order->fields().end());
    }
    const std::shared_ptr<arrow::Field> integer = IntegerKeyIn(row_group, key, order);
    if (!key.fields.empty()) wanted.push_back(integer ? integer : arrow::field(hudi::kRecordKeyColumn, arrow::utf8()));
    return Scan(row_group, arrow::schema(std::move(wanted)), [&](const StoredBatch& batch) -> Status {
      StoredKeys stored{.batch = batch};
      if (!key.fields.empty()) stored.keys = batch.rows->column(batch.rows->num_columns() - 1);
      if (integer) stored.keys = LH_TRY(RecordKeys(key, {stored.keys}));
      if (stored.keys && stored.keys->null_count() > 0)
        return Fail(ErrorKind::kCorrupt, "a stored row has no {}", hudi::kRecordKeyColumn);
      if (!order) return sink(stored);
      const auto sequence = std::static_pointer_cast<arrow::StringArray>(batch.rows->column(0));
      stored.is_from_load = [&](std::uint32_t row) { return sequence->GetView(row).contains(hudi::kLoadMark); };
      return sink(stored);
    });
  }

 private:
  // To spell an integer takes half the time of decoding its record key. Returns null unless the key is one such column,
  // which has a value in every row and is not read for the order.
  [[nodiscard]] std::shared_ptr<arrow::Field> IntegerKeyIn(int row_group, const KeyFormat& key,
                                                           const SchemaPtr& order) const {
    if (checks_keys_ || key.fields.size() != 1 || key.labelled) return nullptr;
    if (order && FindColumn(order, key.fields.front())) return nullptr;
    const std::optional<int> index = FindColumn(file_->schema(), key.fields.front());
    if (!index || file_->ValuesIn(row_group, std::array{*index}).may_have_nulls) return nullptr;
    const auto& field = file_->schema()->field(*index);
    const arrow::Type::type type = field->type()->id();
    return type == arrow::Type::INT32 || type == arrow::Type::INT64 ? field : nullptr;
  }

  // A table of another format, into which these rows are converted, has a column for the mark of a full load.
  [[nodiscard]] std::optional<int> FindLoadColumn(const SchemaPtr& wanted) const {
    const std::optional<int> index = FindColumn(wanted, changes::kSourceLoad);
    if (!index || wanted->field(*index)->type()->id() != arrow::Type::BOOL) return std::nullopt;
    return FindColumn(file_->schema(), changes::kSourceLoad) ? std::nullopt : index;
  }

  std::unique_ptr<parquet::Reader> file_;
  bool checks_keys_;
};

}  // namespace

LiveFiles HudiLiveFiles(const std::string& location, const std::vector<hudi::BaseFile>& files) {
  LiveFiles live;
  live.reading.format = TableFormat::kHudi;
  for (const hudi::BaseFile& file : files) {
    live.files.push_back({.file = {.path = JoinPath(location, file.path()), .size_bytes = file.size_bytes},
                          .partition = file.partition});
  }
  return live;
}

FileOpener MakeHudiFileOpener(ObjectStore& store, const ReadingSpec& spec) {
  return [&store, checks_keys = spec.checks_keys](const StoredFile& file) -> Result<std::unique_ptr<StoredFileReader>> {
    auto reader = LH_TRY(parquet::Reader::Open(store, file.path, file.size_bytes));
    return std::make_unique<BaseFileReader>(std::move(reader), checks_keys);
  };
}

}  // namespace lakehand::cdc
