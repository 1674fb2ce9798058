#include "capture/kafka/message_records.h"

#include <utility>

#include <arrow/api.h>

#include "changes/hashing.h"
#include "merge/shuffle.h"

namespace lakehand::kafka {

MessageRecords::MessageRecords(const DecodedTable& table, MessageOrder& order, PayloadReader& reader,
                               changes::RecordSink sink)
    : rules_(table.rules),
      source_(rules_->source),
      known_(table.columns ? arrow::struct_(table.columns->fields()) : TypePtr()),
      order_(order),
      sink_(std::move(sink)),
      take_([this](changes::Record& record) { return Take(record); }),
      observer_(source_, ""),
      messages_(source_, observer_.caveats(), take_),
      keys_(source_, reader),
      editor_(source_, "", known_, observer_),
      schema_(table.key_type),
      has_rows_(table.columns != nullptr) {
  // A filter accepts the first table that it meets, and from then on refuses any other.
  LH_CHECK(messages_.tables().Keeps(table.named.database, table.named.schema, table.named.table).has_value());
}

Status MessageRecords::Add(const Message& message, const Payload& value) {
  if (value.root == nullptr) return AddTombstone(message);
  message_ = &message;
  is_upsert_ = false;
  LH_TRY(value.is_json ? messages_.AddJson(*value.root, message.offset)
                       : messages_.AddDatum(*value.root, value.type, message.offset));
  // A message that Source::table leaves out may be a delete too, and its tombstone is not ours.
  if (!is_upsert_ && message.key) order_.NoteDelete(message, Fingerprint(*message.key));
  return {};
}

changes::Observations MessageRecords::Finish(DecodedTable& table) {
  if (const auto& named = messages_.tables().kept()) table.named = *named;
  table.key_type = keys_.KeyPartOf(schema_);
  changes::Observations seen = observer_.Finish();
  std::erase_if(seen.caveats.all, [&](const changes::Caveat& caveat) {
    return caveat.kind == changes::CaveatKind::kNoDeleteMarks ||
           (caveat.kind == changes::CaveatKind::kNoPosition && order_.basis == MessageOrder::Basis::kOffsets);
  });
  return seen;
}

Status MessageRecords::Take(changes::Record& record) {
  if (record.row != nullptr) LH_TRY(keys_.Complete(record, *message_, /*takes_types=*/true));
  order_.Place(*message_, record);
  if (record.row == nullptr) return sink_(record);
  LH_TRY(Edit(record));
  is_upsert_ = record.op != changes::Op::kDelete;
  return {};
}

// A tombstone has the schema of the last row, so that its key is read as that row's was, and the batch goes on.
Status MessageRecords::AddTombstone(const Message& message) {
  changes::Value no_columns{.kind = changes::Kind::kObject};
  changes::Record record{.row = &no_columns, .schema = schema_, .op = changes::Op::kDelete, .offset = message.offset};
  if (!message.key || !order_.PlaceTombstone(message, Fingerprint(*message.key), record)) return {};
  LH_TRY(keys_.Complete(record, message, /*takes_types=*/!has_rows_).In("the tombstone"));
  return Edit(record);
}

Status MessageRecords::Edit(changes::Record& record) {
  schema_ = record.schema;
  has_rows_ = true;
  LH_TRY(observer_.Admit(record));
  return editor_.Edit(record, sink_);
}

// The fingerprint is saved in the checkpoint, where it must not give a hashed value away.
std::string MessageRecords::Fingerprint(std::string_view key) const {
  return source_.hashed.empty() ? fmt::to_string(merge::HashKey(key)) : changes::KeyedHash(source_.hash_key, key);
}

}  // namespace lakehand::kafka
