#include "faults/captured_shop.h"

#include "base/text.h"
#include "captured_testing.h"
#include "jobs/cdc/expire_captured.h"
#include "jobs/inspect/hudi_facts.h"
#include "jobs/inspect/hudi_rows.h"
#include "jobs/inspect/iceberg_rows.h"
#include "jobs/inspect/text_output.h"

namespace lakehand::faults {
namespace {

// The log has a transaction on each line. Using it is no request, but acknowledging is one.
const std::string kShopLog = "s3://database/log";
const std::string kShopAcknowledged = "s3://lake/acknowledged";
const std::vector<std::string> kShopTables{"a", "b"};

changes::Source ShopSettings() {
  return {.format = changes::Format::kPostgres,
          .key = {"id"},
          .event_time = std::string(changes::kSourceTime),
          .order_by = {std::string(changes::kSourcePosition)},
          .is_captured = true};
}

// Each of `rows` has a character for each column.
BatchPtr ShopRows(const std::vector<std::string>& columns, const std::vector<std::string>& rows) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const std::string& column : columns) {
    arrow::StringBuilder values;
    for (const std::string& row : rows) LH_CHECK(values.Append(row.substr(fields.size(), 1)).ok());
    fields.push_back(arrow::field(column, arrow::utf8()));
    arrays.push_back(values.Finish().ValueOrDie());
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), std::ssize(rows), arrays);
}

// Its position is the number of transactions that are captured.
class ShopStream final : public capture::Stream {
 public:
  ShopStream(Process& process, std::string value_column) : process_(process), columns_{"id", std::move(value_column)} {}

  [[nodiscard]] std::string_view kind() const override { return "shop"; }

  Result<std::vector<std::string>> Capture(capture::Recorder& recorder,
                                           const capture::CaptureOptions& options) override {
    const std::string text = process_.lake().files.Get(kShopLog).value_or("");
    const std::vector<std::string_view> log = Split(Trim(text), '\n');
    const std::int64_t captured = ParseInt(recorder.next().position).value_or(std::ssize(log));
    if (ParseInt(process_.lake().files.Get(kShopAcknowledged).value_or("0")) > captured) {
      return Fail(ErrorKind::kConflict, "the database has let go of changes that the checkpoint lacks");
    }
    std::vector<std::string> to_load;
    for (const std::string& name : kShopTables) {
      capture::CapturedTable& table = recorder.next().FindOrAdd({.table = name});
      if (table.loaded_at_us == 0 || std::ranges::contains(options.reload, name)) table.needs_load = "it is due";
      if (!table.needs_load.empty()) to_load.push_back(name);
    }
    recorder.next().position = std::to_string(captured);
    for (std::int64_t number = captured; number < std::ssize(log); ++number) {
      LH_TRY(Record(recorder, log[number], number));
      recorder.next().position = std::to_string(number + 1);
      LH_TRY(recorder.Commit());
      LH_TRY(process_.store()->Put(kShopAcknowledged, recorder.next().position));
    }
    LH_TRY(recorder.Discard(to_load));
    for (const std::string& name : to_load) LH_TRY(Load(recorder, name, log));
    return to_load;
  }

  Result<std::vector<std::string>> Release(capture::Recorder& /*recorder*/, bool /*dry_run*/) override {
    return std::vector<std::string>();
  }
  Result<capture::Backlog> Measure(const capture::Checkpoint& /*checkpoint*/) override { return capture::Backlog(); }
  Result<std::vector<capture::ListedTable>> ListTables() override { return std::vector<capture::ListedTable>(); }
  std::vector<capture::Diagnosis> Diagnose(const capture::Checkpoint& /*checkpoint*/) override { return {}; }

 private:
  [[nodiscard]] std::int64_t NowUs() const { return process_.lake().now.time_since_epoch().count(); }

  Status Add(capture::Recorder& recorder, std::string_view table, const BatchPtr& rows, std::string_view ops,
             std::int64_t position) const {
    const capture::TableRules rules{std::string(table), ShopSettings()};
    return recorder.Add(std::make_shared<const capture::TableRules>(rules),
                        MakeCapturedRows(rows, ops, position, NowUs()));
  }

