#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/spec/manifest.h"
#include "iceberg/spec/path_map.h"
#include "storage/object_store.h"

// These functions read and rewrite the files that delete rows by naming a data file: position deletes, and deletion
// vectors. Errors name the file.

namespace lakehand::iceberg {

struct DeleteFile {
  ObjectStore& store;
  std::string path;
  FileFormat format;
};

// A DeleteFileFacts holds what a manifest must say about a delete file.
struct DeleteFileFacts {
  std::int64_t size_bytes = 0;
  // `lowest_path` and `highest_path` bound the paths of the data files that the rows name. Both are empty for a file
  // without rows, and for deletion vectors.
  std::string lowest_path;
  std::string highest_path;
  bool bare_vector = false;  // A bare vector is a deletion vector with no Puffin framing (puffin.h).
};
LH_JSON_STRUCT(DeleteFileFacts, size_bytes, lowest_path, highest_path, bare_vector)

struct NamedDataFile {
  std::string path;
  std::optional<std::int64_t> offset;  // The offset is that of the data file's deletion vector, if it has one.
};

// Returns each data file that the delete file names.
Result<std::vector<NamedDataFile>> NamedDataFiles(const DeleteFile& file, std::int64_t size_bytes);

// Returns whether NamedDataFiles, InspectDeletes and RewriteDeletes may be given a file of this format. They crash the
// process on any other.
bool CanRewriteDeletes(FileFormat format);
// Returns the facts of a delete file. It reads the whole file, so it fails with kCorrupt if the file is damaged.
Result<DeleteFileFacts> InspectDeletes(const DeleteFile& file);
// Writes the deletes of `from` to `to`, with the data files' paths mapped and in the order of the new paths, and
// returns the facts of `to`. A path that `paths` does not map belongs to no file of the table, and is kept. Both files
// must have the same format.
Result<DeleteFileFacts> RewriteDeletes(const DeleteFile& from, const DeleteFile& to, const PathMap& paths);
// Returns about how many bytes of memory InspectDeletes or RewriteDeletes takes for such a file.
std::int64_t MemoryForDeletes(FileFormat format, std::int64_t size_bytes, std::int64_t rows);

}  // namespace lakehand::iceberg
