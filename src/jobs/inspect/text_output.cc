#include "jobs/inspect/text_output.h"

#include <atomic>

#include "rows/formulas.h"
#include "rows/row_text.h"

namespace lakehand::inspect {
namespace {

Result<std::string> LinesOf(const std::vector<BatchPtr>& batches, Result<std::string> (*format)(const BatchPtr&)) {
  std::string lines;
  for (const BatchPtr& batch : batches) {
    std::string more = LH_TRY(format(batch));
    lines = lines.empty() ? std::move(more) : std::move(lines) + more;
  }
  return lines;
}

class CsvOutput final : public RowOutput {
 public:
  CsvOutput(const Env& env, Formulas formulas, WriteBytes write)
      : env_(env), formulas_(formulas), write_(std::move(write)) {}

  Status Begin(const SchemaPtr& schema) override { return Prepare(LH_TRY(CsvHeader(schema))).print(); }

  Result<FormattedRows> Format(const std::vector<BatchPtr>& batches) override {
    return Prepare(LH_TRY(LinesOf(batches, ToCsv)));
  }

 private:
  FormattedRows Prepare(std::string lines) {
    if (formulas_ == Formulas::kEscape) lines = EscapeFormulas(lines);
    const bool warns = formulas_ == Formulas::kWarn && !has_warned_ && HasFormulas(lines);
    const auto held_bytes = static_cast<std::int64_t>(lines.capacity());
    return {held_bytes, [this, warns, lines = std::move(lines)] { return Print(lines, warns); }};
  }

  Status Print(std::string_view lines, bool warns) {
    if (warns && !has_warned_.exchange(true)) {
      env_.events.Warn(
          "a spreadsheet would run some values as formulas; to open the rows in one, use --format spreadsheet");
    }
    return write_(lines);
  }

  const Env& env_;
  Formulas formulas_;
  WriteBytes write_;
  std::atomic<bool> has_warned_ = false;
};

class JsonLinesOutput final : public RowOutput {
 public:
  explicit JsonLinesOutput(WriteBytes write) : write_(std::move(write)) {}

  Status Begin(const SchemaPtr& /*schema*/) override { return {}; }

  Result<FormattedRows> Format(const std::vector<BatchPtr>& batches) override {
    std::string lines = LH_TRY(LinesOf(batches, ToJsonLines));
    const auto held_bytes = static_cast<std::int64_t>(lines.capacity());
    return FormattedRows{held_bytes, [this, lines = std::move(lines)] { return write_(lines); }};
  }

 private:
  WriteBytes write_;
};

}  // namespace

std::unique_ptr<RowOutput> MakeCsvOutput(const Env& env, Formulas formulas, WriteBytes write) {
  return std::make_unique<CsvOutput>(env, formulas, std::move(write));
}

std::unique_ptr<RowOutput> MakeJsonLinesOutput(WriteBytes write) {
  return std::make_unique<JsonLinesOutput>(std::move(write));
}

}  // namespace lakehand::inspect
