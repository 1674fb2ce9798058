#pragma once

// Most ingests find only files that are new. They need no more of a large ledger than the proof of that, and a few
// entries, the witnesses, which answer their questions about the applied files as all the entries would.

#include "jobs/cdc/bronze.h"
#include "jobs/cdc/ingest.h"
#include "jobs/cdc/pending_files.h"

namespace lakehand::cdc {

struct LedgerAndFiles {
  Ledger ledger;
  PendingFiles pending;
};

// Opens the ledger, and finds the files that wait. The ledger is a short one only if the whole would give the same
// files, times and warnings, and no captured file is lost. PendingFiles::listing then has only the new files.
Result<LedgerAndFiles> OpenLedger(const Context& context, const IngestOptions& options, const StateFolder& folder,
                                  const BronzeState& state);

// Saves `ledger`, short or whole, and puts it into `state`, whose `reload_instant` must be that of the commit.
Status SaveLedger(const StateWriter& to, const Ledger& ledger, BronzeState& state);

}  // namespace lakehand::cdc