  // A delete has only its key, so an insert after one starts another file.
  Status Record(capture::Recorder& recorder, std::string_view transaction, std::int64_t number) const {
    std::int64_t position = (100 * number) + 50;
    for (const std::string_view word : Split(transaction, ' ')) {
      const std::vector<std::string> columns(columns_.begin(), columns_.begin() + (std::ssize(word) - 2));
      const BatchPtr row = ShopRows(columns, {std::string(word.substr(2))});
      LH_TRY(Add(recorder, word.substr(0, 1), row, word.substr(1, 1), position++));
    }
    return {};
  }

  Status Load(capture::Recorder& recorder, const std::string& table, const std::vector<std::string_view>& log) const {
    std::vector<std::string> rows;
    for (const std::string_view transaction : log) {
      for (const std::string_view word : Split(transaction, ' ')) {
        if (!word.starts_with(table)) continue;
        std::erase_if(rows, [&](const std::string& row) { return word[1] == 'T' || row[0] == word[2]; });
        if (word.size() == 4) rows.emplace_back(word.substr(2));
      }
    }
    LH_TRY(Add(recorder, table, ShopRows(columns_, rows), std::string(rows.size(), 'I'), 100 * std::ssize(log)));
    return recorder.Commit([&](capture::Checkpoint& next) {
      next.Find(table)->needs_load.clear();
      next.Find(table)->loaded_at_us = NowUs();
    });
  }

  Process& process_;
  std::vector<std::string> columns_;
};

// The table's own columns come before _source_time and _source_position.
Result<std::string> DescribeShopRows(const Env& env, inspect::RowSource& source) {
  std::string text;
  const auto output = inspect::MakeCsvOutput(env, inspect::Formulas::kKeep, [&](std::string_view more) {
    text += more;
    return Status();
  });
  LH_TRY(inspect::Cat(env, source, *output));
  const std::vector<std::string_view> lines = Split(Trim(text), '\n');
  std::vector<std::string_view> columns = Split(lines.at(0), ',');
  std::erase_if(columns, [](std::string_view name) { return name.starts_with('_'); });
  std::multiset<std::string> rows;
  for (const std::string_view line : lines | std::views::drop(1)) {
    std::vector<std::string_view> cells = Split(line, ',');
    cells.resize(columns.size());
    rows.insert(fmt::format(" {}", fmt::join(cells, "")));
  }
  return fmt::format("{}{}", fmt::join(columns, ","), fmt::join(rows, ""));
}

