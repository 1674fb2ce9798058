#pragma once

#include <cstdint>
#include <memory>

#include "jobs/inspect/cat.h"

// These outputs pass whole lines to `write`, as rows/row_text.h spells them.

namespace lakehand::inspect {

// Formulas says what to do with a value that a spreadsheet would run.
enum class Formulas : std::uint8_t { kKeep, kWarn, kEscape };

// `env` must outlive the result.
std::unique_ptr<RowOutput> MakeCsvOutput(const Env& env, Formulas formulas, WriteBytes write);
std::unique_ptr<RowOutput> MakeJsonLinesOutput(WriteBytes write);

}  // namespace lakehand::inspect
