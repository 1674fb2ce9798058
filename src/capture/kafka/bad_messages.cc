#include "capture/kafka/bad_messages.h"

#include <map>
#include <string>
#include <utility>

#include <arrow/util/base64.h>

namespace lakehand::kafka {
namespace {

// The settings may be at fault, or the topic may hold nothing that can be read. Skipping would then lose all of it.
bool MayBeOneBadMessage(const DecodeAttempt& attempt, const Error& error) {
  return error.kind == ErrorKind::kCorrupt ||
         (error.kind == ErrorKind::kUnsupported && !attempt.state().tables.empty());
}

// Without a table of its own, a message goes by the rules of the topic's first table, or else by those of the topic.
Result<capture::RulesPtr> RulesForStrayMessage(const TopicSettings& settings, const DecoderState& state) {
  if (!state.tables.empty()) {
    const DecodedTable& first = state.tables.begin()->second;
    if (first.rules) return first.rules;
    return settings.find_rules(first.source);
  }
  capture::SourceTable table = TableOfMessages(settings.topic, {});
  table.key = {"_unknown_key"};  // No table without a key has rules.
  return settings.find_rules(table);
}

std::string LineOfBadMessage(const std::string& topic, const BadMessage& bad, bool with_bytes) {
  const Message& message = bad.message;
  Json line = Json::object();
  line["topic"] = topic;
  line["partition"] = message.partition;
  line["offset"] = message.offset;
  line["error"] = bad.error.message;
  if (with_bytes && message.key) line["key"] = arrow::util::base64_encode(*message.key);
  if (with_bytes && message.value) line["value"] = arrow::util::base64_encode(*message.value);
  return DumpJson(line) + "\n";
}

struct SetAsideFile {
  capture::RulesPtr table;  // The table is null if only bad messages have shown it, so that no file can count them.
  std::string name;
  std::string lines;
  std::int64_t count = 0;
};

}  // namespace

bool SkipsBadMessage(const TopicSettings& settings, const DecodeAttempt& attempt, const Error& error) {
  if (!MayBeOneBadMessage(attempt, error)) return false;
  if (const DecodedTable* table = attempt.last_table()) return table->rules->skips_bad_messages;
  const Result<capture::RulesPtr> rules = RulesForStrayMessage(settings, attempt.state());
  return rules && (*rules)->skips_bad_messages;
}

Error StopAtBadMessage(const TopicSettings& settings, const DecodeAttempt& attempt, const Message& message,
                       const Error& error) {
  Error stop =
      error.In(fmt::format("topic {}, partition {}, offset {}", settings.topic, message.partition, message.offset));
  if (MayBeOneBadMessage(attempt, error)) {
    if (!stop.hint.empty()) stop.hint += ' ';
    stop.hint += "To go on without such messages, set `source.on-bad-file: skip`.";
  }
  return stop.Permanent();
}

Status SetBadMessagesAside(const Env& env, const TopicSettings& settings, const DecoderState& state,
                           std::span<const BadMessage> messages, capture::Recorder& recorder) {
  capture::RulesPtr stray;
  // Only the table's own rules tell whether a message holds values that no file may have.
  const bool knows_stray_table = settings.format == changes::Format::kPlain ||
                                 (settings.format == changes::Format::kDebezium && !state.tables.empty());
  std::map<std::string, SetAsideFile> files;
  for (const BadMessage& bad : messages) {
    if (!bad.table && !stray) stray = LH_TRY(RulesForStrayMessage(settings, state));
    const capture::RulesPtr& own = bad.table ? bad.table : stray;
    const bool with_bytes =
        (bad.table || knows_stray_table) && own->source.excluded.empty() && own->source.hashed.empty();
    SetAsideFile& file = files[own->name];
    if (file.count++ == 0) {
      file.name = fmt::format("{}+{}+{}", settings.topic, bad.message.partition, bad.message.offset);
      if (state.tables.contains(own->name)) file.table = own;
    }
    file.lines += LineOfBadMessage(settings.topic, bad, with_bytes);
  }
  for (const auto& [table, file] : files) {
    const std::string path = LH_TRY(recorder.SetAside(table, file.name, file.lines));
    if (!file.table) {
      env.events.Warn(fmt::format("topic {}: bad messages were skipped, and their changes are lost: {} set aside in {}",
                                  settings.topic, file.count, path));
      continue;
    }
    changes::Caveats caveats;
    caveats.Add(changes::CaveatKind::kBadMessage, "", file.count);
    changes::CapturedRows rows = LH_TRY(RowsOfCaveats(std::move(caveats)));
    LH_TRY(recorder.Add(file.table, std::move(rows)));
  }
  return {};
}

}  // namespace lakehand::kafka
