#include "capture/kafka/topic_decoder.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <arrow/api.h>
#include <arrow/util/base64.h>

#include "avro/binary.h"
#include "changes/hashing.h"
#include "memory_store.h"
#include "rows/row_text.h"
#include "testing.h"

namespace lakehand::kafka {
namespace {

using changes::Format;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

struct SentMessage {
  std::optional<std::string> key;
  std::optional<std::string> value;
  std::int32_t partition = 0;
  std::int64_t time_us = 1000;
};

// What an ingest gets from a table's captured files.
struct ReadBack {
  std::vector<std::string> rows;  // An upsert is CSV, and a delete is a minus sign and its `id`.
  std::vector<std::string> positions;
  std::vector<std::int64_t> times;
  std::vector<std::string> types;  // Each batch has an element.
  std::size_t key_changes = 0;
  changes::Observations seen;

  Status Add(const changes::Changes& batch) {
    const auto* deletes = static_cast<const arrow::BooleanArray*>(batch.is_delete.get());
    for (std::int64_t row = 0; row < batch.rows->num_rows(); ++row) {
      if (deletes != nullptr && deletes->Value(row)) {
        rows.push_back("-" + Must(ValueText(*batch.rows->GetColumnByName("id"), row)));
      } else {
        rows.emplace_back(Trim(Must(ToCsv(batch.rows->Slice(row, 1)))));
      }
      positions.push_back(Must(ValueText(*batch.source_position, row)));
      times.push_back(static_cast<const arrow::TimestampArray&>(*batch.source_time).Value(row));
    }
    std::vector<std::string> names;
    for (const auto& field : batch.rows->schema()->fields()) names.push_back(field->ToString());
    types.push_back(fmt::to_string(fmt::join(names, ", ")));
    key_changes += batch.key_changes.size();
    return {};
  }

  [[nodiscard]] std::int64_t CountOf(changes::CaveatKind kind) const {
    std::int64_t count = 0;
    for (const changes::Caveat& caveat : seen.caveats.all) count += caveat.kind == kind ? caveat.count : 0;
    return count;
  }
};

class TopicDecoderTest : public testing::Test {
 protected:
  // Each call is one capture, with a new decoder. Offsets go on from those of the messages that were taken.
  Result<Taken> Capture(const std::vector<SentMessage>& sent) {
    Must(recorder.Begin());
    const std::vector<Message> messages = Numbered(sent);
    const auto decoder = LH_TRY(TopicDecoder::Create(world.env, MakeSettings(), saved[topic]));
    Taken taken = LH_TRY(decoder->Take(messages, recorder));
    Must(recorder.Commit());
    saved[topic] = Must(ParseJson(DumpJson(decoder->Save())));
    for (std::size_t i = 0; i < taken.count; ++i) next_offsets[messages[i].partition] = messages[i].offset + 1;
    return taken;
  }

  void CaptureAll(const std::vector<SentMessage>& sent) {
    const Taken taken = Must(Capture(sent));
    EXPECT_EQ(taken.stop.value_or(Error()).message, "");
    EXPECT_EQ(taken.count, sent.size());
  }

  // The message and the hint.
  std::string StopOf(const std::vector<SentMessage>& sent, std::size_t count) {
    const Taken taken = Must(Capture(sent));
    EXPECT_EQ(taken.count, count);
    return taken.stop ? taken.stop->message + " " + taken.stop->hint : "no stop";
  }

  std::vector<Message> Numbered(const std::vector<SentMessage>& sent) const {
    std::map<std::int32_t, std::int64_t> offsets = next_offsets;
    std::vector<Message> messages;
    for (const SentMessage& one : sent) {
      Message& message = messages.emplace_back();
      message.partition = one.partition;
      message.offset = offsets[one.partition]++;
      message.time_us = one.time_us;
      if (one.key) message.key = std::string_view(*one.key);
      if (one.value) message.value = std::string_view(*one.value);
    }
    return messages;
  }

