#include "changes/typing/scalar_values.h"

#include <algorithm>
#include <array>

#include <arrow/type.h>
#include <arrow/util/base64.h>
#include <arrow/util/decimal.h>

#include "base/numbers.h"
#include "base/text.h"

namespace lakehand::changes {
namespace {

Error NotANumber(const Value& value, std::string_view what) {
  const auto is_number_with = [&](char mark) { return ParseNumber(WithDecimalPoint(value.text, mark).value_or("")); };
  if (value.kind != Kind::kCell || ParseNumber(value.text) || (!is_number_with(',') && !is_number_with('.'))) {
    return NotAError(value, what);
  }
  return NotAError(value, what)
      .WithHint(R"(For numbers such as 1.234,5 or 1,234.5, set source.csv.decimal-mark to "," or ".".)");
}

// Returns the value's text with a decimal point and no thousands separators. The result may point into `spare`.
Result<std::string_view> NumberText(const Value& value, const Typing& typing, std::string& spare) {
  if (value.kind == Kind::kNumber) return value.text;
  std::string_view text = value.text;
  if (const std::string& mark = typing.source->csv.decimal_mark;
      !mark.empty() && value.kind == Kind::kCell && typing.feed == nullptr) {
    const auto plain = WithDecimalPoint(text, mark[0]);
    if (!plain) {
      return NotAError(value, fmt::format("a number with the decimal mark '{}'", mark))
          .WithHint("Check source.csv.decimal-mark.");
    }
    text = spare = *plain;
  }
  if (typing.declared || !LooksLikeCode(text) || !ParseNumber(text)) return text;
  return Fail(ErrorKind::kCorrupt, "{} would lose its spelling in a column of numbers", Quoted(value.text))
      .WithHint(
          "Give the column its type in source.columns. A number type accepts the value. `string` keeps it as it is, "
          "after `lakehand cdc reload` if the table has the column already.");
}

bool SpellsNanOrInfinity(std::string_view text) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"nan", "infinity", "+infinity", "-infinity", "inf", "-inf", "positive_infinity", "negative_infinity"});
  return std::ranges::any_of(kWords, [&](std::string_view word) { return EqualsIgnoringCase(text, word); });
}

// Hexadecimal digits are valid Base64 too, if their number is a multiple of four. Only a long series of them is
// unlikely to be an accident.
bool IsMeantAsHex(std::string_view text, const Typing& typing) {
  constexpr std::size_t kLeastHexDigits = 16;
  if (!typing.source->bytes.empty()) return typing.source->bytes == "hex";
  if (text.empty() || !IsHexadecimal(text)) return false;
  if (typing.source->format == Format::kDms || text.size() % 4 != 0) return true;
  if (text.contains("AAAA") || text.starts_with("AA")) return false;  // Base64 spells zeros as A.
  if (text.size() < kLeastHexDigits) typing.Note(CaveatKind::kGuessedBytes);
  return text.size() >= kLeastHexDigits;
}

}  // namespace

Error NotAError(const Value& value, std::string_view what) {
  return Fail(ErrorKind::kCorrupt, "{} is not {}", Quoted(value.text), what);
}

std::optional<std::string> FromBase64(std::string_view text) {
  auto bytes = arrow::util::base64_decode(text);
  return bytes.ok() ? std::optional(*std::move(bytes)) : std::nullopt;
}

std::optional<std::string> DecodeDecimal(const Value& value, int scale) {
  const auto bytes = value.kind == Kind::kBytes ? std::optional(std::string(value.text)) : FromBase64(value.text);
  if (!bytes) return std::nullopt;
  const auto unscaled = arrow::Decimal256::FromBigEndian(reinterpret_cast<const std::uint8_t*>(bytes->data()),
                                                         static_cast<std::int32_t>(bytes->size()));
  if (!unscaled.ok()) return std::nullopt;
  std::string text = unscaled->ToIntegerString();
  if (scale <= 0) return text == "0" ? text : text.append(-scale, '0');
  const std::ptrdiff_t sign = text.starts_with('-') ? 1 : 0;
  text.insert(sign, std::max<std::ptrdiff_t>(scale + 1 + sign - std::ssize(text), 0), '0');
  return text.insert(text.size() - scale, ".");
}

