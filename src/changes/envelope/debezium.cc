#include "changes/envelope/debezium.h"

#include <algorithm>
#include <array>

#include "base/numbers.h"
#include "base/text.h"
#include "base/time.h"
#include "changes/envelope/debezium_schema.h"
#include "changes/envelope/log_position.h"
#include "changes/names.h"

namespace lakehand::changes {

// MessageMetadata holds what a message says beside its row. A field is empty if the message lacks it.
struct DebeziumMessages::MessageMetadata : LogFields {
  std::string_view op, connector, snapshot;
  std::optional<std::string_view> deleted;
  std::string_view db, schema, table, collection;
  std::string_view ts_ms, ts_us, processed_ms;

  // Sets the field for the member `name` of the message's `source` object. Returns false if that member is not used.
  bool Set(std::string_view name, std::string_view text) {
    using Entry = std::pair<std::string_view, std::string_view MessageMetadata::*>;
    static constexpr auto kMembers = std::to_array<Entry>({{"db", &MessageMetadata::db},
                                                           {"schema", &MessageMetadata::schema},
                                                           {"table", &MessageMetadata::table},
                                                           {"ts_ms", &MessageMetadata::ts_ms},
                                                           {"ts_us", &MessageMetadata::ts_us},
                                                           {"lsn", &MessageMetadata::lsn},
                                                           {"sequence", &MessageMetadata::sequence},
                                                           {"connector", &MessageMetadata::connector},
                                                           {"snapshot", &MessageMetadata::snapshot},
                                                           {"file", &MessageMetadata::file},
                                                           {"pos", &MessageMetadata::pos},
                                                           {"row", &MessageMetadata::row},
                                                           {"commit_lsn", &MessageMetadata::commit_lsn},
                                                           {"change_lsn", &MessageMetadata::change_lsn},
                                                           {"event_serial_no", &MessageMetadata::event_serial_no},
                                                           {"scn", &MessageMetadata::scn},
                                                           {"commit_scn", &MessageMetadata::commit_scn},
                                                           {"collection", &MessageMetadata::collection}});
#pragma GCC unroll 32
    for (const auto& [known, field] : kMembers) {
      if (name != known) continue;
      this->*field = text;
      return true;
    }
    return false;
  }

