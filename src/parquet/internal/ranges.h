#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "storage/object_store.h"

namespace lakehand::parquet {

using BufferPtr = std::shared_ptr<arrow::Buffer>;

struct ByteRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return end - begin; }
};

// An InputFile is a file in a store. Its last bytes are kept in `tail` once read: they hold the footer, or all of a
// small file.
struct InputFile {
  ObjectStore* store = nullptr;
  std::string path;
  std::int64_t size_bytes = 0;
  BufferPtr tail;

  // Returns the bytes in `range`, making at most one request. Fails with kCorrupt if the range is outside the file.
  [[nodiscard]] Result<BufferPtr> Read(ByteRange range) const;
};

// A PlannedReads serves many small reads of ranges known beforehand with a few large requests, in bounded memory.
class PlannedReads {
 public:
  enum class AccessPattern : std::uint8_t {
    kInterleaved,  // All ranges are read at the same time, each from its start to its end.
    kSequential,   // The ranges are read one after another.
  };

  // `pattern` says how the caller will read `ranges`. `file` must outlive this object.
  PlannedReads(const InputFile& file, std::vector<ByteRange> ranges, AccessPattern pattern);

  // Returns at least one byte from the start of `range`, which must not be empty. It makes at most one request, so it
  // may return less than the whole range.
  Result<BufferPtr> ReadSome(ByteRange range);
  Status ReadInto(ByteRange range, std::uint8_t* out);
  [[nodiscard]] std::int64_t file_bytes() const { return file_.size_bytes; }

 private:
  // A Span covers neighbouring ranges that are fetched together. `held` is the part of them that is in memory.
  struct Span {
    ByteRange whole;
    ByteRange held;
    BufferPtr bytes;
  };

  const InputFile& file_;
  AccessPattern pattern_;
  std::int64_t request_bytes_;
  std::vector<Span> spans_;
  Span* latest_ = nullptr;
};

// Returns an Arrow file that reads through `reads`, which must outlive it.
std::shared_ptr<arrow::io::RandomAccessFile> AsArrowFile(PlannedReads& reads);
// Returns a stream of `range`, whose buffers point into those of `reads`. That must outlive it.
std::shared_ptr<arrow::io::InputStream> AsArrowStream(PlannedReads& reads, ByteRange range);

}  // namespace lakehand::parquet