Result<bool> ReadBoolean(const Value& value) {
  for (const std::string_view word : {"true", "t", "1", "yes", "y"}) {
    if (EqualsIgnoringCase(value.text, word)) return true;
  }
  for (const std::string_view word : {"false", "f", "0", "no", "n"}) {
    if (EqualsIgnoringCase(value.text, word)) return false;
  }
  return NotAError(value, "true or false");
}

Result<std::int64_t> ReadLong(const Value& value, const Typing& typing) {
  std::string spare;
  if (const auto number = ParseLong(LH_TRY(NumberText(value, typing, spare)))) return *number;
  if (const auto truth = ReadBoolean(value); truth && typing.declared && value.text.size() > 3) return *truth ? 1 : 0;
  return NotANumber(value, "a whole number that a long can hold");
}

Result<double> ReadDouble(const Value& value, const Typing& typing) {
  std::string spare;
  const std::string_view text = LH_TRY(NumberText(value, typing, spare));
  const auto number = ParseDouble(text);
  if (!number) return NotANumber(value, "a number");
  if (typing.declared || std::abs(*number) < 0x1p53 || !IsPlainInteger(text) || SurvivesAsDouble(text)) return *number;
  return Fail(ErrorKind::kCorrupt, "{} would lose digits in a double", Quoted(value.text));
}

Result<std::optional<__int128>> ReadDecimal(const Value& value, const Typing& typing, int precision, int scale) {
  if (value.text.back() > '9' && SpellsNanOrInfinity(value.text)) {
    typing.Note(CaveatKind::kNanDecimal);
    return std::nullopt;
  }
  const auto read = [&](std::string_view text) {
    const auto number = ParseNumber(text);
    return number ? Unscaled(*number, precision, scale) : std::nullopt;
  };
  std::optional<__int128> coded;
  if (value.kind == Kind::kString && typing.source->format == Format::kDebezium && typing.feed == nullptr &&
      !value.text.contains('.')) {
    coded = read(DecodeDecimal(value, scale).value_or(""));
    if (coded && !read(value.text)) return *coded;
  }
  if (coded) {
    return Fail(ErrorKind::kCorrupt, "{} may be a number or Base64", Quoted(value.text))
        .WithHint("Have the connector write schemas, with value.converter.schemas.enable=true.");
  }
  std::string spare;
  if (const auto plain = read(LH_TRY(NumberText(value, typing, spare)))) return *plain;
  return NotANumber(value, fmt::format("a number that decimal({}, {}) can hold", precision, scale));
}

Result<std::string> ReadBytes(const Value& value, const Typing& typing) {
  constexpr std::size_t kLeastMarked = 8;  // A shorter text that starts with 0x may well be Base64.
  if (value.kind == Kind::kBytes) return std::string(value.text);
  const std::string_view text = Trim(value.text);
  const bool is_base64 = typing.feed != nullptr && typing.feed->type->id() == arrow::Type::BINARY;
  const bool has_0x = text.starts_with("0x") && IsHexadecimal(text.substr(2)) && typing.source->bytes != "base64" &&
                      (text.size() >= kLeastMarked || text.size() % 4 != 0 || IsMeantAsHex(text.substr(2), typing));
  const bool is_marked = !is_base64 && (has_0x || text.starts_with("\\x"));
  const bool is_hex =
      is_marked || (!is_base64 && IsMeantAsHex(text, typing)) ||
      (value.kind == Kind::kCell && typing.source->format == Format::kDms && typing.source->bytes.empty());
  if (auto bytes = is_hex ? FromHex(text.substr(is_marked ? 2 : 0)) : FromBase64(text)) return *std::move(bytes);
  // A file with types can hold bytes directly, so its text may be meant as it stands.
  if (typing.feed != nullptr && typing.source->format != Format::kDebezium && typing.source->bytes.empty()) {
    typing.Note(CaveatKind::kGuessedBytes);
    return std::string(value.text);
  }
  return NotAError(value, is_hex ? "hexadecimal" : "Base64").WithHint("Set source.bytes to base64 or hex.");
}

}  // namespace lakehand::changes
