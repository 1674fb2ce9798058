#include "capture/kafka/message_order.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace lakehand::kafka {
namespace {

PartitionOrder& OrderOfPartition(std::vector<PartitionOrder>& partitions, std::int32_t number) {
  auto found = std::ranges::lower_bound(partitions, number, {}, &PartitionOrder::partition);
  if (found == partitions.end() || found->partition != number) {
    found = partitions.insert(found, PartitionOrder{.partition = number});
  }
  return *found;
}

void PlaceInSourceLog(PartitionOrder& partition, changes::Record& record) {
  constexpr std::string_view kLeastPosition = "0";
  if (record.position.empty()) {
    record.position = partition.position.empty() ? kLeastPosition : std::string_view(partition.position);
  } else if (record.op == changes::Op::kSnapshot) {
    partition.position = record.position;
    partition.tombstone.clear();
  } else if (record.position > partition.position) {
    partition.position = record.position;
  } else if (record.row != nullptr && record.position < partition.tombstone) {
    record.position = partition.tombstone;
  }
}

}  // namespace

void MessageOrder::Place(const Message& message, changes::Record& record) {
  if (basis == Basis::kUndecided) basis = record.position.empty() ? Basis::kOffsets : Basis::kLog;
  if (!record.time_us) record.time_us = message.time_us;
  PartitionOrder& partition = OrderOfPartition(partitions, message.partition);
  partition.deleted_key.clear();
  if (basis == Basis::kLog) {
    PlaceInSourceLog(partition, record);
    return;
  }
  // The offsets of a topic that is made again start anew, and its timestamps need not be later.
  if (message.offset < partition.offset) ++partition.time_us;
  partition.offset = message.offset;
  partition.time_us = std::max(partition.time_us, message.time_us);
  spelling.clear();
  fmt::format_to(std::back_inserter(spelling), "{:020}.{:020}", partition.time_us, message.offset);
  record.position = spelling;

  const bool is_snapshot = record.op == changes::Op::kSnapshot;
  met_new_snapshot |= is_snapshot && partition.has_changes;
  partition.has_changes = !is_snapshot;
  if (!is_snapshot) return;
  // The pipeline knows a snapshot's rows by their one position, and would take each of these for a new snapshot.
  record.op = changes::Op::kUpdate;
  record.may_have_fillers = false;
}

void MessageOrder::NoteDelete(const Message& message, std::string fingerprint) {
  OrderOfPartition(partitions, message.partition).deleted_key = std::move(fingerprint);
}

bool MessageOrder::PlaceTombstone(const Message& message, std::string_view fingerprint, changes::Record& record) {
  PartitionOrder& partition = OrderOfPartition(partitions, message.partition);
  if (partition.deleted_key == fingerprint) return false;
  if (basis == Basis::kLog) {
    // The first message that a partition has ever had can only concern a row that came through another.
    if (partition.position.empty() && message.offset == 0) {
      partition.position = std::ranges::max_element(partitions, {}, &PartitionOrder::position)->position;
    }
    if (partition.position.empty()) return false;
    partition.tombstone = partition.position;
  }
  Place(message, record);
  return true;
}

}  // namespace lakehand::kafka
