#include "parquet/internal/ranges.h"

#include <algorithm>

#include "parquet/internal/decoding_memory.h"
#include "rows/arrow_result.h"

namespace lakehand::parquet {
namespace {

constexpr std::int64_t kSideBySideBytes = 16 << 20;  // This budget is shared among the ranges.
constexpr std::int64_t kInTurnBytes = 4 << 20;
constexpr std::int64_t kLeastRequestBytes = 64 << 10;
constexpr std::int64_t kCheapGapBytes = 64 << 10;  // Reading through such a gap costs less than another request.

// Returns the largest request size at which one request for each range, all held at once, fits the budget.
std::int64_t RequestBytesWithinBudget(std::vector<ByteRange> ranges) {
  std::ranges::sort(ranges, {}, &ByteRange::size);
  std::int64_t budget = kSideBySideBytes;
  std::int64_t waiting = std::ssize(ranges);
  for (const ByteRange& range : ranges) {
    if (range.size() > budget / waiting) return std::max(budget / waiting, kLeastRequestBytes);
    budget -= range.size();
    --waiting;
  }
  return kSideBySideBytes;
}

class ArrowFile final : public arrow::io::RandomAccessFile {
 public:
  explicit ArrowFile(PlannedReads& reads) : reads_(reads) {}

  using RandomAccessFile::ReadAt;
  arrow::Result<std::int64_t> ReadAt(std::int64_t position, std::int64_t bytes, void* out) override {
    const ByteRange range{position, std::max(position, std::min(position + bytes, reads_.file_bytes()))};
    const Status read = reads_.ReadInto(range, static_cast<std::uint8_t*>(out));
    if (!read) return ToArrow(read.error());
    return range.size();
  }

  arrow::Result<std::int64_t> Read(std::int64_t bytes, void* out) override {
    ARROW_ASSIGN_OR_RAISE(bytes, ReadAt(position_, bytes, out));
    position_ += bytes;
    return bytes;
  }

  arrow::Result<BufferPtr> Read(std::int64_t bytes) override {
    ARROW_ASSIGN_OR_RAISE(const BufferPtr buffer, arrow::AllocateBuffer(bytes));
    ARROW_ASSIGN_OR_RAISE(bytes, Read(bytes, buffer->mutable_data()));
    return arrow::SliceBuffer(buffer, 0, bytes);
  }

  arrow::Status Seek(std::int64_t position) override {
    position_ = position;
    return {};
  }

  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Result<std::int64_t> GetSize() override { return reads_.file_bytes(); }
  arrow::Status Close() override { return {}; }
  [[nodiscard]] bool closed() const override { return false; }

 private:
  PlannedReads& reads_;
  std::int64_t position_ = 0;
};

class ArrowStream final : public arrow::io::InputStream {
 public:
  ArrowStream(PlannedReads& reads, ByteRange range) : reads_(reads), range_(range) {}

  arrow::Result<std::string_view> Peek(std::int64_t bytes) override {
    bytes = std::min(bytes, range_.size());
    if (held_->size() - used_bytes_ < bytes) {
      if (const Status filled = Fill(bytes); !filled) return ToArrow(filled.error());
    }
    return std::string_view(*held_).substr(used_bytes_, bytes);
  }

  arrow::Result<BufferPtr> Read(std::int64_t bytes) override {
    ARROW_ASSIGN_OR_RAISE(const std::string_view next, Peek(bytes));
    range_.begin += std::ssize(next);
    return arrow::SliceBuffer(held_, std::exchange(used_bytes_, used_bytes_ + std::ssize(next)), std::ssize(next));
  }

  arrow::Result<std::int64_t> Read(std::int64_t bytes, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const BufferPtr next, Read(bytes));
    std::copy_n(next->data(), next->size(), static_cast<std::uint8_t*>(out));
    return next->size();
  }

  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return range_.begin; }
  arrow::Status Close() override { return {}; }
  [[nodiscard]] bool closed() const override { return false; }

