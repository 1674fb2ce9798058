#include "avro/codec.h"

#define ZLIB_CONST
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>

#include <bzlib.h>
#include <lzma.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

namespace lakehand::avro {
namespace {

constexpr int kRawDeflate = -15;  // zlib's way to ask for no header and no checksum

Error DamagedBlock() { return Fail(ErrorKind::kCorrupt, "damaged Avro data: a block cannot be decompressed"); }
Error TooLarge() { return Fail(ErrorKind::kUnsupported, "an Avro block is larger than {} MB", kMaxBlockBytes >> 20U); }
Error CannotCompress() { return Fail(ErrorKind::kFailed, "cannot compress an Avro block"); }

const std::uint8_t* Unsigned(const char* bytes) { return reinterpret_cast<const std::uint8_t*>(bytes); }
std::uint8_t* Unsigned(char* bytes) { return reinterpret_cast<std::uint8_t*>(bytes); }

struct Step {
  std::size_t unused_bytes = 0;
  bool ended = false;
};

// Gives a streaming decoder, which has all its input, ever more room. One that stops short of filling it has failed.
template <typename Fill>
Result<std::string> Drain(std::size_t stored_bytes, Fill fill) {
  std::string block;
  while (block.size() < kMaxBlockBytes) {
    const std::size_t used = block.size();
    block.resize(std::min(kMaxBlockBytes, (2 * used) + (4 * stored_bytes) + 1024));
    const Step step = fill(std::span(block).subspan(used));
    block.erase(block.size() - step.unused_bytes);
    if (step.ended) return block;
    if (step.unused_bytes != 0) return DamagedBlock();
  }
  return TooLarge();
}

Result<std::string> Keep(std::string_view bytes) { return std::string(bytes); }

Result<std::string> Deflate(std::string_view block) {
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kRawDeflate, kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    return CannotCompress();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> closer(&stream, deflateEnd);
  std::string stored(deflateBound(&stream, block.size()), '\0');
  stream.next_in = Unsigned(block.data());
  stream.avail_in = static_cast<uInt>(block.size());
  stream.next_out = Unsigned(stored.data());
  stream.avail_out = static_cast<uInt>(stored.size());
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) return CannotCompress();
  stored.resize(stream.total_out);
  return stored;
}

Result<std::string> Inflate(std::string_view stored) {
  z_stream stream{};
  if (inflateInit2(&stream, kRawDeflate) != Z_OK) return DamagedBlock();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  stream.next_in = Unsigned(stored.data());
  stream.avail_in = static_cast<uInt>(stored.size());
  return Drain(stored.size(), [&](std::span<char> room) {
    stream.next_out = Unsigned(room.data());
    stream.avail_out = static_cast<uInt>(room.size());
    const bool ended = inflate(&stream, Z_NO_FLUSH) == Z_STREAM_END;
    return Step{.unused_bytes = stream.avail_out, .ended = ended};
  });
}

// Snappy blocks end in the big-endian CRC-32 of what they hold.
std::string Checksum(std::string_view block) {
  const auto crc = static_cast<std::uint32_t>(crc32_z(0, Unsigned(block.data()), block.size()));
  const auto bytes = std::bit_cast<std::array<char, 4>>(std::byteswap(crc));
  return {bytes.data(), bytes.size()};
}

Result<std::string> Snappy(std::string_view block) {
  std::string stored;
  snappy::Compress(block.data(), block.size(), &stored);
  return stored + Checksum(block);
}

Result<std::string> Unsnappy(std::string_view stored) {
  std::size_t size = 0;
  if (stored.size() < 4 || !snappy::GetUncompressedLength(stored.data(), stored.size(), &size)) return DamagedBlock();
  if (size > kMaxBlockBytes) return TooLarge();
  std::string block;
  if (!snappy::Uncompress(stored.data(), stored.size() - 4, &block)) return DamagedBlock();
  if (!stored.ends_with(Checksum(block))) return DamagedBlock();
  return block;
}

Result<std::string> Zstd(std::string_view block) {
  std::string stored(ZSTD_compressBound(block.size()), '\0');
  const std::size_t size = ZSTD_compress(stored.data(), stored.size(), block.data(), block.size(), 1);
  if (ZSTD_isError(size) != 0) return CannotCompress();
  stored.resize(size);
  return stored;
}

Result<std::string> Unzstd(std::string_view stored) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_inBuffer in{.src = stored.data(), .size = stored.size(), .pos = 0};
  return Drain(stored.size(), [&](std::span<char> room) {
    ZSTD_outBuffer out{.dst = room.data(), .size = room.size(), .pos = 0};
    std::size_t left = ZSTD_decompressStream(context.get(), &out, &in);
    while (left == 0 && in.pos < in.size) left = ZSTD_decompressStream(context.get(), &out, &in);  // the next frame
    return Step{.unused_bytes = out.size - out.pos, .ended = left == 0};
  });
}