  TopicSettings MakeSettings() {
    TopicSettings settings{.topic = topic, .format = source.format};
    settings.dms_tables.excluded = excluded_tables;
    settings.find_rules = [this](const capture::SourceTable& table) { return RulesOf(table); };
    if (schemas.empty()) return settings;
    settings.find_schema = [this](std::int32_t id) -> Result<avro::Schema> {
      if (is_registry_down) return Fail(ErrorKind::kTransient, "the registry is down");
      if (!schemas.contains(id)) return Fail(ErrorKind::kCorrupt, "no schema {}", id);
      return avro::Schema::Parse(schemas.at(id));
    };
    return settings;
  }

  Result<capture::RulesPtr> RulesOf(const capture::SourceTable& table) const {
    capture::TableRules rules{.name = table.name(), .source = source, .skips_bad_messages = skips};
    rules.source.is_captured = true;
    if (source.key.empty()) rules.source.key = table.key;
    if (rules.source.key.empty()) return Fail(ErrorKind::kUsage, "{} has no key", table.name());
    return std::make_shared<const capture::TableRules>(std::move(rules));
  }

  std::vector<std::string> Tables() const {
    std::vector<std::string> names;
    const auto checkpoint = recorder.committed();
    for (const capture::CapturedTable& table : checkpoint->tables) {
      names.push_back(fmt::format("{}({})", table.source.name(), fmt::join(table.source.key, ",")));
    }
    return names;
  }

  ReadBack Read(const std::string& name = "orders") {
    ReadBack read;
    const auto checkpoint = recorder.committed();
    const capture::CapturedTable* table = checkpoint->Find(name);
    if (table == nullptr) return read;
    const capture::RulesPtr rules = Must(RulesOf(table->source));
    const std::string folder = capture::FolderOf("/raw", name);
    const auto add = [&](const changes::Changes& batch) { return read.Add(batch); };
    for (const ObjectInfo& file : Must(store.List(folder, Depth::kAllFiles))) {
      if (!checkpoint->Counts(*table, file.path)) continue;
      const ObjectInfo whole = Must(store.Stat(JoinPath(folder, file.path)));
      read.seen.Add(Must(changes::ReadChanges(store, whole, {}, rules->source, nullptr, add)));
    }
    return read;
  }

  // The bytes of every file whose path has `part`.
  std::string Stored(std::string_view part = "") {
    std::string bytes;
    for (const ObjectInfo& file : Must(store.List("/raw", Depth::kAllFiles))) {
      if (file.path.contains(part)) bytes += Must(store.GetVersioned(JoinPath("/raw", file.path))).bytes;
    }
    return bytes;
  }

  std::string Avro(std::int32_t id, std::string_view json) const {
    const avro::Schema schema = Must(avro::Schema::Parse(schemas.at(id)));
    std::string bytes(4, '\0');
    bytes += static_cast<char>(id);
    Must(avro::Encode(schema, Must(avro::ValueFromJson(schema, Must(ParseJson(json)))), bytes));
    return bytes;
  }

  static std::string KeyOf(int id) { return fmt::format(R"({{"id":{}}})", id); }
  static std::string RowOf(int id, std::string_view v) { return fmt::format(R"({{"id":{},"v":"{}"}})", id, v); }
  static SentMessage Plain(int id, std::string_view v) { return {KeyOf(id), RowOf(id, v)}; }
  static SentMessage Tombstone(int id, std::int32_t partition = 0) { return {KeyOf(id), std::nullopt, partition}; }

  static std::string Envelope(char op, int lsn, std::string_view row, std::string_view table = "orders") {
    return fmt::format(R"({{"op":"{}","{}":{},"source":{{"db":"shop","schema":"public","table":"{}","ts_ms":7,)"
                       R"("lsn":{},"sequence":"[\"1\",\"{}\"]"}}}})",
                       op, op == 'd' ? "before" : "after", row, table, lsn, lsn);
  }
  static SentMessage Change(char op, int lsn, int id, std::int32_t partition = 0) {
    return {KeyOf(id), Envelope(op, lsn, RowOf(id, "a")), partition};
  }
  static SentMessage Truncate(int lsn) { return {std::nullopt, Envelope('t', lsn, "null")}; }

  static SentMessage Dms(std::string_view operation, std::string_view table, int second, std::string_view row = "") {
    return {"shop.any",
            fmt::format(R"({{"data":{},"metadata":{{"timestamp":"2025-02-12T08:30:{:02}Z","operation":"{}",)"
                        R"("record-type":"{}","schema-name":"shop","table-name":"{}"}}}})",
                        row.empty() ? std::string_view("null") : row, second, operation,
                        row.empty() ? "control" : "data", table)};
  }

  World world;
  MemoryStore store;
  capture::Recorder recorder{world.env, store, "/raw", "kafka"};
  changes::Source source;
  std::string topic = "shop.orders";
  bool skips = false;
  std::vector<std::string> excluded_tables;
  std::map<std::int32_t, std::string> schemas;
  bool is_registry_down = false;
  std::map<std::string, Json> saved;
  std::map<std::int32_t, std::int64_t> next_offsets;
};

