#include "report/terminal/row_table.h"

#include <algorithm>
#include <numeric>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <utf8proc.h>

#include "report/terminal/wrap.h"
#include "rows/row_text.h"

namespace lakehand::report {
namespace {

constexpr std::size_t kRowsPerPage = 1000;
constexpr std::size_t kBytesPerPage = 4 << 20;
constexpr std::size_t kColumnGap = 2;
constexpr std::size_t kLeastCutWidth = 16;
// Outside a terminal, a wider value pushes the rest of its own row to the right, and not that of every row.
constexpr std::size_t kMostPaddedWidth = 100;

// Returns `text` with escapes for control characters, and for bytes that are not UTF-8.
std::string HarmlessText(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    std::int32_t character = 0;
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
    const auto length = utf8proc_iterate(bytes, std::ssize(text), &character);
    if (length > 0) {
      valid += text.substr(0, length);
    } else {
      valid += fmt::format("\\x{:02x}", bytes[0]);
    }
    text.remove_prefix(std::max<std::ptrdiff_t>(length, 1));
  }
  return Printable(valid);
}

bool NeedsQuotes(std::string_view text) {
  return text.empty() || text == "NULL" || text.starts_with('"') || text.starts_with(' ') || text.ends_with(' ');
}

struct ShownValue {
  explicit ShownValue(std::string printable, Tone shown_tone = Tone::kPlain)
      : text(std::move(printable)), tone(shown_tone), width(DisplayWidth(text)) {}

  std::string text;
  Tone tone;
  std::size_t width;
};

using ShownRow = std::vector<ShownValue>;

Result<ShownValue> ShowValue(const arrow::Array& column, std::int64_t row) {
  if (column.IsNull(row)) return ShownValue("NULL", Tone::kFaint);
  const std::string text = HarmlessText(LH_TRY(ValueText(column, row)));
  return ShownValue(NeedsQuotes(text) ? '"' + text + '"' : text);
}

class RowTable final : public inspect::RowOutput {
 public:
  RowTable(const Style& style, inspect::WriteBytes write) : style_(style), write_(std::move(write)) {}

  Status Begin(const SchemaPtr& schema) override {
    for (const auto& field : schema->fields()) {
      const arrow::Type::type type = field->type()->id();
      names_.emplace_back(HarmlessText(field->name()), Tone::kStrong);
      const bool may_cut =
          arrow::is_base_binary_like(type) || arrow::is_nested(type) || type == arrow::Type::FIXED_SIZE_BINARY;
      columns_.push_back({arrow::is_numeric(type) || arrow::is_decimal(type), may_cut, names_.back().width});
    }
    return {};
  }

  // The widths depend on the rows before, so all of the work is done in turn.
  Result<inspect::FormattedRows> Format(const std::vector<BatchPtr>& batches) override {
    std::int64_t bytes = 0;
    for (const BatchPtr& batch : batches) bytes += SizeInMemory(batch);
    return inspect::FormattedRows{bytes, [this, batches] { return AddRows(batches); }};
  }

  Status End() override {
    if (!page_.empty() || printed_rows_ == 0) LH_TRY(PrintPage());
    std::string summary = Counted(printed_rows_, "row");
    if (has_cut_) summary += ". Some values are cut; --format jsonl prints them whole";
    std::string text;
    for (const std::string_view line : WrapLine(summary, is_terminal() ? style_.width : summary.size())) {
      text += Paint(style_, Tone::kFaint, line) + '\n';
    }
    return write_(text);
  }

 private:
  struct ColumnLayout {
    bool to_the_right = false;
    bool may_cut = false;
    std::size_t widest = 0;  // This is the width of the name, or of the widest value so far.
  };

  [[nodiscard]] bool is_terminal() const { return style_.width > 0; }

  Status AddRows(const std::vector<BatchPtr>& batches) {
    for (const BatchPtr& batch : batches) {
      for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
        ShownRow& shown = page_.emplace_back();
        for (std::size_t i = 0; i < columns_.size(); ++i) {
          shown.push_back(LH_TRY(ShowValue(*batch->columns()[i], row)));
          columns_[i].widest = std::max(columns_[i].widest, shown.back().width);
          page_bytes_ += sizeof(ShownValue) + shown.back().text.size();
        }
        if (page_.size() == kRowsPerPage || page_bytes_ >= kBytesPerPage) LH_TRY(PrintPage());
      }
    }
    return {};
  }

