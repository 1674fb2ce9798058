#include "orc/writer.h"

#include <arrow/adapters/orc/adapter.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>

#include "rows/arrow_result.h"

namespace lakehand::orc {

Result<std::string> WriteAll(const SchemaPtr& schema, const std::function<Status(const BatchSink&)>& fill) {
  const auto bytes = LH_TRY(arrow::io::BufferOutputStream::Create());
  arrow::adapters::orc::WriteOptions options;
  options.compression = arrow::Compression::GZIP;
  options.dictionary_key_size_threshold = 1;
  const auto writer = LH_TRY(arrow::adapters::orc::ORCFileWriter::Open(bytes.get(), options));
  LH_TRY(writer->Write(*LH_TRY(arrow::RecordBatch::MakeEmpty(schema))));
  LH_TRY(fill([&](const BatchPtr& batch) { return AsResult(writer->Write(*batch)); }));
  LH_TRY(writer->Close());
  return LH_TRY(bytes->Finish())->ToString();
}

}  // namespace lakehand::orc