TEST_F(TopicDecoderTest, PlainMessagesAreOrderedByTheirOffsetsWhateverTheirTimes) {
  CaptureAll({{KeyOf(1), RowOf(1, "a"), 0, 50}, {KeyOf(2), RowOf(2, "b"), 1, 20}});
  CaptureAll({{KeyOf(1), std::nullopt, 0, 30}, {std::nullopt, std::nullopt}});
  EXPECT_THAT(Tables(), ElementsAre("orders(id)"));
  const ReadBack read = Read();
  EXPECT_THAT(read.rows, ElementsAre("1,a", "2,b", "-1"));
  EXPECT_THAT(read.times, ElementsAre(50, 20, 30));
  const auto position = [](int time_us, int offset) { return fmt::format("{:020}.{:020}", time_us, offset); };
  EXPECT_THAT(read.positions, ElementsAre(position(50, 0), position(20, 0), position(50, 1)));
}

TEST_F(TopicDecoderTest, PositionsGoOnRisingWhenOffsetsStartAgainAtTheSameTime) {
  CaptureAll({Plain(1, "a"), Plain(1, "b")});
  next_offsets.clear();
  CaptureAll({Plain(1, "c")});
  const ReadBack read = Read();
  ASSERT_THAT(read.rows, ElementsAre("1,a", "1,b", "1,c"));
  EXPECT_LT(read.positions[1], read.positions[2]);
}

TEST_F(TopicDecoderTest, ARowGetsTheKeyColumnsThatItLacksFromTheKey) {
  CaptureAll({{R"({"id":1,"part":"x"})", R"({"v":"a"})"}, {R"({"id":2,"part":"y"})", R"({"id":null,"v":"b"})"}});
  EXPECT_THAT(Tables(), ElementsAre("orders(id,part)"));
  EXPECT_THAT(Read().rows, ElementsAre("1,x,a", "2,y,b"));
}

TEST_F(TopicDecoderTest, ABareKeyNeedsAConfiguredKey) {
  skips = true;
  const std::vector<SentMessage> sent{{"007", R"({"v":"a"})"}, {R"("k\n")", R"({"v":"b"})"}, {"007", std::nullopt}};
  EXPECT_THAT(StopOf(sent, 0), AllOf(HasSubstr("orders has no key"), Not(HasSubstr("on-bad-file"))));
  EXPECT_THAT(Tables(), IsEmpty());
  source.key = {"id"};
  CaptureAll(sent);
  EXPECT_THAT(Read().rows, ElementsAre("007,a", "\"k\n\",b", "-007"));
}

TEST_F(TopicDecoderTest, ARowWithoutAKeyIsNeverCaptured) {
  CaptureAll({Plain(1, "a")});
  EXPECT_THAT(StopOf({{std::nullopt, R"({"v":"b"})"}}, 0), HasSubstr("key column 'id'"));
  EXPECT_THAT(StopOf({{std::nullopt, R"({"id":" "})"}}, 0), HasSubstr("the key (id) is empty"));
  EXPECT_THAT(StopOf({{R"({"other":1})", std::nullopt}}, 0), AllOf(HasSubstr("tombstone"), HasSubstr("'id'")));
  EXPECT_THAT(StopOf({{"Struct{id=1}", std::nullopt}}, 0), HasSubstr("key.converter"));
}