  // Returns the time of the change, or else the time when Debezium processed it. A snapshot may have 0 for the former.
  [[nodiscard]] std::optional<std::int64_t> Micros() const {
    constexpr std::int64_t kYear10000Us = kYear10000Ms * 1000;
    for (const auto& [text, unit_us] : {std::pair{ts_us, 1}, {ts_ms, 1000}, {processed_ms, 1000}}) {
      const std::int64_t count = text.empty() ? 0 : ParseLong(text).value_or(0);
      if (count > 0 && count < kYear10000Us / unit_us) return count * unit_us;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool IsOfMongoDb() const { return connector == "mongodb" || !collection.empty(); }

  // MySQL, MariaDB and SQL Server log the whole of an old row, so their messages have no fillers.
  [[nodiscard]] bool MayHaveFillers() const {
    return pos.empty() && commit_lsn.empty() && connector != "mysql" && connector != "mariadb" &&
           connector != "sqlserver";
  }

  [[nodiscard]] Op Operation() const {
    if (op == "d" || deleted == "true") return Op::kDelete;
    if (op == "t") return Op::kTruncate;
    // PostgreSQL's incremental snapshots have a sequence and no lsn.
    if (op == "r") return snapshot == "incremental" || (lsn.empty() && !sequence.empty()) ? Op::kUpdate : Op::kSnapshot;
    return op.empty() ? Op::kUnknown : op == "c" ? Op::kInsert : Op::kUpdate;
  }

  [[nodiscard]] SnapshotMark Mark() const {
    if (snapshot.starts_with("first")) return SnapshotMark::kFirst;
    if (snapshot.starts_with("last")) return SnapshotMark::kLast;
    return snapshot == "true" || !lsn.empty() ? SnapshotMark::kMiddle : SnapshotMark::kUnknown;
  }
};

namespace {

[[gnu::always_inline]] inline bool Has(const Value& object, std::string_view name) {
  return MemberOf(&object, name) != nullptr;
}

bool HasAddedFields(const Value& payload) { return Has(payload, "__op") || Has(payload, "__deleted"); }

// Returns whether the message is a schema change, the start or end of a transaction, or a heartbeat.
bool IsControlMessage(const Value& payload) {
  if (IsObject(MemberOf(&payload, "source")) && (Has(payload, "ddl") || Has(payload, "tableChanges"))) return true;
  if (Has(payload, "status") && Has(payload, "event_count") && Has(payload, "data_collections")) return true;
  return payload.size == 2 && Has(payload, "ts_ms");
}

bool IsCloudEvent(const Value& payload) {
  return Has(payload, "specversion") &&
         (Has(payload, "iodebeziumop") || TextOf(MemberOf(&payload, "type")).starts_with("io.debezium"));
}

}  // namespace

DebeziumMessages::DebeziumMessages(const Source& source, Caveats& caveats)
    : source_(source),
      caveats_(caveats),
      tables_(source),
      needs_position_(std::ranges::contains(source.order_by, kSourcePosition)) {}

// A table may have columns called op, before, after and source, so it is the row's other members that tell.
bool DebeziumMessages::IsEnvelope(const Value& payload) const {
  if (!Has(payload, "op") || HasAddedFields(payload)) return false;
  const auto has_object = [&](std::string_view name) { return IsObject(MemberOf(&payload, name)); };
  if (has_object("source")) return true;
  const auto is_row_key = [&](const std::string& key) { return Has(payload, key); };
  if (!source_.key.empty() && std::ranges::all_of(source_.key, is_row_key)) return false;
  return has_object("after") || has_object("before") || (Has(payload, "before") && Has(payload, "after"));
}

// Flattening adds fields such as __op and __source_ts_ms. Those that the pipeline names stay columns.
void DebeziumMessages::TakeAddedFields(Value& row, MessageMetadata& facts) const {
  constexpr std::string_view kSourcePrefix = "source_";
  for (Value& field : Children(row)) {
    if (!field.name.starts_with("__")) continue;
    const std::string_view name = field.name.substr(2);
    if (name == "op") {
      facts.op = field.text;
    } else if (name == "deleted") {
      facts.deleted = field.text;
    } else if (name == "ts_ms") {
      facts.processed_ms = field.text;
    } else if (name == "ts_us" ||
               !facts.Set(name.substr(name.starts_with(kSourcePrefix) ? kSourcePrefix.size() : 0), field.text)) {
      continue;
    }
    const bool is_named = field.name == source_.event_time || std::ranges::contains(source_.key, field.name) ||
                          std::ranges::contains(source_.order_by, field.name) ||
                          std::ranges::contains(source_.columns, field.name, &DeclaredColumn::name) ||
                          std::ranges::contains(source_.renames, field.name, &Rename::from) ||
                          std::ranges::contains(source_.stored_fields, field.name);
    if (!is_named) field.kind = Kind::kHidden;
  }
}

Result<bool> DebeziumMessages::Read(Value& payload, bool is_envelope, Record& record) {
  MessageMetadata facts;
  Value* row = &payload;
  if (is_envelope) {
    facts.op = TextOf(MemberOf(&payload, "op"));
    facts.processed_ms = TextOf(MemberOf(&payload, "ts_ms"));
    if (const Value* origin = MemberOf(&payload, "source"); IsObject(origin)) {
      for (const Value& member : Children(*origin)) facts.Set(member.name, member.text);
    }
    row = MemberOf(&payload, facts.op == "d" ? "before" : "after");
  } else if (const bool is_row = HasAddedFields(payload); !is_row && IsControlMessage(payload)) {
    return false;
  } else if (!is_row && IsCloudEvent(payload)) {
    return Fail(ErrorKind::kUnsupported, "messages in the CloudEvents format cannot be read")
        .WithHint("Have the connector write them with org.apache.kafka.connect.json.JsonConverter.");
  } else {
    TakeAddedFields(*row, facts);
  }
  const std::string_view table = facts.table.empty() ? facts.collection : facts.table;
  if (facts.op == "m" || !LH_TRY(tables_.Keeps(facts.db, facts.schema, table))) return false;
  if (facts.op.empty() ? is_envelope : facts.op.size() > 1 || !std::string_view("crudt").contains(facts.op)) {
    return Fail(ErrorKind::kCorrupt, "the op {} is none of c, r, u, d and t", Quoted(facts.op));
  }
  const bool has_position = MakePosition(facts, facts.op == "r", position_);
  record = {.op = facts.Operation(),
            .mark = facts.Mark(),
            .may_have_fillers = facts.MayHaveFillers(),
            .time_us = facts.Micros(),
            .position = position_};
  if (record.op == Op::kTruncate) return true;
  if (!IsObject(row) && facts.IsOfMongoDb()) {
    return Fail(ErrorKind::kUnsupported, "MongoDB's envelope, which holds a document as text, cannot be read")
        .WithHint("Flatten the messages with the transform ExtractNewDocumentState.");
  }
  if (!IsObject(row)) {
    return Fail(ErrorKind::kCorrupt, "the op '{}' has no row in '{}'", facts.op, facts.op == "d" ? "before" : "after");
  }
  record.row = row;
  if (const Value* before = is_envelope && facts.op == "u" ? MemberOf(&payload, "before") : nullptr; IsObject(before)) {
    record.before = before;
  }
  if (!has_position && needs_position_) caveats_.Add(CaveatKind::kNoPosition, "");
  if (!is_envelope && !facts.deleted && record.op != Op::kDelete) caveats_.Add(CaveatKind::kNoDeleteMarks, "");
  return true;
}

Result<bool> DebeziumMessages::ReadJson(Value& message, Record& record) {
  Value* payload = MemberOf(&message, "payload");
  Value* schema = MemberOf(&message, kSchema);
  const bool is_wrapped = payload != nullptr && message.size == 1 + payload->size + (schema == nullptr ? 0 : 1);
  if (!is_wrapped) payload = &message;
  // Outside a wrapper, `schema` is a column of that name, which the parser has left unopened.
  if (!is_wrapped && IsObject(schema)) schema->kind = Kind::kString;
  if (payload->kind == Kind::kNull) return false;
  if (!IsObject(payload)) return Fail(ErrorKind::kCorrupt, "the payload is not an object");
  const bool is_envelope = IsEnvelope(*payload);
  if (!LH_TRY(Read(*payload, is_envelope, record))) return false;
  if (!is_wrapped || !IsObject(schema) || record.row == nullptr) return true;
  if (schema->text != schema_text_) {
    schema_ = std::make_shared<const FeedType>(LH_TRY(ParseDebeziumSchema(schema->text, is_envelope)));
    schema_text_ = schema->text;
  }
  record.schema = schema_;
  return true;
}

Result<bool> DebeziumMessages::ReadTyped(Value& message, const std::shared_ptr<const FeedType>& type, Record& record) {
  const bool is_envelope = IsEnvelope(message);
  if (!LH_TRY(Read(message, is_envelope, record))) return false;
  record.schema = type;
  if (!is_envelope || record.row == nullptr) return true;
  // Both images have one type. Keeping to one of them keeps deletes and other changes in the same batch.
  auto row = std::ranges::find(type->children, "after", &FeedType::name);
  if (row == type->children.end() || row->children.empty()) {
    row = std::ranges::find(type->children, record.row->name, &FeedType::name);
  }
  record.schema = row == type->children.end() ? nullptr : std::shared_ptr<const FeedType>(type, &*row);
  return true;
}

}  // namespace lakehand::changes
