#pragma once

#include <string>
#include <string_view>

#include "changes/source.h"

namespace lakehand::changes {

// Returns the HMAC-SHA-256 of `bytes` in hexadecimal.
std::string KeyedHash(std::string_view key, std::string_view bytes);

// Returns a text that tells the source's hash key from others, and gives nothing away. It is empty if nothing is
// hashed.
std::string HashCheckOf(const Source& source);

// Replaces each value of the source's hashed columns with its KeyedHash. Text and bytes are hashed as they are, and any
// other value as it would be in a column declared as string. Nulls and kUnchangedValue are left as they are.
Result<BatchPtr> WithHashedColumns(BatchPtr rows, const Source& source);

}  // namespace lakehand::changes
