#include "jobs/cdc/ranges_file.h"

#include <xxhash.h>

#include "avro/binary.h"

namespace lakehand::cdc {
namespace {

std::string HeaderOfRangesFile(std::string_view body) {
  return fmt::format("LHKRNG01{:016x}", XXH3_64bits(body.data(), body.size()));
}

}  // namespace

std::string EncodeRangesFile(const FileKeysById& files) {
  std::string body;
  for (const auto& [id, keys] : files) {
    avro::EncodeBytes(id, body);
    avro::EncodeLong(keys.rows, body);
    avro::EncodeLong(keys.bounds.is_text ? 1 : 0, body);
    avro::EncodeBytes(keys.bounds.least, body);
    avro::EncodeBytes(keys.bounds.greatest, body);
  }
  return HeaderOfRangesFile(body) + body;
}

Result<FileKeysById> DecodeRangesFile(std::string_view bytes) {
  constexpr std::size_t kHeaderBytes = 24;
  if (bytes.size() < kHeaderBytes || !bytes.starts_with(HeaderOfRangesFile(bytes.substr(kHeaderBytes))))
    return Fail(ErrorKind::kCorrupt, "the key ranges are damaged, or of another version");
  bytes.remove_prefix(kHeaderBytes);
  FileKeysById files;
  while (!bytes.empty()) {
    const std::string_view id = LH_TRY(avro::DecodeBytes(bytes));
    FileKeys& keys = files[std::string(id)];
    keys.rows = LH_TRY(avro::DecodeLong(bytes));
    keys.bounds.is_text = LH_TRY(avro::DecodeLong(bytes)) != 0;
    keys.bounds.least = LH_TRY(avro::DecodeBytes(bytes));
    keys.bounds.greatest = LH_TRY(avro::DecodeBytes(bytes));
  }
  return files;
}

}  // namespace lakehand::cdc
