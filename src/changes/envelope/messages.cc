#include "changes/envelope/messages.h"

namespace lakehand::changes {

Status Messages::AddJson(Value& object, std::int64_t offset) {
  Record record{.row = &object};
  if (source_.format == Format::kDebezium) {
    if (!LH_TRY(debezium_.ReadJson(object, record))) return {};
  } else if (source_.format == Format::kDms && IsDmsMessage(object)) {
    if (!LH_TRY(dms_.Read(object, record))) return {};
  }
  record.is_json = true;
  record.offset = offset;
  return sink_(record);
}

Status Messages::AddTyped(Value& object, const std::shared_ptr<const FeedType>& type, std::int64_t row) {
  const Status added = AddDatum(object, type, row);
  return added ? added : added.error().In(fmt::format("row {}", row + 1));
}

Status Messages::AddDatum(Value& object, const std::shared_ptr<const FeedType>& type, std::int64_t offset) {
  Record record{.row = &object, .schema = type};
  if (source_.format == Format::kDebezium && !LH_TRY(debezium_.ReadTyped(object, type, record))) return {};
  record.offset = offset;
  return sink_(record);
}

}  // namespace lakehand::changes
