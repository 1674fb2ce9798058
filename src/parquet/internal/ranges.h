#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "storage/object_store.h"

namespace lakehand::pq {

using BufferPtr = std::shared_ptr<arrow::Buffer>;

struct ByteRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return end - begin; }
};

// A file in a store, whose last bytes are kept once read: they hold the footer, or all of a small file.
struct StoredFile {
  ObjectStore* store = nullptr;
  std::string path;
  std::int64_t size_bytes = 0;
  BufferPtr tail;

  // One request at most.
  [[nodiscard]] Result<BufferPtr> Read(ByteRange range) const;
};

// Serves many small reads of ranges known beforehand with a few large requests, in bounded memory.
class PlannedReads {
 public:
  enum class Order : std::uint8_t {
    kSideBySide,  // each range is read from its start to its end, all at the same time
    kInTurn,      // one range after another
  };

  PlannedReads(const StoredFile& file, std::vector<ByteRange> ranges, Order order);

  // The bytes at the start of `range`: at least one, and all that the current request brought.
  Result<BufferPtr> ReadSome(ByteRange range);
  Status ReadInto(ByteRange range, std::uint8_t* out);
  [[nodiscard]] std::int64_t file_bytes() const { return file_.size_bytes; }

 private:
  // Neighbouring ranges that are fetched together, and the part of them that is in memory.
  struct Span {
    ByteRange whole;
    ByteRange held;
    BufferPtr bytes;
  };

  const StoredFile& file_;
  Order order_;
  std::int64_t request_bytes_;
  std::vector<Span> spans_;
  Span* latest_ = nullptr;
};

// `reads` outlives the result.
std::shared_ptr<arrow::io::RandomAccessFile> AsArrowFile(PlannedReads& reads);

}  // namespace lakehand::pq
