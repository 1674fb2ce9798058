#pragma once

#include <vector>

#include "jobs/cdc/merge.h"

namespace lakehand::cdc {

// Reading this many footers is worth a round, and worth remembering.
inline constexpr std::int64_t kManyFooters = 64;

// Returns whether the batch has so few changes that indexes find their rows for less than reading the keys costs. Only
// those of the `stored` files count whose `keys` are set.
bool IsSmallBatch(const ChangeBatch& batch, const LiveFiles& stored);

// Returns shuffle blocks with every stored row and remembered delete of `base` that may have a key of `batch`, or with
// all of them if `every_key` is set. `schema` is the table's, evolved. It writes nothing but scratch.
Result<std::vector<merge::ShuffleBlock>> FindStoredRows(const Env& env, jobs::WorkerPool& workers,
                                                        const ChangeBatch& batch, const SchemaPtr& schema,
                                                        const MergeBase& base, bool every_key);

}  // namespace lakehand::cdc
