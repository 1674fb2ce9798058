#include "base/decompress.h"

#include <array>
#include <memory>

#include <arrow/result.h>
#include <arrow/util/compression.h>
#include <lzma.h>

#include "base/document_limit.h"

namespace lakehand {
namespace {

using arrow::util::Decompressor;

// Arrow has a decompressor for every other format.
class XzDecompressor final : public Decompressor {
 public:
  ~XzDecompressor() override { lzma_end(&stream_); }

  arrow::Status Reset() override {
    constexpr std::uint64_t kMostDecoderBytes = 128 << 20;  // The strongest preset needs 65 MB.
    code_ = lzma_stream_decoder(&stream_, kMostDecoderBytes, 0);
    return code_ == LZMA_OK ? arrow::Status::OK() : arrow::Status::OutOfMemory("xz");
  }

  arrow::Result<DecompressResult> Decompress(std::int64_t input_bytes, const std::uint8_t* input,
                                             std::int64_t output_bytes, std::uint8_t* output) override {
    stream_.next_in = input;
    stream_.avail_in = input_bytes;
    stream_.next_out = output;
    stream_.avail_out = output_bytes;
    code_ = lzma_code(&stream_, LZMA_RUN);
    if (code_ != LZMA_OK && code_ != LZMA_STREAM_END) return arrow::Status::IOError("xz");
    return DecompressResult{stream_.next_in - input, stream_.next_out - output, stream_.avail_out == 0};
  }

  bool IsFinished() override { return code_ == LZMA_STREAM_END; }

 private:
  lzma_stream stream_{};
  lzma_ret code_ = LZMA_OK;
};

arrow::Result<std::shared_ptr<Decompressor>> MakeDecompressor(Compression compression) {
  if (compression == Compression::kXz) {
    std::shared_ptr<Decompressor> xz = std::make_shared<XzDecompressor>();
    ARROW_RETURN_NOT_OK(xz->Reset());
    return xz;
  }
  arrow::util::GZipCodecOptions options;
  if (compression == Compression::kDeflate) options.gzip_format = arrow::util::GZipFormat::DEFLATE;
  const auto type = compression == Compression::kZstd    ? arrow::Compression::ZSTD
                    : compression == Compression::kBzip2 ? arrow::Compression::BZ2
                    : compression == Compression::kLz4   ? arrow::Compression::LZ4_FRAME
                                                         : arrow::Compression::GZIP;
  ARROW_ASSIGN_OR_RAISE(const auto codec, arrow::util::Codec::Create(type, options));
  return codec->MakeDecompressor();
}

Error DamagedStream(Compression compression) {
  constexpr std::array kNames{"gzip", "deflate", "Zstandard", "bzip2", "xz", "LZ4"};
  return Fail(ErrorKind::kCorrupt, "the {} stream is damaged or cut short", kNames.at(std::to_underlying(compression)));
}

}  // namespace

Result<std::string> Decompress(Compression compression, std::string_view bytes, std::size_t max_bytes) {
  const auto made = MakeDecompressor(compression);
  if (!made.ok()) return Fail(ErrorKind::kFailed, "cannot start a decompressor: {}", made.status().message());
  Decompressor& decompressor = **made;
  std::string content;
  std::array<std::uint8_t, 64 << 10> chunk;
  while (true) {
    const auto step = decompressor.Decompress(std::ssize(bytes), reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                              std::ssize(chunk), chunk.data());
    if (!step.ok()) return DamagedStream(compression);
    if (content.size() + step->bytes_written > max_bytes) {
      return Fail(ErrorKind::kUnsupported, "it unpacks to more than {} bytes", max_bytes);
    }
    LH_TRY(DocumentLimit::Check(std::ssize(content) + step->bytes_written));
    content.append(reinterpret_cast<const char*>(chunk.data()), step->bytes_written);
    bytes.remove_prefix(step->bytes_read);
    if (decompressor.IsFinished() && (bytes.empty() || compression != Compression::kZstd)) return content;
    if (step->bytes_read == 0 && step->bytes_written == 0) return DamagedStream(compression);
  }
}

}  // namespace lakehand
