#pragma once

// Rows as text. Times are ISO 8601, bytes are Base64, and decimals keep every digit. Each line ends in a line feed.

#include <string>

#include "rows/batches.h"

namespace lakehand {

// Quoted as RFC 4180 says. A null is an empty field, an empty string is "", and a nested value is JSON.
Result<std::string> CsvHeader(const SchemaPtr& schema);
Result<std::string> ToCsv(const BatchPtr& batch);

// An object for each row. A map is an object too, and NaN and the infinities are strings.
Result<std::string> ToJsonLines(const BatchPtr& batch);

}  // namespace lakehand
