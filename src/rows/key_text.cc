#include "rows/key_text.h"

#include <algorithm>
#include <array>

#include <arrow/api.h>
#include <fmt/compile.h>

#include "base/text.h"
#include "base/time.h"
#include "rows/arrow_result.h"
#include "rows/hive_type.h"
#include "rows/row_text.h"
#include "rows/values_impl.h"

namespace lakehand {
namespace {

constexpr std::string_view kNullKeyPart = "__null__";
constexpr std::string_view kEmptyKeyPart = "__empty__";

bool HasKeyText(const arrow::DataType& type) {
  using arrow::Type;
  if (type.id() == Type::FIXED_SIZE_BINARY) return type.byte_width() == kUuidBytes;
  return std::ranges::contains(std::array{Type::NA, Type::STRING, Type::INT32, Type::INT64, Type::TIMESTAMP,
                                          Type::DATE32, Type::TIME64, Type::DECIMAL128, Type::BOOL, Type::BINARY},
                               type.id());
}

// A time is spelt as the text that a Hudi table holds for a column which is declared as one.
void AppendKeyTime(std::int64_t time_us, std::string& key) {
  constexpr std::int64_t kSecondUs = 1'000'000;
  const std::int64_t seconds = time_us / kSecondUs;
  key += fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (time_us % kSecondUs != 0) key += fmt::format(".{:06}", time_us % kSecondUs);
}

// Appends a value, which must not be null, as Java prints it. Java has no text for bytes, so they are hexadecimal,
// which only lakehand can match.
void AppendKeyText(const arrow::Array& column, std::int64_t row, std::string& key) {
  using arrow::Type;
  const auto append_integer = [&](std::int64_t value) {
    const fmt::format_int digits(value);
    key.append(digits.data(), digits.size());
  };
  switch (column.type_id()) {
    case Type::STRING:
      key += static_cast<const arrow::StringArray&>(column).GetView(row);
      break;
    case Type::BINARY:
      key += Hex(static_cast<const arrow::BinaryArray&>(column).GetView(row));
      break;
    case Type::FIXED_SIZE_BINARY:
      AppendUuid(static_cast<const arrow::FixedSizeBinaryArray&>(column).GetView(row), key);
      break;
    case Type::INT32:
      append_integer(column.data()->GetValues<std::int32_t>(1)[row]);
      break;
    case Type::DATE32:
      key += FormatDate(Date(std::chrono::days(column.data()->GetValues<std::int32_t>(1)[row])));
      break;
    case Type::TIME64:
      AppendKeyTime(column.data()->GetValues<std::int64_t>(1)[row], key);
      break;
    case Type::DECIMAL128:
      key += static_cast<const arrow::Decimal128Array&>(column).FormatValue(row);
      break;
    case Type::BOOL:
      key += static_cast<const arrow::BooleanArray&>(column).Value(row) ? "true" : "false";
      break;
    default:
      append_integer(column.data()->GetValues<std::int64_t>(1)[row]);
  }
}

// Most keys are one integer, and a lookup spells that of every stored row.
template <typename Integer>
Result<ArrayPtr> KeysOfIntegers(const arrow::Array& column) {
  constexpr std::int64_t kMostKeyDigits = 20;
  const auto* values = column.data()->GetValues<Integer>(1);
  const std::int64_t rows = column.length();
  LH_CHECK(rows * kMostKeyDigits <= INT32_MAX);
  const std::shared_ptr<arrow::Buffer> digits = LH_TRY(arrow::AllocateBuffer(rows * kMostKeyDigits));
  std::vector<std::int32_t> offsets(rows + 1);
  char* const begin = digits->mutable_data_as<char>();
  char* next = begin;
  for (std::int64_t row = 0; row < rows; ++row) {
    next = fmt::format_to(next, FMT_COMPILE("{}"), values[row]);
    offsets[row + 1] = static_cast<std::int32_t>(next - begin);
  }
  const auto used = arrow::SliceBuffer(digits, 0, offsets.back());
  return std::make_shared<arrow::StringArray>(rows, arrow::Buffer::FromVector(std::move(offsets)), used);
}

// A KeySpeller spells the keys of one batch.
class KeySpeller {
 public:
  KeySpeller(const KeyFormat& format, const std::vector<ArrayPtr>& columns, KeyOptions options)
      : format_(format), columns_(columns), options_(options) {}

