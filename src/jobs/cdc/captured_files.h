#pragma once

// These functions are what an ingest does beyond the usual if a capture writes its files.

#include <cstdint>

#include "jobs/cdc/bronze.h"
#include "jobs/cdc/ingest.h"
#include "jobs/cdc/pending_files.h"

namespace lakehand::cdc {

// Returns whether the captured files start with a load that bronze has not taken in, and which replaces all its rows.
// It is false for a pipeline that is not captured. Fails with kConflict if bronze has a later load than the checkpoint.
Result<bool> HasNewLoad(const Pipeline& pipeline, const BronzeState& state);

// For the remaining functions, the pipeline must be a captured one.

// Records that the table is made from the files that count now, of which it goes without `missing_files`.
void FollowCapture(const Captured& captured, std::int64_t missing_files, BronzeState& state);

// If HasNewLoad, it clears from `state` all that concerns earlier files, the ledger too. Returns whether the load takes
// the place of rows, and so whether `state` may be stored only together with it. Fails if the table needs a load, or if
// its rows have another source and the ingest is no reload.
Result<bool> StartFromNewLoad(const Pipeline& pipeline, const TableView& bronze, const IngestOptions& options,
                              BronzeState& state);

// Fails if a file that the checkpoint counts is neither listed nor in the ledger. With IngestOptions::allow_missing it
// records a topic's lost files in `state` instead, and returns true. The failure is kConflict if the table has had a
// commit since `bronze`.
Result<bool> CheckNoCapturedFileIsLost(const Context& context, const TableView& bronze, const IngestOptions& options,
                                       const PendingFiles& pending, const Ledger& ledger, BronzeState& state);

}  // namespace lakehand::cdc