TEST_F(TopicDecoderTest, AnEmptyTextIsAKeyInIcebergFromTheFirstBatchOn) {
  source.exact_types = true;
  source.key = {"id", "v"};
  CaptureAll({Plain(1, ""), Plain(2, "b")});
  EXPECT_EQ(Read().rows.size(), 2U);
}

TEST_F(TopicDecoderTest, AKeyThatHudiCannotSpellIsOneBadMessage) {
  source.key = {"id", "v"};
  const std::vector<SentMessage> sent{Plain(1, "a"), Plain(2, "__null__"), Plain(3, "c")};
  EXPECT_THAT(StopOf(sent, 1), AllOf(HasSubstr("offset 1: Hudi cannot tell"), HasSubstr("on-bad-file: skip")));
  skips = true;
  CaptureAll({sent[1], sent[2]});
  const ReadBack read = Read();
  EXPECT_THAT(read.rows, ElementsAre("1,a", "3,c"));
  EXPECT_EQ(read.CountOf(changes::CaveatKind::kBadMessage), 1);
}

TEST_F(TopicDecoderTest, ARefusedRowIsTracedToItsMessagePastEventsAndChangedKeys) {
  source.format = Format::kDms;
  source.key = {"id"};
  SentMessage moved = Dms("update", "orders", 4, R"({"id":"b"})");
  moved.value->insert(1, R"("before-image":{"id":"a"},)");
  EXPECT_THAT(StopOf({Dms("insert", "items", 1, KeyOf(1)), Dms("truncate-table", "orders", 2),
                      Dms("insert", "orders", 3, R"({"id":"a"})"), moved, Dms("insert", "orders", 5, R"({"id":""})"),
                      Dms("insert", "orders", 6, R"({"id":"c"})")},
                     4),
              HasSubstr("offset 4: the key (id) is empty"));
  EXPECT_THAT(Read("shop.orders").rows, ElementsAre("a", "-a", "b"));
}

TEST_F(TopicDecoderTest, ATombstonesKeyIsRenamedAsARowsIs) {
  source.renames = {{"number", "id"}};
  source.key = {"id"};
  CaptureAll({{R"({"number":4})", R"({"number":4,"v":"a"})"}, {R"({"number":4})", "null"}});
  EXPECT_THAT(Read().rows, ElementsAre("4,a", "-4"));
}

TEST_F(TopicDecoderTest, ANewKeyIsWarnedOf) {
  CaptureAll({Plain(1, "a")});
  EXPECT_THAT(world.events.warnings, IsEmpty());
  CaptureAll({{R"({"id":1,"v":"b"})", RowOf(1, "b")}});
  EXPECT_THAT(world.events.warnings, ElementsAre(HasSubstr("key is now (id, v)")));
}

TEST_F(TopicDecoderTest, TextIsTypedAlikeInEveryBatchUntilATypeIsDeclared) {
  CaptureAll({{KeyOf(1), R"({"id":1,"price":2,"note":"a"})"}, {KeyOf(2), R"({"id":2,"price":2.5,"note":"b"})"}});
  CaptureAll({{KeyOf(3), R"({"id":3,"price":4,"note":"2025-02-12"})"}});
  EXPECT_THAT(Read().types, AllOf(testing::SizeIs(2), testing::Each("id: int64, price: double, note: string")));

  const std::vector<SentMessage> text{{KeyOf(4), R"({"id":4,"price":"free","note":"c"})"}};
  EXPECT_THAT(StopOf(text, 0), AllOf(HasSubstr("column 'price'"), HasSubstr("source.columns")));
  source.columns = {{"price", "string"}};
  CaptureAll(text);
  EXPECT_EQ(Read().rows.back(), "4,free,c");
}

TEST_F(TopicDecoderTest, ABatchHasTheEventTimeThoughItsMessagesLeaveItOut) {
  source.event_time = "at";
  CaptureAll({{KeyOf(1), R"({"id":1,"at":"2025-02-12T08:30:00Z"})"}});
  CaptureAll({{KeyOf(2), KeyOf(2)}});
  EXPECT_THAT(Read().types.back(), HasSubstr("at: timestamp"));
}