  Result<ArrayPtr> SpellAll() {
    const std::int64_t rows = columns_.front()->length();
    const bool is_labelled = format_.labelled || columns_.size() > 1;
    arrow::StringBuilder keys;
    LH_TRY(keys.Reserve(rows));
    for (std::int64_t row = 0; row < rows; ++row) {
      key_.clear();
      bool has_key = HasEnoughValues(row);
      if (has_key && is_labelled) {
        has_key = LH_TRY(SpellLabelled(row));
      } else if (has_key) {
        AppendKeyText(*columns_.front(), row, key_);
        has_key = options_.escapes || !key_.empty();
      }
      LH_TRY(has_key ? keys.Append(key_) : keys.AppendNull());
    }
    return LH_TRY(keys.Finish());
  }

 private:
  [[nodiscard]] bool HasEnoughValues(std::int64_t row) const {
    const auto has_value = [row](const ArrayPtr& column) { return column->IsValid(row); };
    return options_.needs_every_column ? std::ranges::all_of(columns_, has_value)
                                       : std::ranges::any_of(columns_, has_value);
  }

  // Hudi does not escape the parts of a key, so some texts would give two rows one key.
  [[nodiscard]] bool IsAmbiguous(std::size_t field, std::string_view text) const {
    return text == kNullKeyPart || text == kEmptyKeyPart ||
           (field + 1 < columns_.size() && text.contains(':') &&
            text.contains(fmt::format(",{}:", format_.fields[field + 1])));
  }

  // Spells the row's key as `name:value` parts, and returns whether it has one.
  Result<bool> SpellLabelled(std::int64_t row) {
    bool has_key = options_.escapes;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      key_.append(i == 0 ? "" : ",").append(format_.fields[i]).push_back(':');
      const std::size_t start = key_.size();
      if (columns_[i]->IsValid(row)) AppendKeyText(*columns_[i], row, key_);
      const std::string_view text = std::string_view(key_).substr(start);
      if (IsAmbiguous(i, text)) {
        if (!options_.escapes) {
          return Fail(ErrorKind::kUnsupported, "Hudi cannot tell the value '{}' of key column '{}' from another key",
                      text, format_.fields[i]);
        }
        SpellEscaped(row);
        return true;
      }
      has_key |= !text.empty();
      if (text.empty()) key_ += columns_[i]->IsValid(row) ? kEmptyKeyPart : kNullKeyPart;
    }
    return has_key;
  }

  // Spells the row's key as `name="value"` parts. Every other key has a colon after its first name.
  void SpellEscaped(std::int64_t row) {
    key_.clear();
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      key_.append(i == 0 ? "" : ",").append(format_.fields[i]).push_back('=');
      if (columns_[i]->IsNull(row)) continue;
      std::string text;
      AppendKeyText(*columns_[i], row, text);
      key_ += '"';
      for (const char c : text) key_.append(c == '"' ? 2 : 1, c);
      key_ += '"';
    }
  }

  const KeyFormat& format_;
  const std::vector<ArrayPtr>& columns_;
  KeyOptions options_;
  std::string key_;
};

}  // namespace

Status CheckKeyTypes(const KeyFormat& format, const std::vector<ArrayPtr>& columns) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (HasKeyText(*columns[i]->type())) continue;
    return Fail(ErrorKind::kUnsupported, "key column '{}' is of type {}, which has no dependable text form",
                format.fields[i], HiveType(*columns[i]->type()));
  }
  return {};
}

Result<ArrayPtr> RecordKeys(const KeyFormat& format, const std::vector<ArrayPtr>& columns, KeyOptions options) {
  LH_TRY(CheckKeyTypes(format, columns));
  const arrow::Array& first = *columns.front();
  if (!format.labelled && columns.size() == 1 && first.null_count() == 0) {
    if (first.type_id() == arrow::Type::INT64) return KeysOfIntegers<std::int64_t>(first);
    if (first.type_id() == arrow::Type::INT32) return KeysOfIntegers<std::int32_t>(first);
    if (first.type_id() == arrow::Type::STRING && options.escapes) return columns.front();
  }
  return KeySpeller(format, columns, options).SpellAll();
}

}  // namespace lakehand
