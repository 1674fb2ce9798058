#include "changes/envelope/dms_messages.h"

#include <algorithm>
#include <array>

#include "base/written_time.h"
#include "changes/envelope/log_position.h"
#include "changes/names.h"

namespace lakehand::changes {
namespace {

constexpr auto kOperations = std::to_array<std::pair<std::string_view, Op>>({{"load", Op::kLoad},
                                                                             {"insert", Op::kInsert},
                                                                             {"update", Op::kUpdate},
                                                                             {"delete", Op::kDelete},
                                                                             {"truncate-table", Op::kTruncate},
                                                                             {"drop-table", Op::kDropTable}});

Result<std::optional<std::int64_t>> TimeOf(const Value* metadata, std::string_view name) {
  const std::string_view text = TextOf(MemberOf(metadata, name));
  if (text.empty()) return std::nullopt;
  const auto time = ParseWrittenTime(text, "");
  if (!time || !time->is_iso) return Fail(ErrorKind::kCorrupt, "the {} {} is not a time", name, Quoted(text));
  return time->local_us - time->offset_us.value_or(0);
}

// Returns the message's before image, or null. The DMS task's BeforeImageSettings choose the member's name.
const Value* BeforeImageOf(const Value& message) {
  for (const Value& member : Children(message)) {
    if (IsObject(&member) && member.name != "data" && member.name != "metadata") return &member;
  }
  return nullptr;
}

}  // namespace

bool IsDmsMessage(const Value& message) { return MemberOf(MemberOf(&message, "metadata"), "operation") != nullptr; }

std::pair<std::string_view, std::string_view> TableOfDmsMessage(const Value& message) {
  const Value* metadata = MemberOf(&message, "metadata");
  return {TextOf(MemberOf(metadata, "schema-name")), TextOf(MemberOf(metadata, "table-name"))};
}

// A commit time may have whole seconds only. The time of sending breaks its ties.
Status DmsMessages::SetTimes(const Value* metadata, Record& record) {
  const auto sent_us = LH_TRY(TimeOf(metadata, "timestamp"));
  const auto committed_us = LH_TRY(TimeOf(metadata, "commit-timestamp"));
  record.time_us = committed_us > 0 ? committed_us : sent_us;
  if (!sent_us) return {};
  // A change that was committed before a stored one was sent must not lose to it.
  if (record.time_us <= source_.sent_times_until_us) record.time_us = std::min(*sent_us, source_.sent_times_until_us);
  MakeDmsPosition(*sent_us, position_);
  record.position = position_;
  return {};
}

Result<bool> DmsMessages::Read(Value& message, Record& record) {
  const Value* metadata = MemberOf(&message, "metadata");
  const auto fact = [&](std::string_view name) { return TextOf(MemberOf(metadata, name)); };
  const std::string_view operation = fact("operation");
  const auto* known = std::ranges::find(kOperations, operation, [](const auto& pair) { return pair.first; });
  const bool is_event = known != kOperations.end() && known->second >= Op::kTruncate;
  if (fact("record-type") == "control" && !is_event) return false;
  const auto [schema, table] = TableOfDmsMessage(message);
  if (IsDmsControlTable(table)) return false;
  if (!LH_TRY(tables_.Keeps({}, schema, table))) return false;
  if (known == kOperations.end()) {
    return Fail(ErrorKind::kCorrupt, "the operation {} is none of load, insert, update and delete", Quoted(operation));
  }
  record = {.op = known->second};
  LH_TRY(SetTimes(metadata, record));
  if (is_event) return true;
  record.row = MemberOf(&message, "data");
  if (!IsObject(record.row)) return Fail(ErrorKind::kCorrupt, "the operation '{}' has no row in 'data'", operation);
  if (record.op == Op::kUpdate) record.before = BeforeImageOf(message);
  return true;
}

}  // namespace lakehand::changes