TEST_F(TopicDecoderTest, LittleMemoryEndsBatchesEarlyAndLosesNoRow) {
  world.env.limits.memory_bytes = 16;
  source.format = Format::kDebezium;
  CaptureAll({Change('c', 10, 1), Truncate(11), Change('c', 12, 2), Truncate(13), Change('c', 14, 3)});
  EXPECT_THAT(Read("public.orders").rows, ElementsAre("1,a", "2,a", "3,a"));
}

TEST_F(TopicDecoderTest, DebeziumNamesTheTableAndItsOwnMessagesMakeNone) {
  source.format = Format::kDebezium;
  topic = "any";
  CaptureAll({{R"({"serverName":"shop"})", R"({"ts_ms":5})"},
              {R"({"databaseName":"shop"})", R"({"source":{"db":"shop","table":"orders"},"ddl":"drop table a"})"},
              Tombstone(9)});
  EXPECT_THAT(Tables(), IsEmpty());
  CaptureAll({Change('c', 10, 1)});
  EXPECT_THAT(Tables(), ElementsAre("public.orders(id)"));
  EXPECT_THAT(Read("public.orders").times, ElementsAre(7000));
  EXPECT_THAT(Read("public.orders").seen.column_lists.at(0).names, ElementsAre("id", "v"));
}

TEST_F(TopicDecoderTest, ATombstoneAfterItsDeleteIsLeftOutEvenInALaterCapture) {
  source.format = Format::kDebezium;
  CaptureAll({Change('d', 10, 1), Change('c', 11, 5, 1), Tombstone(1), Change('d', 12, 2)});
  CaptureAll({Tombstone(2), Tombstone(3)});
  const ReadBack read = Read("public.orders");
  ASSERT_THAT(read.rows, ElementsAre("-1", "5,a", "-2", "-3"));
  EXPECT_EQ(read.positions[3], read.positions[2]);
}

TEST_F(TopicDecoderTest, ChangesThatAreSentAgainDoNotLoseToATombstone) {
  source.format = Format::kDebezium;
  const std::vector<SentMessage> sent{Change('c', 10, 1), Tombstone(1), Change('c', 12, 1), Change('c', 13, 2)};
  CaptureAll(sent);
  CaptureAll({sent[1], sent[2], sent[3]});
  const ReadBack read = Read("public.orders");
  ASSERT_THAT(read.rows, ElementsAre("1,a", "-1", "1,a", "2,a", "-1", "1,a", "2,a"));
  EXPECT_TRUE(std::ranges::is_sorted(read.positions));
  EXPECT_EQ(read.CountOf(changes::CaveatKind::kNoDeleteMarks), 0);
}

TEST_F(TopicDecoderTest, ASnapshotOfANewServerResetsTheTombstonesPosition) {
  source.format = Format::kDebezium;
  CaptureAll({Change('c', 900, 1), Tombstone(1), Change('r', 5, 2), Tombstone(2), Change('c', 6, 2)});
  const ReadBack read = Read("public.orders");
  ASSERT_EQ(read.positions.size(), 5U);
  EXPECT_EQ(read.positions[3], read.positions[2]);
  EXPECT_LT(read.positions[4], read.positions[0]);
  EXPECT_EQ(read.seen.snapshot.rows, 1);
}

TEST_F(TopicDecoderTest, ATombstoneThatStartsAPartitionCountsOnlyIfThePartitionIsNew) {
  source.format = Format::kDebezium;
  next_offsets[2] = 40;
  CaptureAll({Change('c', 10, 1), Tombstone(1, 1), Tombstone(7, 2)});
  EXPECT_THAT(Read("public.orders").rows, ElementsAre("1,a", "-1"));
}

TEST_F(TopicDecoderTest, FlattenedRowsWithoutPositionsGoByOffsetsAndMakeNoSnapshot) {
  source.format = Format::kDebezium;
  source.order_by = {std::string(changes::kSourcePosition)};
  const auto flat = [](int id, char op) {
    return SentMessage{KeyOf(id), fmt::format(R"({{"id":{},"__op":"{}"}})", id, op)};
  };
  CaptureAll({flat(1, 'r'), flat(2, 'r'), flat(3, 'c'), Tombstone(1)});
  const ReadBack read = Read();
  EXPECT_THAT(read.rows, ElementsAre("1", "2", "3", "-1"));
  EXPECT_EQ(read.seen.snapshot.rows, 0);
  EXPECT_THAT(read.seen.caveats.all, IsEmpty());
  EXPECT_THAT(world.events.warnings, IsEmpty());
  CaptureAll({flat(2, 'r'), flat(3, 'r')});
  EXPECT_THAT(world.events.warnings, ElementsAre(HasSubstr("new snapshot")));
}

