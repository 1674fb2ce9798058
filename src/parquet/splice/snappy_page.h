#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "parquet/splice/page_bytes.h"

namespace lakehand::parquet {

// A SnappyPage removes bytes from a page that is compressed with Snappy. A Snappy stream is a series of elements, each
// a literal or a copy of earlier bytes. Most of the time of compression is the search for copies, so this class keeps
// those that the page has, which the library does not tell. The object is reused only to keep its memory.
class SnappyPage {
 public:
  // A page takes up to eight times its size in memory.
  static constexpr std::int64_t kMostBytes = 2 << 20;

  // Returns the page's bytes, which are valid until the next call. Fails with kCorrupt unless `stored` is a stream of
  // `size_bytes`, which must be at most kMostBytes.
  Result<std::string_view> Decompress(std::string_view stored, std::size_t size_bytes);
  // Returns a stream of `head`, followed by the page's bytes without `cuts`. A copy of removed bytes becomes a literal,
  // so the stream is a little larger than the library would make it. It is valid until the next call.
  std::string_view CompressWithout(std::span<const ByteCut> cuts, std::string_view head);

 private:
  struct Element {
    std::uint32_t length;
    std::uint32_t offset;  // A copy's source lies this far back. It is 0 for a literal.
  };

  // A Gap is a cut, and the size of all those before it.
  struct Gap {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::uint32_t removed_before = 0;
  };

  void IndexGaps(std::span<const ByteCut> cuts);

  std::string stored_;
  std::string bytes_;
  std::size_t size_bytes_ = 0;
  std::unique_ptr<Element[]> elements_;  // NOLINT(*-c-arrays)
  std::size_t element_room_ = 0;
  std::size_t element_count_ = 0;
  std::vector<Gap> gaps_;                // The last one is empty, and lies at the page's end.
  std::vector<std::uint32_t> next_gap_;  // For every few bytes, this is the first gap that ends after their start.
  std::string edited_;
};

}  // namespace lakehand::parquet