  // Returns the columns' widths if no text is given more than `most`. Names, numbers and times are never cut.
  [[nodiscard]] std::vector<std::size_t> WidthsUpTo(std::size_t most) const {
    std::vector<std::size_t> widths;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const ColumnLayout& column = columns_[i];
      widths.push_back(column.may_cut ? std::min(column.widest, std::max(most, names_[i].width)) : column.widest);
    }
    return widths;
  }

  // Returns the widths with which the table fits, or nullopt if there are none.
  [[nodiscard]] std::optional<std::vector<std::size_t>> FitWidths() const {
    if (!is_terminal()) return WidthsUpTo(kMostPaddedWidth);
    const std::size_t room = style_.width;
    for (std::size_t most = std::max(room, kLeastCutWidth); most >= kLeastCutWidth; --most) {
      std::vector<std::size_t> widths = WidthsUpTo(most);
      if (std::reduce(widths.begin(), widths.end(), kColumnGap * widths.size()) <= room + kColumnGap) return widths;
    }
    return std::nullopt;
  }

  // Returns `value`, which on a terminal is cut to `width`.
  ShownValue Fitted(const ShownValue& value, std::size_t width) {
    if (!is_terminal() || value.width <= width) return value;
    has_cut_ = true;
    return ShownValue(std::string(StartWithin(value.text, width - 1)) + "…", value.tone);
  }

  void AddLine(const ShownRow& row, const std::vector<std::size_t>& widths, std::string& text) {
    std::size_t spaces = 0;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const ShownValue value = Fitted(row[i], widths[i]);
      const std::size_t padding = widths[i] - std::min(widths[i], value.width);
      text.append(spaces + (columns_[i].to_the_right ? padding : 0), ' ') += Paint(style_, value.tone, value.text);
      spaces = kColumnGap + (columns_[i].to_the_right ? 0 : padding);
    }
    text += '\n';
  }

  void AddHeader(const std::vector<std::size_t>& widths, std::string& text) {
    if (printed_rows_ > 0) text += '\n';
    AddLine(names_, widths, text);
    ShownRow rules;
    for (const std::size_t width : widths) rules.emplace_back(std::string(width, '-'), Tone::kFaint);
    AddLine(rules, widths, text);
  }

  // Adds a row with a line for each value, after its column's name. A number or a time that is too wide stays whole.
  void AddRecord(const ShownRow& row, std::int64_t number, std::string& text) {
    const std::size_t room = std::max<std::size_t>(style_.width, kLeastCutWidth);
    const std::size_t name_width = std::min(std::ranges::max(names_, {}, &ShownValue::width).width, room / 2);
    text += Paint(style_, Tone::kFaint, fmt::format("-- row {}", number)) + '\n';
    for (std::size_t i = 0; i < row.size(); ++i) {
      const ShownValue name = Fitted(names_[i], name_width);
      const ShownValue value = columns_[i].may_cut ? Fitted(row[i], room - name_width - kColumnGap) : row[i];
      text += Paint(style_, name.tone, name.text);
      text.append(name_width - name.width + kColumnGap, ' ') += Paint(style_, value.tone, value.text) + '\n';
    }
  }

  // The header comes again only if the page has widened a column.
  Status PrintPage() {
    std::string text;
    const auto widths = FitWidths();
    if (widths && widths != printed_widths_) AddHeader(*widths, text);
    printed_widths_ = widths;
    for (const ShownRow& row : std::exchange(page_, {})) {
      ++printed_rows_;
      if (widths) {
        AddLine(row, *widths, text);
      } else {
        AddRecord(row, printed_rows_, text);
      }
    }
    page_bytes_ = 0;
    return write_(text);
  }

  Style style_;
  inspect::WriteBytes write_;
  ShownRow names_;
  std::vector<ColumnLayout> columns_;
  std::vector<ShownRow> page_;
  std::size_t page_bytes_ = 0;
  std::optional<std::vector<std::size_t>> printed_widths_;
  std::int64_t printed_rows_ = 0;
  bool has_cut_ = false;
};

}  // namespace

std::unique_ptr<inspect::RowOutput> MakeRowTable(const Style& style, inspect::WriteBytes write) {
  return std::make_unique<RowTable>(style, std::move(write));
}

}  // namespace lakehand::report
