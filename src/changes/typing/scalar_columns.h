#pragma once

#include "changes/typing/column.h"

namespace lakehand::changes {

// MakeColumn for a type without children. Unless it is declared, an int column yields longs for a batch that needs
// them, and a float column doubles.
Result<ColumnPtr> MakeScalarColumn(const Typing& typing);

}  // namespace lakehand::changes
