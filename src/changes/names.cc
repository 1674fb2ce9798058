#include "changes/names.h"

#include <arrow/api.h>
#include <arrow/util/utf8.h>

#include "avro/names.h"
#include "base/text.h"

namespace lakehand::changes {
namespace {

std::shared_ptr<arrow::ArrayData> WithStoredMemberNames(const std::shared_ptr<arrow::ArrayData>& values) {
  if (values->child_data.empty()) return values;
  auto renamed = values->Copy();
  arrow::FieldVector fields;
  for (auto& child : renamed->child_data) {
    child = WithStoredMemberNames(child);
    const auto& field = values->type->field(static_cast<int>(fields.size()));
    fields.push_back(arrow::field(StoredName(field->name()), child->type, field->nullable()));
  }
  if (values->type->id() == arrow::Type::STRUCT) renamed->type = arrow::struct_(fields);
  if (values->type->id() == arrow::Type::LIST) renamed->type = arrow::list(fields[0]);
  if (values->type->id() == arrow::Type::MAP) renamed->type = std::make_shared<arrow::MapType>(fields[0]);
  return renamed;
}

}  // namespace

std::string StoredName(std::string_view name) { return avro::AllowedName(Trim(name)); }

std::string StoredName(std::string_view name, const Source& source) {
  if (!source.exact_types) return StoredName(name);
  arrow::util::InitializeUTF8();
  name = Trim(name);
  return !name.empty() && arrow::util::ValidateUTF8(name) ? std::string(name) : StoredName(name);
}

std::string FoldedName(std::string_view name) { return Lower(StoredName(name)); }

bool HasName(std::span<const std::string> names, std::string_view name) {
  return !names.empty() && std::ranges::contains(names, FoldedName(name), FoldedName);
}

bool HasName(std::span<const std::string> names, std::string_view name, const Source& source) {
  return !names.empty() && FindByName(names, name, source) != names.end();
}

bool IsSameName(const std::string& a, std::string_view b, const Source& source) { return HasName({&a, 1}, b, source); }

std::string_view Renamed(std::string_view name, const Source& source, std::span<const std::string> siblings) {
  auto found = std::ranges::find(source.renames, name, &Rename::from);
  if (found == source.renames.end()) {
    found = std::ranges::find_if(source.renames, [&](const Rename& rename) {
      return IsSameName(rename.from, name, source) && !std::ranges::contains(siblings, rename.from);
    });
  }
  return found == source.renames.end() ? name : found->to;
}

const DeclaredColumn* FindDeclared(const Source& source, std::string_view name) {
  const auto found = FindByName(source.columns, name, source, &DeclaredColumn::name);
  return found == source.columns.end() ? nullptr : &*found;
}

std::optional<std::string> AsConfigured(std::string_view name, const Source& source) {
  for (const auto names : {std::span(source.key), std::span(source.order_by), std::span(&source.event_time, 1)}) {
    const auto found = FindByName(names, name, source);
    if (found != names.end()) return StoredName(*found, source);
  }
  return std::nullopt;
}

std::shared_ptr<arrow::Field> FindField(const TypePtr& type, std::string_view name, const Source& source) {
  if (!type || type->id() != arrow::Type::STRUCT) return nullptr;
  if (auto exact = static_cast<const arrow::StructType&>(*type).GetFieldByName(std::string(name))) return exact;
  const arrow::FieldVector& fields = type->fields();
  const auto found =
      FindByName(fields, name, source, [](const auto& field) { return std::string_view(field->name()); });
  return found == fields.end() ? nullptr : *found;
}

std::string ColumnName(std::string_view name, const TypePtr& known, const Source& source) {
  if (!source.exact_types) return StoredName(name);
  if (const auto field = FindField(known, name, source)) return field->name();
  return AsConfigured(name, source).value_or(StoredName(name, source));
}

TypePtr MemberIndex::For(std::string_view name) {
  if (!type_ || static_cast<const arrow::StructType&>(*type_).GetFieldIndex(std::string(name)) >= 0) return type_;
  if (by_folded_name_.empty()) {
    for (const auto& field : type_->fields()) by_folded_name_[FoldedName(field->name())].push_back(field);
  }
  const auto alike = by_folded_name_.find(FoldedName(name));
  return alike == by_folded_name_.end() ? nullptr : arrow::struct_(alike->second);
}

std::string NameInUnchanged(std::string_view stored_name) {
  std::string spelling;
  for (const char c : Lower(stored_name)) {
    if (c == ',' || c == '?' || c == '%') {
      spelling += '%' + Hex({&c, 1});
    } else {
      spelling += c;
    }
  }
  return spelling;
}

BatchPtr WithStoredNames(const BatchPtr& batch) {
  arrow::FieldVector fields;
  arrow::ArrayDataVector columns;
  for (int index = 0; index < batch->num_columns(); ++index) {
    columns.push_back(WithStoredMemberNames(batch->column_data(index)));
    fields.push_back(arrow::field(StoredName(batch->column_name(index)), columns.back()->type));
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), batch->num_rows(), std::move(columns));
}

Error SameNameError(std::string_view first, std::string_view second) {
  return Fail(ErrorKind::kUnsupported, "columns '{}' and '{}' have the same name, letter case and punctuation aside",
              first, second)
      .WithHint("Query engines cannot tell them apart. Give one another name under source.rename.");
}

std::string Quoted(std::string_view text) {
  constexpr std::size_t kMostBytes = 60;
  std::size_t end = std::min(kMostBytes, text.size());
  const auto is_within_character = [&] { return (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80; };
  while (end > 0 && end < text.size() && is_within_character()) --end;
  std::string shown(text.substr(0, end));
  arrow::util::InitializeUTF8();
  if (!arrow::util::ValidateUTF8(shown)) {
    std::ranges::replace_if(shown, [](unsigned char c) { return c >= 0x80; }, '?');
  }
  return fmt::format("'{}{}'", shown, end < text.size() ? "..." : "");
}

std::size_t MemberNumbers::LookUp(std::string_view name, std::size_t position,
                                  const std::function<std::string(std::string_view)>& stored_name) {
  const auto [spelling, is_new] = by_spelling_.try_emplace(std::string(name));
  if (is_new) spelling->second = numbers_.try_emplace(Lower(stored_name(name)), numbers_.size()).first->second;
  const std::size_t number = spelling->second;
  if (position == recent_.size()) recent_.emplace_back();
  if (position < recent_.size()) recent_[position] = {std::string(name), number};
  return number;
}

}  // namespace lakehand::changes
