#include "capture/kafka/message_keys.h"

#include <algorithm>
#include <utility>

#include "changes/names.h"

namespace lakehand::kafka {

MessageKeys::MessageKeys(const changes::Source& source, PayloadReader& reader) : source_(source), reader_(reader) {
  for (const std::string& name : source.key) parts_.push_back({.name = name});
}

Status MessageKeys::Complete(changes::Record& record, const Message& message, bool takes_types) {
  bool is_whole = true;
  for (Part& part : parts_) {
    part.in_row = Find(*record.row, part);
    is_whole = is_whole && HasValue(part.in_row);
  }
  if (is_whole) return {};

  const Result<Payload> key = reader_.ReadKey(message);
  if (!key && !ConcernsMessage(key.error())) return key.error();
  for (Part& part : parts_) part.in_key = !key || HasValue(part.in_row) ? nullptr : FindInKey(*key, part);
  LH_TRY(CheckParts(key));
  if (std::ranges::all_of(parts_, [](const Part& part) { return part.in_key == nullptr; })) return {};
  JoinRow(record, *key);
  if (takes_types && key->type) JoinSchema(record, *key);
  return {};
}

FeedTypePtr MessageKeys::KeyPartOf(const FeedTypePtr& schema) const {
  if (!schema) return nullptr;
  std::vector<changes::FeedType> columns;
  for (const changes::FeedType& column : schema->children) {
    const auto is_it = [&](const Part& part) { return Means(column.name, part); };
    if (column.children.empty() && std::ranges::any_of(parts_, is_it)) columns.push_back(column);
  }
  if (columns.empty()) return nullptr;
  return std::make_shared<const changes::FeedType>(changes::FeedType::Struct(std::move(columns)));
}

bool MessageKeys::Means(std::string_view name, const Part& part) const {
  return changes::IsSameName(part.name, changes::Renamed(name, source_), source_);
}

const changes::Value* MessageKeys::Find(const changes::Value& object, Part& part) const {
  if (const changes::Value* member = part.spelling ? changes::MemberOf(&object, *part.spelling) : nullptr) {
    return member;
  }
  for (const changes::Value& member : changes::Children(object)) {
    if (member.kind == changes::Kind::kHidden || !Means(member.name, part)) continue;
    part.spelling = std::string(member.name);
    return &member;
  }
  return nullptr;
}

// The key that DMS sends may be the table's name.
const changes::Value* MessageKeys::FindInKey(const Payload& key, Part& part) const {
  if (changes::IsObject(key.root)) return Find(*key.root, part);
  return parts_.size() == 1 && source_.format != changes::Format::kDms ? key.root : nullptr;
}

// A Hudi table needs a value in one of its key columns, and an Iceberg table in each.
Status MessageKeys::CheckParts(const Result<Payload>& key) const {
  const auto has_value = [](const Part& part) { return HasValue(part.in_row) || HasValue(part.in_key); };
  const bool allows_null = !source_.exact_types && std::ranges::any_of(parts_, has_value);
  for (const Part& part : parts_) {
    if (has_value(part) || (allows_null && (part.in_row != nullptr || part.in_key != nullptr))) continue;
    if (!key) return key.error();
    return Fail(ErrorKind::kCorrupt, "neither the value nor the key has a value for the key column '{}'", part.name)
        .WithHint("Check the table's `key`. If the column has another name here, map it under source.rename.");
  }
  return {};
}

void MessageKeys::JoinRow(changes::Record& record, const Payload& key) {
  const auto append = [&](const changes::Value& value) { row_.insert(row_.end(), &value, &value + value.size); };
  row_.assign(1, *record.row);
  for (const Part& part : parts_) {
    if (part.in_key == nullptr) continue;
    const std::size_t start = row_.size();
    append(*part.in_key);
    if (part.in_key == key.root) row_[start].name = part.name;
  }
  for (const changes::Value& member : changes::Children(*record.row)) {
    const auto replaces_it = [&](const Part& part) { return part.in_key != nullptr && part.in_row == &member; };
    if (std::ranges::none_of(parts_, replaces_it)) append(member);
  }
  row_.front().size = static_cast<std::uint32_t>(row_.size());
  record.row = row_.data();
}

void MessageKeys::JoinSchema(changes::Record& record, const Payload& key) {
  if (record.schema != row_schema_ || key.type != key_schema_) {
    joined_schema_ = row_schema_ = record.schema;
    key_schema_ = key.type;
    std::vector<changes::FeedType> given = key.type->children;
    if (!changes::IsObject(key.root)) {
      given.assign(1, *key.type);
      given.front().name = parts_.front().name;
    }
    std::vector<changes::FeedType> columns;
    if (row_schema_) columns = row_schema_->children;
    const std::size_t own = columns.size();
    for (const changes::FeedType& column : given) {
      if (!std::ranges::contains(columns, column.name, &changes::FeedType::name)) columns.push_back(column);
    }
    if (columns.size() > own) {
      joined_schema_ = std::make_shared<const changes::FeedType>(changes::FeedType::Struct(std::move(columns)));
    }
  }
  record.schema = joined_schema_;
}

}  // namespace lakehand::kafka
