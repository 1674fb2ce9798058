#include "changes/hashing.h"

#include <array>

#include <arrow/api.h>
#include <openssl/hmac.h>

#include "base/text.h"
#include "changes/names.h"
#include "changes/typing/arrow_values.h"
#include "rows/arrow_result.h"

namespace lakehand::changes {

std::string KeyedHash(std::string_view key, std::string_view bytes) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  LH_CHECK(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
                reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data(), &size) != nullptr);
  return Hex({reinterpret_cast<const char*>(digest.data()), size});
}

std::string HashCheckOf(const Source& source) {
  constexpr std::size_t kDigits = 16;
  return source.hashed.empty() ? "" : KeyedHash(source.hash_key, "lakehand hash-key check").substr(0, kDigits);
}

Result<BatchPtr> WithHashedColumns(BatchPtr rows, const Source& source) {
  for (int index = 0; index < rows->num_columns() && !source.hashed.empty(); ++index) {
    const std::string name = rows->column_name(index);
    if (!HasName(source.hashed, name)) continue;
    ArrayPtr values = rows->column(index);
    if (!arrow::is_binary_like(values->type_id())) {
      // A struct's text has its members' names, which must be the same in every table.
      const BatchPtr alone = LH_TRY(rows->SelectColumns({index}));
      values = WithStoredNames(alone)->column(0);
      values = LH_TRY(ConvertColumn(*values, FeedTypeOf(*values->type()), arrow::utf8(), source, name, nullptr)
                          .In(fmt::format("column '{}'", name)));
    }
    arrow::StringBuilder hashes;
    for (const std::optional<std::string_view> value : static_cast<const arrow::BinaryArray&>(*values)) {
      if (!value) {
        LH_TRY(hashes.AppendNull());
      } else {
        LH_TRY(hashes.Append(value == kUnchangedValue ? kUnchangedValue : KeyedHash(source.hash_key, *value)));
      }
    }
    rows = LH_TRY(rows->SetColumn(index, arrow::field(name, arrow::utf8()), LH_TRY(hashes.Finish())));
  }
  return rows;
}

}  // namespace lakehand::changes