 private:
  // Only bytes that span two requests are copied.
  Status Fill(std::int64_t bytes) {
    if (range_.begin >= request_end_) {
      held_ = LH_TRY(reads_.ReadSome(range_));
      used_bytes_ = 0;
      request_end_ = range_.begin + held_->size();
      if (held_->size() >= bytes) return {};
    }
    const std::string_view left = std::string_view(*held_).substr(used_bytes_);
    const BufferPtr joined = LH_TRY(arrow::AllocateBuffer(bytes, DecodingPool()));
    const ByteRange missing{range_.begin + std::ssize(left), range_.begin + bytes};
    std::uint8_t* rest = std::ranges::copy(left, joined->mutable_data()).out;
    held_ = joined;
    used_bytes_ = 0;
    return reads_.ReadInto(missing, rest);
  }

  PlannedReads& reads_;
  ByteRange range_;  // These bytes are still to be read. They begin at `used_bytes_` in `held_`.
  BufferPtr held_ = arrow::Buffer::FromString("");
  std::int64_t used_bytes_ = 0;
  std::int64_t request_end_ = 0;
};

}  // namespace

Result<BufferPtr> InputFile::Read(ByteRange range) const {
  if (range.begin < 0 || range.end < range.begin || range.end > size_bytes) {
    return Fail(ErrorKind::kCorrupt, "the footer names bytes outside the file");
  }
  const std::int64_t tail_begin = size_bytes - (tail ? tail->size() : 0);
  if (tail && range.begin >= tail_begin) return arrow::SliceBuffer(tail, range.begin - tail_begin, range.size());
  BufferPtr bytes = LH_TRY(arrow::AllocateBuffer(range.size()));
  LH_TRY(store->GetRange(path, range.begin, bytes->mutable_span_as<char>()));
  return bytes;
}

PlannedReads::PlannedReads(const InputFile& file, std::vector<ByteRange> ranges, AccessPattern pattern)
    : file_(file),
      pattern_(pattern),
      request_bytes_(pattern == AccessPattern::kSequential ? kInTurnBytes : RequestBytesWithinBudget(ranges)) {
  std::ranges::sort(ranges, {}, &ByteRange::begin);
  for (const ByteRange& range : ranges) {
    ByteRange* last = spans_.empty() ? nullptr : &spans_.back().whole;
    // Interleaved ranges can share a span only if one request brings all of it.
    if (last != nullptr && range.begin - last->end <= kCheapGapBytes &&
        (pattern == AccessPattern::kSequential || range.end - last->begin <= request_bytes_)) {
      last->end = std::max(last->end, range.end);
    } else {
      spans_.push_back({.whole = range});
    }
  }
}

Result<BufferPtr> PlannedReads::ReadSome(ByteRange range) {
  const auto after = std::ranges::upper_bound(spans_, range.begin, {}, [](const Span& s) { return s.whole.begin; });
  if (after == spans_.begin() || range.begin >= std::prev(after)->whole.end) return file_.Read(range);
  Span& span = *std::prev(after);
  if (!span.bytes || range.begin < span.held.begin || range.begin >= span.held.end) {
    if (pattern_ == AccessPattern::kSequential && latest_ != nullptr) latest_->bytes.reset();
    latest_ = &span;
    span.bytes.reset();
    const std::int64_t begin = span.whole.size() <= request_bytes_ ? span.whole.begin : range.begin;
    span.held = {begin, std::min(span.whole.end, begin + request_bytes_)};
    span.bytes = LH_TRY(file_.Read(span.held));
  }
  const std::int64_t end = std::min(range.end, span.held.end);
  return arrow::SliceBuffer(span.bytes, range.begin - span.held.begin, end - range.begin);
}

Status PlannedReads::ReadInto(ByteRange range, std::uint8_t* out) {
  while (range.size() > 0) {
    const BufferPtr bytes = LH_TRY(ReadSome(range));
    out = std::copy_n(bytes->data(), bytes->size(), out);
    range.begin += bytes->size();
  }
  return {};
}

std::shared_ptr<arrow::io::RandomAccessFile> AsArrowFile(PlannedReads& reads) {
  return std::make_shared<ArrowFile>(reads);
}

std::shared_ptr<arrow::io::InputStream> AsArrowStream(PlannedReads& reads, ByteRange range) {
  return std::make_shared<ArrowStream>(reads, range);
}

}  // namespace lakehand::parquet
