#include "iceberg/update/table_change.h"

#include <arrow/result.h>
#include <arrow/util/compression.h>

#include "iceberg/update/metadata_names.h"

namespace lakehand::iceberg {
namespace {

arrow::Result<std::string> Gzipped(std::string_view text) {
  ARROW_ASSIGN_OR_RAISE(const auto codec, arrow::util::Codec::Create(arrow::Compression::GZIP));
  const auto* input = reinterpret_cast<const std::uint8_t*>(text.data());
  std::string packed(codec->MaxCompressedLen(std::ssize(text), input), '\0');
  ARROW_ASSIGN_OR_RAISE(const std::int64_t size, codec->Compress(std::ssize(text), input, std::ssize(packed),
                                                                 reinterpret_cast<std::uint8_t*>(packed.data())));
  packed.resize(size);
  return packed;
}

}  // namespace

Status WriteMetadataFile(ObjectStore& store, const MetadataFile& file) {
  const std::string text = DumpJson(file.metadata.json());
  if (!file.path.ends_with(kGzipMetadataSuffix)) return store.Put(file.path, text);
  const arrow::Result<std::string> packed = Gzipped(text);
  if (!packed.ok()) return Fail(ErrorKind::kFailed, "cannot compress {}: {}", file.path, packed.status().message());
  return store.Put(file.path, *packed);
}

}  // namespace lakehand::iceberg
