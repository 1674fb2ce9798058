#pragma once

#include "jobs/cdc/target/target.h"

// A bronze table's key ranges and key indexes only save reading. They state facts about files that never change, and no
// state names them, so any of them may be missing or old. docs/formats/keys.md describes them.

namespace lakehand::cdc {

// Sets the `keys` and the `index_path` of the files in `base`, which must be all of bronze's, as far as they are known.
// It makes one request, or none for a table that needs no key ranges, and fails only if it is interrupted.
Status LoadKeyRanges(const Context& context, const KeyFormat& key, MergeBase& base);

// Brings them up to date after the commit of `merged`, which `workers` have made from `base`. It makes no request for a
// table that needs none, unless `base` is empty, and does nothing in a dry run. Any failure but an interruption is only
// a warning.
Status UpdateKeyIndex(const Context& context, TargetTable& bronze, jobs::WorkerPool& workers, const MergeBase& base,
                      const Merged& merged, const Written& written);

}  // namespace lakehand::cdc
