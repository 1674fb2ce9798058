#pragma once

#include <map>
#include <string>
#include <string_view>

#include "jobs/cdc/target/stored_files.h"

// The file of key ranges holds the FileKeys of a table's files. docs/formats/keys.md describes it.

namespace lakehand::cdc {

using FileKeysById = std::map<std::string, FileKeys>;

std::string EncodeRangesFile(const FileKeysById& files);
// Fails with kCorrupt if the bytes are damaged, or are of another version.
Result<FileKeysById> DecodeRangesFile(std::string_view bytes);

}  // namespace lakehand::cdc