TEST_F(TopicDecoderTest, ATruncateIsKeptEvenBeforeTheTablesFirstRow) {
  source.format = Format::kDebezium;
  CaptureAll({Truncate(20)});
  CaptureAll({Change('c', 10, 1, 1), Truncate(30), Change('c', 31, 2)});
  const ReadBack read = Read("public.orders");
  ASSERT_THAT(read.rows, ElementsAre("1,a", "2,a"));
  ASSERT_EQ(read.seen.truncates.size(), 2U);
  EXPECT_LT(read.positions[0], read.seen.truncates[0].position);
  EXPECT_LT(read.seen.truncates[1].position, read.positions[1]);
}

TEST_F(TopicDecoderTest, AnUpdateOfTheKeyIsADeleteAndAnInsertThatKeepsItsUnchangedValues) {
  source.format = Format::kDebezium;
  CaptureAll({Change('c', 9, 1),
              {KeyOf(2), R"({"op":"u","before":{"id":1},"after":{"id":2,"v":"__debezium_unavailable_value"},)"
                         R"("source":{"lsn":10}})"}});
  const ReadBack read = Read("public.orders");
  ASSERT_THAT(read.rows, ElementsAre("1,a", "-1", "2,__debezium_unavailable_value"));
  EXPECT_EQ(read.positions[1], read.positions[2]);
  EXPECT_EQ(read.key_changes, 1U);
}

TEST_F(TopicDecoderTest, ATombstonesKeyIsDecodedByTheSchemaOfAnEarlierCapture) {
  source.format = Format::kDebezium;
  CaptureAll({{R"({"id":30600000})", R"({"schema":{"type":"struct","fields":[{"field":"id","type":"int32",)"
                                     R"("name":"io.debezium.time.Time"}]},"payload":{"id":30600000}})"}});
  CaptureAll({{R"({"id":30600000})", R"({"schema":null,"payload":null})"}});
  EXPECT_THAT(Read().rows, ElementsAre("08:30:00.000", "-08:30:00.000"));
}

TEST_F(TopicDecoderTest, AKeysOwnSchemaTypesTheColumnsThatItGives) {
  CaptureAll({{R"({"schema":{"type":"struct","name":"a.Key","fields":[{"field":"id","type":"int32",)"
               R"("name":"io.debezium.time.Date"}]},"payload":{"id":20131}})",
               R"({"v":"a"})"}});
  EXPECT_THAT(Read().rows, ElementsAre("2025-02-12,a"));
}

TEST_F(TopicDecoderTest, ASecondTableInATopicStopsItUnlessOneIsPicked) {
  source.format = Format::kDebezium;
  skips = true;
  CaptureAll({Change('c', 10, 1)});
  const std::vector<SentMessage> other{{KeyOf(1), Envelope('d', 11, RowOf(1, "b"), "items")}, Tombstone(1)};
  EXPECT_THAT(StopOf(other, 0), AllOf(HasSubstr("several tables"), HasSubstr("source.table")));
  source.table = "orders";
  CaptureAll(other);
  EXPECT_THAT(Read("public.orders").rows, ElementsAre("1,a"));
}

TEST_F(TopicDecoderTest, ASecondTopicWithTheSameTableIsStopped) {
  CaptureAll({Plain(1, "a")});
  topic = "other.orders";
  EXPECT_THAT(StopOf({Plain(2, "b")}, 0), AllOf(HasSubstr("topic shop.orders already"), HasSubstr("exclude-tables")));
  EXPECT_THAT(Read().rows, ElementsAre("1,a"));
}

