#include "captured_testing.h"
#include "changes/captured/layout.h"
#include "changes/hashing.h"
#include "memory_store.h"
#include "parquet_testing.h"

namespace lakehand::changes {
namespace {

class CapturedFileTest : public testing::Test {
 protected:
  static BatchPtr Ids(std::string_view json) { return BatchOf({{"id", Values(arrow::int64(), json)}}); }
  static ArrayPtr Texts(std::string_view json) { return Values(arrow::utf8(), json); }

  void Write(const std::vector<CapturedRows>& batches) { Must(WriteCapturedFile(store_, path_, source_, batches)); }

  // Leaves the batches in `read_`.
  Result<Observations> Read(Part part = {}, const SchemaPtr& known = nullptr) {
    read_.clear();
    return ReadChanges(store_, Must(store_.Stat(path_)), part, source_, known, [&](const Changes& batch) {
      read_.push_back(batch);
      return Status();
    });
  }

  Changes ReadOneBatch(const SchemaPtr& known = nullptr) {
    Must(Read({}, known));
    EXPECT_EQ(read_.size(), 1U);
    return read_.at(0);
  }

  MemoryStore store_;
  std::string path_ = "/raw/file.parquet";
  Source source_{.format = Format::kPostgres, .key = {"id"}, .location = "/raw", .is_captured = true};
  std::vector<Changes> read_;
};

TEST_F(CapturedFileTest, EveryTypeComesBackAsItWent) {
  source_.exact_types = true;
  const TypePtr place = arrow::struct_({arrow::field("x", arrow::float64()), arrow::field("at", TimeOfDayType())});
  const BatchPtr rows = BatchOf({
      {"id", Values(arrow::int64(), "[1, 2]")},
      {"Odd Name", Values(arrow::boolean(), "[true, null]")},
      {"_lakehand_op", Values(arrow::int32(), "[7, null]")},
      {"ratio", Values(arrow::float32(), "[0.5, null]")},
      {"price", Values(arrow::decimal128(9, 2), R"(["-1.50", null])")},
      {"day", Values(arrow::date32(), "[2932896, -719162]")},
      {"instant", Values(StoredTimeType(), "[1739349000000001, null]")},
      {"local", Values(LocalTimestampType(), "[1739349000000001, null]")},
      {"time", Values(TimeOfDayType(), "[86399999999, null]")},
      {"uuid", Values(UuidType(), R"(["0123456789abcdef", null])")},
      {"uuids", Values(arrow::list(UuidType()), R"([["0123456789abcdef", null], []])")},
      {"bytes", Values(arrow::binary(), R"(["ab", ""])")},
      {"place", Values(place, "[[2.5, 1], null]")},
      {"counts", Values(arrow::map(arrow::int32(), arrow::utf8()), R"([[[1, "a"]], null])")},
      {"untyped", Values(arrow::null(), "[null, null]")},
  });
  Write({MakeCapturedRows(rows, "IU", 7, 5)});
  const Changes read = ReadOneBatch();
  EXPECT_TRUE(Same(read.rows, rows));
  EXPECT_TRUE(Same(read.source_position, Texts(R"(["000007", "000008"])")));
  EXPECT_TRUE(Same(read.source_time, Values(StoredTimeType(), "[5, 5]")));
  EXPECT_FALSE(read.is_delete || read.unchanged || read.is_load);
}

TEST_F(CapturedFileTest, AnObjectWithoutMembersCanBeStored) {
  const ArrayPtr empty = Values(arrow::struct_(arrow::FieldVector()), "[{}, null]");
  Write({MakeCapturedRows(BatchOf({{"id", Values(arrow::int64(), "[1, 2]")}, {"extra", empty}}), "II")});
  const ArrayPtr read = ReadOneBatch().rows->column(1);
  EXPECT_TRUE(read->IsValid(0));
  EXPECT_TRUE(read->IsNull(1));
}

TEST_F(CapturedFileTest, DeletesUnchangedValuesAndEventsKeepTheirMeaning) {
  const BatchPtr rows = BatchOf({{"id", Values(arrow::int64(), "[1, 2]")}, {"body", Texts("[null, null]")}});
  CapturedRows upserts = MakeCapturedRows(rows, "UI");
  upserts.unchanged = Texts(R"([",body", ",body"])");
  upserts.caveats.Add(CaveatKind::kInfinity, "day", 2);
  upserts.column_lists.push_back({.names = {"id", "body"}});
  Write({upserts, MakeCapturedRows(RowWithoutColumns(), "T", 3), MakeCapturedRows(Ids("[3]"), "D", 4)});

  const Observations seen = Must(Read());
  ASSERT_EQ(read_.size(), 1U);
  EXPECT_TRUE(Same(read_[0].rows->column(0), Values(arrow::int64(), "[1, 2, 3]")));
  EXPECT_TRUE(Same(read_[0].is_delete, Values(arrow::boolean(), "[false, false, true]")));
  EXPECT_TRUE(Same(read_[0].unchanged, Texts(R"([",body", ",body", null])")));
  EXPECT_THAT(read_[0].key_changes, testing::ElementsAre(1U));
  ASSERT_EQ(seen.truncates.size(), 1U);
  EXPECT_EQ(seen.truncates[0].position, "000003");
  EXPECT_EQ(seen.change_position, "000004");
  EXPECT_EQ(seen.caveats.all.at(0).count, 2);
  EXPECT_EQ(seen.column_lists.at(0).position, "000002");
  EXPECT_EQ(Must(ReadChanges(store_, Must(store_.Stat(path_)), {}, source_, nullptr, {})).truncates.size(), 1U);
}

TEST_F(CapturedFileTest, SinceAndUntilLeaveRowsOut) {
  Write({MakeCapturedRows(Ids("[1, 2, 3, 4, 5]"), "IIIIT")});
  source_.since.position = "000002";
  source_.until = "000004";
  const Observations seen = Must(Read());
  EXPECT_TRUE(Same(read_.at(0).rows, Ids("[2, 3]")));
  EXPECT_EQ(seen.outdated, 1);
  EXPECT_TRUE(seen.truncates.empty());
}

TEST_F(CapturedFileTest, LoadRowsOfDmsComeInBatchesOfTheirOwn) {
  source_.format = Format::kDms;
  Write({MakeCapturedRows(BatchOf({{"id", Values(arrow::int64(), "[1, 2, 3]")}, {"Op", Texts(R"(["x", "y", "z"])")}}),
                          "LLU")});
  EXPECT_EQ(Must(Read()).load_starts.size(), 1U);
  ASSERT_EQ(read_.size(), 2U);
  EXPECT_TRUE(read_[0].is_load);
  EXPECT_FALSE(read_[1].is_load);
  EXPECT_TRUE(Same(read_[1].rows->column(1), Texts(R"(["z"])")));
}

TEST_F(CapturedFileTest, ASnapshotKeepsItsMarks) {
  source_.format = Format::kDebezium;
  CapturedRows rows = MakeCapturedRows(Ids("[1, 2, 3]"), "SSS");
  rows.positions = Texts(R"(["5", "5", "5"])");
  rows.marks = {SnapshotMark::kFirst, SnapshotMark::kMiddle, SnapshotMark::kLast};
  Write({rows});
  const SnapshotRows snapshot = Must(Read()).snapshot;
  EXPECT_EQ(snapshot.rows, 3);
  EXPECT_TRUE(snapshot.has_first && snapshot.has_last && !snapshot.is_unmarked);
}

TEST_F(CapturedFileTest, SettingsMadeLaterApply) {
  const ArrayPtr texts = Texts(fmt::format(R"(["12", "{}"])", kUnchangedValue));
  const ArrayPtr ids = Values(arrow::int64(), "[1, 2]");
  CapturedRows rows =
      MakeCapturedRows(BatchOf({{"id", ids}, {"a", texts}, {"ssn", texts}, {"email", texts}, {"n", texts}}), "IU");
  rows.unchanged = Texts(R"([null, ",a,ssn,email,n"])");
  rows.column_lists.push_back({.names = rows.rows->schema()->field_names()});
  Write({rows});

  source_.renames = {{"a", "b"}};
  source_.excluded = {"ssn"};
  source_.hashed = {"email"};
  source_.hash_key = "key";
  source_.columns = {{"n", "int"}};
  const Observations seen = Must(Read());
  const ArrayPtr hashes = Texts(fmt::format(R"(["{}", "{}"])", KeyedHash("key", "12"), kUnchangedValue));
  const ArrayPtr numbers = Values(arrow::int32(), "[12, null]");
  EXPECT_TRUE(Same(read_.at(0).rows, BatchOf({{"id", ids}, {"b", texts}, {"email", hashes}, {"n", numbers}})));
  EXPECT_TRUE(Same(read_[0].unchanged, Texts(R"([null, ",b,email,n"])")));
  EXPECT_THAT(seen.column_lists.at(0).names, testing::ElementsAre("id", "b", "email", "n"));
}

TEST_F(CapturedFileTest, ALaterRenameJoinsTwoColumnsUnlessARowHasBoth) {
  const ArrayPtr ids = Values(arrow::int64(), "[1, 2, 3]");
  const ArrayPtr before = Texts(R"(["a", null, null])");
  const ArrayPtr after = Texts(R"([null, "b", null])");
  Write({MakeCapturedRows(BatchOf({{"s", before}, {"label", after}, {"id", ids}, {"note", before}}), "III")});

  source_.renames = {{"label", "s"}};
  const ArrayPtr joined = Texts(R"(["a", "b", null])");
  EXPECT_TRUE(Same(ReadOneBatch().rows, BatchOf({{"s", joined}, {"id", ids}, {"note", before}})));
  source_.renames = {{"note", "s"}};
  EXPECT_THAT(Read(), FailsWith(ErrorKind::kUnsupported, "both called 's'"));
}

TEST_F(CapturedFileTest, NoSettingAppliesTwice) {
  source_.renames = {{"a", "b"}, {"b", "a"}};
  source_.hashed = {"id"};
  source_.hash_key = "key";
  source_.columns = {{"id", "long"}};
  const ArrayPtr one = Texts(R"(["one"])");
  const ArrayPtr two = Texts(R"(["two"])");
  const BatchPtr rows = BatchOf({{"id", Values(arrow::int64(), "[4111111111]")}, {"a", one}, {"b", two}});
  Write({MakeCapturedRows(rows, "I")});
  const ArrayPtr hash = Texts(fmt::format(R"(["{}"])", KeyedHash("key", "4111111111")));
  const BatchPtr expected = BatchOf({{"id", hash}, {"a", one}, {"b", two}});
  EXPECT_TRUE(Same(ReadFile(store_, path_)->column(0), hash));
  EXPECT_TRUE(Same(ReadOneBatch().rows, expected));
  EXPECT_TRUE(Same(Must(AsIngested(rows, source_, nullptr)), expected));

  source_.hash_key = "another";
  EXPECT_THAT(Read(), FailsWith(ErrorKind::kUnsupported, "under another key"));
  source_.hashed.clear();
  EXPECT_THAT(Read(), FailsWith(ErrorKind::kUnsupported, "no longer among the hashed columns"));
}

TEST_F(CapturedFileTest, ADecimalThatDebeziumCodedCanBeDeclaredLater) {
  source_.format = Format::kDebezium;
  Write({MakeCapturedRows(BatchOf({{"price", Texts(R"(["BNI="])")}}), "I")});
  source_.columns = {{"price", "decimal(9, 2)"}};
  EXPECT_TRUE(Same(ReadOneBatch().rows->column(0), Values(arrow::decimal128(9, 2), R"(["12.34"])")));
}

TEST_F(CapturedFileTest, AColumnKeepsTheTablesNameAndType) {
  source_.exact_types = true;
  Write({MakeCapturedRows(BatchOf({{"token", Values(UuidType(), R"(["0123456789abcdef"])")}}), "I")});
  const BatchPtr expected = BatchOf({{"Token", Texts(R"(["30313233-3435-3637-3839-616263646566"])")}});
  EXPECT_TRUE(Same(ReadOneBatch(expected->schema()).rows, expected));
}

TEST_F(CapturedFileTest, OnlyDeletesAndEventsMayLackAColumnOfTheirFile) {
  const auto with_v = [](const ArrayPtr& values) {
    return MakeCapturedRows(BatchOf({{"id", Values(arrow::int64(), "[1]")}, {"v", values}}), "I");
  };
  const CapturedRows first = with_v(Texts(R"(["a"])"));
  EXPECT_TRUE(FitInOneFile(first, with_v(Texts(R"(["b"])"))));
  EXPECT_TRUE(FitInOneFile(first, with_v(Values(arrow::null(), "[null]"))));
  EXPECT_TRUE(FitInOneFile(first, MakeCapturedRows(Ids("[1]"), "D")));
  EXPECT_TRUE(FitInOneFile(first, MakeCapturedRows(RowWithoutColumns(), "T")));
  EXPECT_FALSE(FitInOneFile(first, MakeCapturedRows(Ids("[1]"), "U")));
  EXPECT_FALSE(FitInOneFile(first, with_v(Values(arrow::int64(), "[1]"))));
  EXPECT_FALSE(FitInOneFile(MakeCapturedRows(Ids("[1]"), "D"), first));
}

TEST_F(CapturedFileTest, AFileWithoutRowsGivesItsColumns) {
  Write({MakeCapturedRows(Ids("[]"), "")});
  EXPECT_TRUE(Same(ReadOneBatch().rows, Ids("[]")));
  Write({MakeCapturedRows(RowWithoutColumns(), "T")});
  EXPECT_EQ(Must(Read()).truncates.size(), 1U);
  EXPECT_TRUE(read_.empty());
}

TEST_F(CapturedFileTest, PartsShareTheRowsAndCountEachCaveatOnce) {
  constexpr std::int64_t kRows = 1000;
  const ArrayPtr bodies = Generate<arrow::StringBuilder>(kRows, [](std::int64_t) { return std::string(10'000, 'x'); });
  CapturedRows rows = MakeCapturedRows(BatchOf({{"body", bodies}}), std::string(kRows, 'I'));
  rows.caveats.Add(CaveatKind::kFlatArray, "body");
  Write({rows});
  Observations seen;
  std::int64_t total = 0;
  for (int part = 0; part < 2; ++part) {
    seen.Add(Must(Read({part, 2})));
    EXPECT_FALSE(read_.empty());
    for (const Changes& batch : read_) total += batch.rows->num_rows();
  }
  EXPECT_EQ(total, kRows);
  EXPECT_EQ(seen.caveats.all.at(0).count, 1);
}

TEST_F(CapturedFileTest, OtherFilesAreRefused) {
  const auto write = [&](const std::map<std::string, std::string>& footer) {
    const BatchPtr rows = Ids("[1]");
    const auto writer = Must(parquet::Writer::Create(store_, path_, rows->schema(), {}));
    Must(writer->Append(rows));
    Must(writer->Finish(footer));
  };
  const std::string key = kCapturedFooterKey;
  write({});
  EXPECT_THAT(Read(), FailsWith(ErrorKind::kCorrupt, "file.parquet: not a captured file"));
  write({std::pair(key, std::string(R"({"version": 1})"))});
  EXPECT_THAT(Read(), FailsWith(ErrorKind::kCorrupt, "does not end in the columns"));
  write({std::pair(key, std::string(R"({"version": 2})"))});
  EXPECT_THAT(Read(), FailsWith(ErrorKind::kUnsupported, "version 2"));
}

}  // namespace
}  // namespace lakehand::changes
