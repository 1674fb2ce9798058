#include "jobs/inspect/parquet_output.h"

#include "parquet/writer.h"
#include "storage/forwarding_store.h"

namespace lakehand::inspect {
namespace {

// A StreamStore lets the Parquet writer write to a stream.
class StreamStore final : public ForwardingStore {
 public:
  explicit StreamStore(const WriteBytes& write) : write_(write) {}
  Result<std::unique_ptr<ObjectWriter>> Create(const std::string& /*path*/) override {
    return std::make_unique<Stream>(write_);
  }

 protected:
  Result<ObjectStore*> Target(const std::string& path) override {
    return Fail(ErrorKind::kUnsupported, "{} can only be written", path);
  }

 private:
  struct Stream final : ObjectWriter {
    explicit Stream(const WriteBytes& sink) : write(sink) {}
    Status Append(std::string_view bytes) override { return write(bytes); }
    Status Finish() override { return {}; }

    const WriteBytes& write;
  };

  const WriteBytes& write_;
};

class ParquetOutput final : public RowOutput {
 public:
  ParquetOutput(std::int64_t row_group_bytes, DecimalForm decimals, WriteBytes write)
      : row_group_bytes_(row_group_bytes), decimals_(decimals), write_(std::move(write)), stream_(write_) {}

  Status Begin(const SchemaPtr& schema) override {
    const parquet::WriterOptions options{.delta_encodings = false,
                                         .integer_decimals = decimals_ == DecimalForm::kIceberg,
                                         .row_group_bytes = row_group_bytes_};
    writer_ = LH_TRY(parquet::Writer::Create(stream_, "the output", schema, options));
    return {};
  }

  [[nodiscard]] std::int64_t chunk_bytes() const override { return row_group_bytes_; }

  Result<FormattedRows> Format(const std::vector<BatchPtr>& batches) override {
    std::int64_t bytes = 0;
    for (const BatchPtr& batch : batches) bytes += SizeInMemory(batch);
    // The writer joins the rows of small files, which would otherwise make as many small row groups.
    if (bytes < row_group_bytes_ / 8) return FormattedRows{bytes, [this, batches] { return Append(batches); }};
    const parquet::EncodedRowGroup group = LH_TRY(writer_->Encode(batches));
    return FormattedRows{group.size_bytes, [this, group] { return writer_->AppendEncoded(group); }};
  }

  Status End() override {
    LH_TRY(writer_->Finish());
    return {};
  }

 private:
  Status Append(const std::vector<BatchPtr>& batches) {
    for (const BatchPtr& batch : batches) LH_TRY(writer_->Append(batch));
    return {};
  }

  std::int64_t row_group_bytes_;
  DecimalForm decimals_;
  WriteBytes write_;
  StreamStore stream_;
  std::unique_ptr<parquet::Writer> writer_;
};

}  // namespace

std::unique_ptr<RowOutput> MakeParquetOutput(const Env& env, DecimalForm decimals, WriteBytes write) {
  constexpr std::int64_t kMostRowGroupBytes = 32 << 20;
  // A worker holds a row group twice, decoded and encoded, beside what it is reading.
  const std::int64_t affordable_bytes = env.limits.memory_bytes / CatWorkers(env) / 4;
  return std::make_unique<ParquetOutput>(std::min(kMostRowGroupBytes, affordable_bytes), decimals, std::move(write));
}

}  // namespace lakehand::inspect