TEST_F(TopicDecoderTest, EachMessageOfDmsGoesToItsOwnTable) {
  source.format = Format::kDms;
  source.key = {"id"};
  CaptureAll({Dms("create-table", "unborn", 0), Dms("load", "orders", 1, RowOf(1, "a")),
              Dms("insert", "items", 2, R"({"id":"x","v":5})"), Dms("insert", "awsdms_status", 3, KeyOf(1)),
              Dms("delete", "orders", 4, RowOf(1, "a")), Dms("truncate-table", "items", 5)});
  EXPECT_THAT(Tables(), ElementsAre("shop.items()", "shop.orders()"));
  EXPECT_THAT(Read("shop.orders").rows, ElementsAre("1,a", "-1"));
  EXPECT_EQ(Read("shop.orders").seen.load_starts.size(), 1U);
  EXPECT_THAT(Read("shop.items").types, ElementsAre("id: string, v: int64"));
  EXPECT_EQ(Read("shop.items").seen.truncates.size(), 1U);
  EXPECT_THAT(StopOf({Dms("insert", "items", 6, R"({"v":6})")}, 0), HasSubstr("key column 'id'"));
}

TEST_F(TopicDecoderTest, AnExcludedTableOfDmsNeedsNoKey) {
  source.format = Format::kDms;
  source.key = {"id"};
  excluded_tables = {"shop.log*"};
  CaptureAll({Dms("insert", "logins", 1, R"({"v":6})"), Dms("insert", "orders", 2, RowOf(1, "a"))});
  EXPECT_THAT(Tables(), ElementsAre("shop.orders()"));
}

TEST_F(TopicDecoderTest, AvroIsReadByTheSchemaOfEachMessage) {
  schemas = {{1, R"({"type":"record","name":"K","fields":[{"name":"id","type":"int"}]})"},
             {2, R"({"type":"record","name":"V","fields":[{"name":"v","type":"string"}]})"},
             {3, R"({"type":"record","name":"V","fields":[{"name":"v","type":"string"},)"
                 R"({"name":"day","type":{"type":"int","logicalType":"date"}}]})"}};
  CaptureAll({{Avro(1, KeyOf(1)), Avro(2, R"({"v":"a"})")},
              {Avro(1, KeyOf(1)), std::nullopt},
              {Avro(1, KeyOf(2)), Avro(3, R"({"v":"b","day":20131})")}});
  const ReadBack read = Read();
  EXPECT_THAT(read.rows, ElementsAre("1,a", "-1", "2,b,2025-02-12"));
  EXPECT_THAT(read.types, ElementsAre("id: int32, v: string", "id: int32, v: string, day: date32[day]"));

  const std::string value = Avro(2, R"({"v":"abc"})");
  EXPECT_THAT(StopOf({{KeyOf(3), value + "x"}}, 0), HasSubstr("goes on beyond"));
  EXPECT_THAT(StopOf({{KeyOf(3), value.substr(0, value.size() - 1)}}, 0), HasSubstr("damaged Avro"));
  skips = is_registry_down = true;
  EXPECT_THAT(Capture({{KeyOf(3), value}}), FailsWith(ErrorKind::kTransient, "the registry is down"));
}

TEST_F(TopicDecoderTest, ATopicOfAvroWithoutARegistryIsNotSkipped) {
  skips = true;
  EXPECT_THAT(StopOf({{KeyOf(1), std::string("\0\0\0\0\7\2", 6)}}, 0), HasSubstr("source.schema-registry"));
}

TEST_F(TopicDecoderTest, ABadMessageStopsTheTopicAndTheRowsBeforeItAreKept) {
  source.columns = {{"v", "long"}};
  EXPECT_THAT(StopOf({Plain(1, "1"), Plain(2, "2"), Plain(3, "x"), Plain(4, "4")}, 2),
              AllOf(HasSubstr("topic shop.orders, partition 0, offset 2: column 'v'"), HasSubstr("on-bad-file: skip")));
  EXPECT_THAT(Read().rows, ElementsAre("1,1", "2,2"));
  EXPECT_EQ(Stored("_set-aside"), "");
}

