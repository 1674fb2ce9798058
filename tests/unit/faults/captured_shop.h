#pragma once

#include <functional>
#include <string>

#include "capture/stream.h"
#include "faults/scenario.h"
#include "jobs/cdc/ingest.h"

// A database in memory with the tables `a` and `b`, and a pipeline that captures it.
namespace lakehand::faults {

inline const std::string kShopFiles = "s3://lake/captured";

// Appends to the database's log, unless that has the transaction. Each of its words is a table, an op, and perhaps a
// key and a value of one character: "aIx1 bUy2 aDx bT".
Command Transacting(const std::string& transaction);

class CapturedShop {
 public:
  explicit CapturedShop(Process& process, cdc::TableFormat format = cdc::TableFormat::kHudi)
      : process_(process), format_(format) {}

  // Fails with kConflict if the database was told of changes that the checkpoint lacks.
  Status Capture(const capture::CaptureOptions& options = {}) const;
  // The pipeline has the checkpoint as it is now.
  Result<cdc::Pipeline> PipelineOf(const std::string& table) const;
  [[nodiscard]] cdc::Context ContextOf(const cdc::Pipeline& pipeline) const;
  Result<cdc::IngestResult> Ingest(const std::string& table, const cdc::IngestOptions& options = {}) const;
  // Expires the files of both tables, and records that. Returns how many it has deleted.
  Result<std::int64_t> Expire() const;

  // Returns the names of bronze's own columns, and its sorted rows: "id,v x1 y2". It is "none" without a table.
  Result<std::string> ReadBronze(const std::string& table) const;
  // Returns the changes in the files that count, as in "x1 -x|y2". A table that has no load is "?".
  Result<std::string> ReadCaptured() const;

  std::string value_column = "v";
  std::function<void(cdc::Pipeline&)> adjust;  // It may be unset.

 private:
  Process& process_;
  cdc::TableFormat format_;
};

}  // namespace lakehand::faults