Result<std::string> DescribeShopFiles(ObjectStore& store, const capture::Checkpoint& checkpoint,
                                      const std::string& name) {
  const capture::CapturedTable* table = checkpoint.Find(name);
  if (table == nullptr || !table->needs_load.empty()) return "?";
  std::vector<std::string> words;
  const auto describe = [&](const changes::Changes& batch) {
    for (std::int64_t row = 0; row < batch.rows->num_rows(); ++row) {
      const bool is_delete = batch.is_delete && static_cast<const arrow::BooleanArray&>(*batch.is_delete).Value(row);
      std::string& word = words.emplace_back(is_delete ? "-" : "");
      for (const ArrayPtr& column : batch.rows->columns())
        word += static_cast<const arrow::StringArray&>(*column).GetView(row);
    }
    return Status();
  };
  const std::string folder = capture::FolderOf(kShopFiles, name);
  std::vector<ObjectInfo> files = LH_TRY(store.List(folder, Depth::kAllFiles));
  std::erase_if(files, [&](const ObjectInfo& file) { return !checkpoint.Counts(*table, file.path); });
  if (std::ssize(files) != table->files) return fmt::format("{} of {} files", files.size(), table->files);
  for (ObjectInfo& file : files) {
    file.path = JoinPath(folder, file.path);
    LH_TRY(changes::ReadChanges(store, file, {}, ShopSettings(), nullptr, describe));
  }
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace

Command Transacting(const std::string& transaction) {
  return [line = transaction + "\n"](Process& process) {
    const std::string log = process.lake().files.Get(kShopLog).value_or("");
    return ("\n" + log).contains("\n" + line) ? Status() : process.lake().files.Put(kShopLog, log + line);
  };
}

Status CapturedShop::Capture(const capture::CaptureOptions& options) const {
  ShopStream stream(process_, value_column);
  capture::Recorder recorder(process_.env(), *process_.store(), kShopFiles, "shop");
  return Done(capture::RunCapture(process_.env(), stream, recorder, options));
}

Result<cdc::Pipeline> CapturedShop::PipelineOf(const std::string& table) const {
  capture::Checkpoint checkpoint = LH_TRY(capture::ReadCheckpoint(*process_.store(), kShopFiles));
  cdc::Pipeline pipeline;
  pipeline.name = "shop/" + table;
  pipeline.format = format_;
  pipeline.source_location = capture::FolderOf(kShopFiles, table);
  pipeline.source = ShopSettings();
  pipeline.on_truncate = cdc::OnTruncate::kApply;
  pipeline.bronze = {.location = "s3://lake/shop_" + table, .by_event_day = false, .keep_versions = 1};
  pipeline.captured = cdc::Captured{std::make_shared<const capture::Checkpoint>(std::move(checkpoint)), table};
  if (format_ == cdc::TableFormat::kIceberg) {
    pipeline.source.exact_types = true;
    pipeline.iceberg_options.partition.emplace();
    pipeline.bronze.table = process_.table("glue:cdc.shop_" + table);
  }
  if (adjust) adjust(pipeline);
  return pipeline;
}

cdc::Context CapturedShop::ContextOf(const cdc::Pipeline& pipeline) const {
  return {process_.job(), *process_.store(), pipeline};
}

Result<cdc::IngestResult> CapturedShop::Ingest(const std::string& table, const cdc::IngestOptions& options) const {
  const cdc::Pipeline pipeline = LH_TRY(PipelineOf(table));
  return cdc::Ingest(ContextOf(pipeline), options);
}

Result<std::int64_t> CapturedShop::Expire() const {
  capture::Recorder recorder(process_.env(), *process_.store(), kShopFiles, "shop");
  LH_TRY(recorder.Begin());
  std::int64_t files = 0;
  for (const std::string& table : kShopTables) {
    const cdc::Pipeline pipeline = LH_TRY(PipelineOf(table));
    const cdc::ExpiredFiles expired = LH_TRY(cdc::ExpireCaptured(ContextOf(pipeline)));
    recorder.next().Find(table)->kept_from = expired.kept_from;
    files += expired.files;
  }
  LH_TRY(recorder.Commit());
  return files;
}

Result<std::string> CapturedShop::ReadBronze(const std::string& table) const {
  const cdc::Pipeline pipeline = LH_TRY(PipelineOf(table));
  std::unique_ptr<inspect::RowSource> source;
  if (pipeline.bronze.table) {
    const auto loaded = catalog::LoadTable(*pipeline.bronze.table);
    if (loaded.Is(ErrorKind::kNotFound)) return "none";
    if (!loaded) return loaded.error();
    const inspect::IcebergRowsRequest request{.table = loaded->file};
    source = LH_TRY(inspect::OpenIcebergRows(process_.env(), process_.store(), request));
  } else if (LH_TRY(inspect::IsHudiTable(*process_.store(), pipeline.bronze.location))) {
    const inspect::HudiRowsRequest request{.location = pipeline.bronze.location};
    source = LH_TRY(inspect::OpenHudiRows(process_.env(), *process_.store(), request));
  }
  if (!source) return "none";
  return DescribeShopRows(process_.env(), *source);
}

Result<std::string> CapturedShop::ReadCaptured() const {
  const capture::Checkpoint checkpoint = LH_TRY(capture::ReadCheckpoint(*process_.store(), kShopFiles));
  const std::string a = LH_TRY(DescribeShopFiles(*process_.store(), checkpoint, "a"));
  return a + "|" + LH_TRY(DescribeShopFiles(*process_.store(), checkpoint, "b"));
}

}  // namespace lakehand::faults
