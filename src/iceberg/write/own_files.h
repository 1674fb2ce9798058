#pragma once

#include <cstdint>
#include <string>

#include "base/env.h"
#include "iceberg/spec/metadata_file.h"

// This file serves the tables that an Overwrite writes, which are the inventory's and the demo's. It must not sweep a
// user's table: it would delete the files of a commit that is tried again after another snapshot.
//
// Our files are named NUMBER-UUID.suffix (iceberg/update/metadata_names.h). The number is the sequence number of the
// commit that the file was written for or, for a metadata file, its version. Once the table has reached that number, a
// file that the table does not name can never be committed, so it can be deleted at once, whichever run left it and
// however that run ended.

namespace lakehand::iceberg {

// Under this key, a snapshot's summary may name one more file, relative to the table's location. That file is kept as
// long as the snapshot is.
inline constexpr const char* kAttachmentKey = "lakehand.attachment";

// Returns a new name for a file of the snapshot that follows `base`. The name is relative to the table's location.
std::string NewFileName(IdGenerator& ids, const TableMetadata& base, std::string_view folder, std::string_view suffix);

// Deletes the files that we wrote and that `table` no longer needs. `table` must have been committed. Does nothing if
// the table forbids deleting files.
Status SweepOwnFiles(const Env& env, ObjectStore& store, const MetadataFile& table);

}  // namespace lakehand::iceberg