Result<std::string> Bzip2(std::string_view block) {
  std::string input(block);                                                      // the library takes no const pointer
  auto size = static_cast<unsigned>(block.size() + (block.size() / 100) + 601);  // its documented worst case
  std::string stored(size, '\0');
  if (BZ2_bzBuffToBuffCompress(stored.data(), &size, input.data(), static_cast<unsigned>(input.size()), 1, 0, 0) !=
      BZ_OK) {
    return CannotCompress();
  }
  stored.resize(size);
  return stored;
}

Result<std::string> Unbzip2(std::string_view stored) {
  std::string input(stored);
  bz_stream stream{};
  if (BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK) return DamagedBlock();
  const std::unique_ptr<bz_stream, decltype(&BZ2_bzDecompressEnd)> closer(&stream, BZ2_bzDecompressEnd);
  stream.next_in = input.data();
  stream.avail_in = static_cast<unsigned>(input.size());
  return Drain(stored.size(), [&](std::span<char> room) {
    stream.next_out = room.data();
    stream.avail_out = static_cast<unsigned>(room.size());
    const bool ended = BZ2_bzDecompress(&stream) == BZ_STREAM_END;
    return Step{.unused_bytes = stream.avail_out, .ended = ended};
  });
}

Result<std::string> Xz(std::string_view block) {
  std::string stored(lzma_stream_buffer_bound(block.size()), '\0');
  std::size_t size = 0;
  if (lzma_easy_buffer_encode(1, LZMA_CHECK_CRC64, nullptr, Unsigned(block.data()), block.size(),
                              Unsigned(stored.data()), &size, stored.size()) != LZMA_OK) {
    return CannotCompress();
  }
  stored.resize(size);
  return stored;
}

Result<std::string> Unxz(std::string_view stored) {
  constexpr std::uint64_t kMostDecoderBytes = 128 << 20;  // the strongest preset needs 65 MB
  lzma_stream stream{};
  if (lzma_stream_decoder(&stream, kMostDecoderBytes, 0) != LZMA_OK) return DamagedBlock();
  const std::unique_ptr<lzma_stream, decltype(&lzma_end)> closer(&stream, lzma_end);
  stream.next_in = Unsigned(stored.data());
  stream.avail_in = stored.size();
  return Drain(stored.size(), [&](std::span<char> room) {
    stream.next_out = Unsigned(room.data());
    stream.avail_out = room.size();
    const bool ended = lzma_code(&stream, LZMA_FINISH) == LZMA_STREAM_END;
    return Step{.unused_bytes = stream.avail_out, .ended = ended};
  });
}

constexpr std::array<Codec, 6> kCodecs = {{
    {.name = "null", .compress = Keep, .decompress = Keep},
    {.name = "deflate", .compress = Deflate, .decompress = Inflate},
    {.name = "snappy", .compress = Snappy, .decompress = Unsnappy},
    {.name = "zstandard", .compress = Zstd, .decompress = Unzstd},
    {.name = "bzip2", .compress = Bzip2, .decompress = Unbzip2},
    {.name = "xz", .compress = Xz, .decompress = Unxz},
}};

}  // namespace

Result<const Codec*> FindCodec(std::string_view name) {
  for (const Codec& codec : kCodecs) {
    if (codec.name == name) return &codec;
  }
  return Fail(ErrorKind::kUnsupported, "the Avro codec \"{}\" is not supported", name);
}

}  // namespace lakehand::avro
