#include "capture/postgres/rows/column_builder.h"

#include <charconv>
#include <utility>

#include <arrow/api.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/utf8.h>

#include "rows/arrow_result.h"

namespace lakehand::postgres {
namespace {

// The copy has no spare room, so a batch that waits takes only the memory that it is counted with.
Result<std::shared_ptr<arrow::Buffer>> TakeAsArrowBuffer(ByteBuffer& bytes) {
  std::shared_ptr<arrow::Buffer> buffer = LH_TRY(arrow::AllocateBuffer(static_cast<std::int64_t>(bytes.size())));
  bytes.bytes().copy(reinterpret_cast<char*>(buffer->mutable_data()), bytes.size());
  bytes.Clear();
  return buffer;
}

}  // namespace

ColumnBuilder::ColumnBuilder(const CapturedColumn& column)
    : name_(column.name), type_(column.type), form_(FormOf(column)), delimiter_(column.delimiter) {
  if (form_ == Form::kList) {
    CapturedColumn element = column;
    element.type = type_->field(0)->type();
    elements_ = std::make_unique<ColumnBuilder>(element);
  } else if (!arrow::is_binary_like(type_->id())) {
    width_ = form_ == Form::kBoolean ? 1 : type_->byte_width();
  }
  if (form_ == Form::kDecimal) {
    precision_ = static_cast<const arrow::DecimalType&>(*type_).precision();
    scale_ = static_cast<const arrow::DecimalType&>(*type_).scale();
  }
  if (width_ == 0) offsets_.Put<std::int32_t>(0);
}

ColumnBuilder::Form ColumnBuilder::FormOf(const CapturedColumn& column) {
  switch (column.type->id()) {
    case arrow::Type::BOOL:
      return Form::kBoolean;
    case arrow::Type::INT32:
      return Form::kInt;
    case arrow::Type::INT64:
      return Form::kLong;
    case arrow::Type::FLOAT:
      return Form::kFloat;
    case arrow::Type::DOUBLE:
      return Form::kDouble;
    case arrow::Type::DECIMAL128:
      return Form::kDecimal;
    case arrow::Type::BINARY:
      return Form::kBytes;
    case arrow::Type::DATE32:
      return Form::kDate;
    case arrow::Type::TIMESTAMP:
      return Form::kTimestamp;
    case arrow::Type::TIME64:
      return Form::kTime;
    case arrow::Type::FIXED_SIZE_BINARY:
      return Form::kUuid;
    case arrow::Type::LIST:
      return Form::kList;
    default:
      return column.is_time_as_text ? Form::kTimeAsText : Form::kText;
  }
}

template <typename Number>
bool ColumnBuilder::AddNumber(std::string_view text) {
  Number number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  values_.Put(number);
  ++length_;
  return parsed.ec == std::errc() && parsed.ptr == end;
}

template <typename Count>
bool ColumnBuilder::AddMoment(Reading (*read)(std::string_view, Count&), std::string_view text,
                              changes::CaveatKind if_beyond) {
  Count count = 0;
  const Reading reading = read(text, count);
  if (reading == Reading::kBeyond) caveats_.Add(if_beyond, name_);
  values_.Put(count);
  ++length_;
  return reading != Reading::kBad;
}

bool ColumnBuilder::Add(std::string_view text) {
  switch (form_) {
    case Form::kText:
      AddBytes(text);
      return true;
    case Form::kBoolean:
      values_.Put(text == "t");
      ++length_;
      return text == "t" || text == "f";
    case Form::kInt:
      return AddNumber<std::int32_t>(text);
    case Form::kLong:
      return AddNumber<std::int64_t>(text);
    case Form::kFloat:
      return AddNumber<float>(text);
    case Form::kDouble:
      return AddNumber<double>(text);
    case Form::kDecimal:
      return AddDecimal(text);
    case Form::kBytes:
      return AddHex(text);
    case Form::kDate:
      return AddMoment(ReadDateText, text, changes::CaveatKind::kInfinity);
    case Form::kTimestamp:
      return AddMoment(ReadTimestampText, text, changes::CaveatKind::kInfinity);
    case Form::kTime:
      return AddMoment(ReadTimeText, text, changes::CaveatKind::kEndOfDay);
    case Form::kTimeAsText:
      return AddTimeAsText(text);
    case Form::kUuid:
      ++length_;
      return ReadUuidText(text, values_.Extend(width_));
    case Form::kList:
      return AddList(text);
  }
  return false;
}

void ColumnBuilder::AddBytes(std::string_view bytes) {
  values_.Append(bytes);
  EndValue();
}

void ColumnBuilder::AddNull() {
  nulls_.push_back(length_);
  if (width_ == 0) {
    EndValue();
    return;
  }
  std::memset(values_.Extend(width_), 0, width_);
  ++length_;
}

void ColumnBuilder::EndValue() {
  offsets_.Put(static_cast<std::int32_t>(elements_ ? elements_->length_ : values_.size()));
  ++length_;
}

bool ColumnBuilder::AddDecimal(std::string_view text) {
  __int128 unscaled = 0;
  const Reading reading = ReadDecimalText(text, precision_, scale_, unscaled);
  if (reading == Reading::kBeyond) {
    caveats_.Add(changes::CaveatKind::kNanDecimal, name_);
    nulls_.push_back(length_);
  }
  values_.Put(unscaled);
  ++length_;
  return reading != Reading::kBad;
}

bool ColumnBuilder::AddHex(std::string_view text) {
  if (!text.starts_with("\\x")) return false;
  text.remove_prefix(2);
  if (!ReadHexText(text, values_.Extend(text.size() / 2))) return false;
  EndValue();
  return true;
}

// The other readers spell a time of microseconds with all six digits too, so the hashes of equal times are equal.
bool ColumnBuilder::AddTimeAsText(std::string_view text) {
  constexpr std::string_view kMidnight = "00:00:00.000000";
  std::int64_t time_us = 0;
  if (ReadTimeText(text, time_us) == Reading::kBad) return false;
  values_.Append(text);
  AddBytes(kMidnight.substr(text.size()));
  return true;
}

bool ColumnBuilder::AddList(std::string_view text) {
  ArrayText array(text, delimiter_, element_room_);
  std::string_view element;
  for (auto step = array.Next(element); step != ArrayText::Step::kEnd; step = array.Next(element)) {
    if (step == ArrayText::Step::kNull) {
      elements_->AddNull();
    } else if (step == ArrayText::Step::kBad || !elements_->Add(element)) {
      return false;
    }
  }
  if (array.is_nested()) caveats_.Add(changes::CaveatKind::kFlatArray, name_);
  EndValue();
  return true;
}

Result<std::shared_ptr<arrow::Buffer>> ColumnBuilder::TakeValidity() {
  if (nulls_.empty()) return std::shared_ptr<arrow::Buffer>();
  std::shared_ptr<arrow::Buffer> bits = LH_TRY(arrow::AllocateEmptyBitmap(length_));
  arrow::bit_util::SetBitsTo(bits->mutable_data(), 0, length_, true);
  for (const std::uint32_t row : nulls_) arrow::bit_util::ClearBit(bits->mutable_data(), row);
  nulls_.clear();
  return bits;
}

Result<std::shared_ptr<arrow::Buffer>> ColumnBuilder::TakeValues() {
  arrow::util::InitializeUTF8();
  // The server checks what it is given, but an old one may have kept bytes that no engine can read as text.
  if (form_ == Form::kText && !arrow::util::ValidateUTF8(values_.bytes())) {
    return Fail(ErrorKind::kCorrupt, "column '{}' has text that is not UTF-8", name_)
        .WithHint("Correct the value in the database, or list the column in source.exclude-columns.");
  }
  if (form_ != Form::kBoolean) return TakeAsArrowBuffer(values_);
  std::shared_ptr<arrow::Buffer> bits = LH_TRY(arrow::AllocateEmptyBitmap(length_));
  for (std::int64_t row = 0; const char value : values_.bytes()) {
    arrow::bit_util::SetBitTo(bits->mutable_data(), row++, value != 0);
  }
  values_.Clear();
  return bits;
}

Result<ArrayPtr> ColumnBuilder::Take(changes::Caveats& caveats) {
  const std::int64_t null_count = std::ssize(nulls_);
  arrow::BufferVector buffers;
  arrow::ArrayDataVector children;
  buffers.push_back(LH_TRY(TakeValidity()));
  if (width_ == 0) {
    buffers.push_back(LH_TRY(TakeAsArrowBuffer(offsets_)));
    offsets_.Put<std::int32_t>(0);
  }
  if (elements_) {
    const ArrayPtr elements = LH_TRY(elements_->Take(caveats));
    children.push_back(elements->data());
  } else {
    buffers.push_back(LH_TRY(TakeValues()));
  }
  caveats.Add(std::exchange(caveats_, {}));
  const std::int64_t length = std::exchange(length_, 0);
  return arrow::MakeArray(arrow::ArrayData::Make(type_, length, std::move(buffers), std::move(children), null_count));
}

}  // namespace lakehand::postgres
