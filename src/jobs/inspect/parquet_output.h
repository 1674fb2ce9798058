#pragma once

#include <cstdint>
#include <memory>

#include "jobs/inspect/cat.h"

namespace lakehand::inspect {

// A DecimalForm says how a file stores decimals. Hudi's are always fixed-length bytes. Iceberg's are integers, if they
// have at most 18 digits.
enum class DecimalForm : std::uint8_t { kHudi, kIceberg };

// Returns an output that passes one Parquet file to `write`. Every row is encoded afresh, so no dictionary or bound of
// the file holds a value of a row that was left out.
std::unique_ptr<RowOutput> MakeParquetOutput(const Env& env, DecimalForm decimals, WriteBytes write);

}  // namespace lakehand::inspect