TEST_F(TopicDecoderTest, ManyBadMessagesAreSetAsideAndCountedInOneGo) {
  skips = true;
  source.columns = {{"v", "long"}};
  std::vector<SentMessage> sent;
  for (int id = 0; id < 1000; ++id) {
    sent.push_back({KeyOf(id), "{broken"});
    sent.push_back(Plain(id, "x"));
    sent.push_back(Plain(id, "7"));
  }
  CaptureAll(sent);
  const ReadBack read = Read();
  ASSERT_EQ(read.rows.size(), 1000U);
  EXPECT_EQ(read.rows.back(), "999,7");
  EXPECT_EQ(read.CountOf(changes::CaveatKind::kBadMessage), 2000);
  EXPECT_EQ(recorder.committed()->Find("orders")->files, 1);

  const std::string lines = Stored("orders/_set-aside/shop.orders+0+0.jsonl");
  ASSERT_EQ(std::ranges::count(lines, '\n'), 2000);
  const Json first = Must(ParseJson(lines.substr(0, lines.find('\n'))));
  EXPECT_EQ(FindInt(first, "offset"), 0);
  EXPECT_EQ(FindString(first, "value"), arrow::util::base64_encode("{broken"));
}

TEST_F(TopicDecoderTest, ABadMessageOfAnUnknownTableIsWarnedOfAndItsBytesAreNotKept) {
  source.format = Format::kDebezium;
  skips = true;
  CaptureAll({{KeyOf(1), "secret"}});
  EXPECT_THAT(Tables(), IsEmpty());
  EXPECT_THAT(world.events.warnings, ElementsAre(HasSubstr("1 set aside")));
  EXPECT_THAT(Stored("_set-aside"), AllOf(HasSubstr(R"("offset":0)"), Not(HasSubstr(R"("value")"))));
}

TEST_F(TopicDecoderTest, ExcludedAndHashedValuesReachNoFile) {
  source.format = Format::kDebezium;
  source.excluded = {"ssn"};
  source.hashed = {"id"};
  source.hash_key = "pepper";
  skips = true;
  const std::string key = R"({"id":"ann@example.com"})";
  CaptureAll({{key, Envelope('c', 10, R"({"id":"ann@example.com","ssn":"078-05-1120"})")},
              {key, R"({"payload":"078-05-1120"})"},
              {key, R"({"ssn":"078-05-1120)"},
              {key, Envelope('d', 11, key)}});
  const std::string hash = changes::KeyedHash("pepper", "ann@example.com");
  EXPECT_THAT(Read("public.orders").rows, ElementsAre(hash, "-" + hash));
  EXPECT_THAT(Stored() + DumpJson(saved[topic]),
              AllOf(Not(HasSubstr("078-05")), Not(HasSubstr("ann@")), Not(HasSubstr(R"("value":)"))));
}

TEST_F(TopicDecoderTest, ATopicsFirstMessagesShowItsTablesKeysAndFormat) {
  const auto describe = [&](const std::vector<SentMessage>& sent) {
    std::vector<std::string> found;
    for (const capture::ListedTable& listed : DescribeTopic(MakeSettings(), Numbered(sent))) {
      const std::array formats{"plain", "dms", "debezium"};
      found.push_back(fmt::format("{}({}) {}{}", listed.table.name(), fmt::join(listed.table.key, ","),
                                  listed.format ? formats.at(static_cast<std::size_t>(*listed.format)) : "unknown",
                                  listed.refusal ? " refused" : ""));
    }
    return found;
  };
  EXPECT_THAT(describe({}), ElementsAre("orders() unknown"));
  EXPECT_THAT(describe({{"1", "text"}}), ElementsAre("orders() unknown refused"));
  EXPECT_THAT(describe({{"1", "text"}, Plain(1, "a")}), ElementsAre("orders(id) plain"));
  EXPECT_THAT(describe({Truncate(9), Change('c', 10, 1)}), ElementsAre("public.orders(id) debezium"));
  EXPECT_THAT(describe({{KeyOf(1), R"({"id":1,"__deleted":"false"})"}}), ElementsAre("orders(id) debezium"));
  EXPECT_THAT(describe({{"1", R"({"ts_ms":5})"}}), IsEmpty());
  EXPECT_THAT(describe({Dms("insert", "a", 1, KeyOf(1)), Dms("insert", "b", 2, KeyOf(1))}),
              ElementsAre("shop.a() dms", "shop.b() dms"));
}

}  // namespace
}  // namespace lakehand::kafka
