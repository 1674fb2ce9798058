#include "capture/postgres/rows/log_decoder.h"

#include <arrow/api.h>

#include "pgoutput_testing.h"
#include "rows/row_text.h"
#include "testing.h"

namespace lakehand::postgres::pgoutput {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Relations 1 and 2 are captured, as the tables "t1" and "t2", and no other is.
class LogDecoding : public testing::Test {
 protected:
  LogDecoding() {
    source_.format = changes::Format::kPostgres;
    source_.key = {"id"};
  }

  static std::vector<Column> Documents(bool is_full = false) {
    return {{"id", {kInt4}, true}, {"body", {kText}, is_full}, {"sizes", {.oid = kInt4, .is_array = true}, is_full}};
  }

  LogDecoder& decoder() {
    if (decoder_) return *decoder_;
    for (const char* name : {"t1", "t2"}) {
      rules_.push_back(std::make_shared<capture::TableRules>(capture::TableRules{name, source_}));
    }
    LogHandlers handlers;
    handlers.find_target = [this](Oid oid) {
      return oid <= rules_.size() ? std::optional(LogTarget{rules_[oid - 1], from_}) : std::nullopt;
    };
    handlers.find_type = FindType;
    handlers.add = [this](const capture::RulesPtr& table, changes::CapturedRows rows) {
      EXPECT_TRUE(rows.rows->ValidateFull().ok());
      batches_[table->name].push_back(std::move(rows));
      return outcome_of_add_;
    };
    handlers.give_up = [this](const capture::TableRules& table, const Error& why) {
      given_up_.push_back(table.name + ": " + why.message);
    };
    return decoder_.emplace(std::move(handlers), held_bytes_);
  }

  void Transaction(Lsn lsn, const std::vector<std::string>& messages) {
    Must(decoder().Add(Begin(lsn)));
    for (const std::string& message : messages) Must(decoder().Add(message));
    Must(decoder().Add(Commit(lsn)));
  }

  // Returns each row as its commit and place, its op, its values and its marks of unchanged values.
  std::vector<std::string> Rows(const std::string& table = "t1") {
    Must(decoder().Flush());
    std::vector<std::string> lines;
    for (const changes::CapturedRows& batch : batches_[table]) {
      for (std::int64_t row = 0; row < batch.rows->num_rows(); ++row) lines.push_back(LineOf(batch, row));
    }
    return lines;
  }

  static std::string LineOf(const changes::CapturedRows& batch, std::int64_t row) {
    const std::map<changes::Op, char> letters{{changes::Op::kInsert, 'I'},
                                              {changes::Op::kUpdate, 'U'},
                                              {changes::Op::kDelete, 'D'},
                                              {changes::Op::kTruncate, 'T'}};
    const std::string position = Must(ValueText(*batch.positions, row));
    std::string line = fmt::format("{}.{} {}", *LsnOfPosition(position), position.back(), letters.at(batch.ops[row]));
    for (const ArrayPtr& column : batch.rows->columns()) {
      line += " " + (column->IsNull(row) ? "-" : Must(ValueText(*column, row)));
    }
    if (batch.unchanged && batch.unchanged->IsValid(row)) line += " " + Must(ValueText(*batch.unchanged, row));
    return line;
  }

  changes::Source source_;
  Lsn from_ = 0;
  std::int64_t held_bytes_ = 16 << 20;
  Status outcome_of_add_;
  std::map<std::string, std::vector<changes::CapturedRows>> batches_;
  std::vector<std::string> given_up_;

 private:
  std::vector<capture::RulesPtr> rules_;
  std::optional<LogDecoder> decoder_;
};

TEST_F(LogDecoding, ChangesStandAtTheirCommitAndTheirPlace) {
  Transaction(100, {Relation(1, Documents()), Insert(1, {"1", "a", "{1}"}), Relation(9, Documents()),
                    Insert(9, {"1", "a", "{1}"}), Update(1, {"1", "b", kNull})});
  Must(decoder().Add(Begin(200)));
  Must(decoder().Add(Delete(1, 'K', {"1", kNull, kNull})));
  EXPECT_TRUE(decoder().is_in_transaction());
  EXPECT_EQ(decoder().committed_until(), 148U);
  Must(decoder().Add(Commit(200)));
  EXPECT_FALSE(decoder().is_in_transaction());
  EXPECT_EQ(decoder().committed_until(), 248U);

  EXPECT_THAT(Rows(), ElementsAre("100.1 I 1 a [1]", "100.3 U 1 b -", "200.1 D 1 - -"));
  const changes::CapturedRows& batch = batches_["t1"].front();
  EXPECT_EQ(Must(ValueText(*batch.times, 2)), "2000-01-01T00:00:00.000200Z");
  ASSERT_EQ(batch.column_lists.size(), 1U);
  EXPECT_EQ(batch.column_lists[0].position, PositionAt(100, 3));
  EXPECT_EQ(batches_.size(), 1U);
}

TEST_F(LogDecoding, WhatTheLoadHasIsLeftOutWhateverItsColumnsWere) {
  from_ = 200;
  Transaction(199, {Relation(1, {{"number", {kInt4}, true}}), Insert(1, {"1"}), Truncate({1})});
  Transaction(200, {Relation(1, Documents()), Insert(1, {"2", "b", kNull})});
  EXPECT_THAT(Rows(), ElementsAre("200.1 I 2 b -"));
  EXPECT_THAT(given_up_, IsEmpty());
}

TEST_F(LogDecoding, AnUnchangedValueIsTakenFromTheOldRowOrMarked) {
  Transaction(100, {Relation(1, Documents()), Update(1, {"1", kSame, kSame}), Relation(2, Documents(true)),
                    Update(2, 'O', {"1", "large", "{7}"}, {"1", kSame, kSame}),
                    // A partition with a narrower identity than its root's has nulls in the old row.
                    Update(2, 'O', {"2", kNull, kNull}, {"2", "b", kSame}),
                    // A large key comes as the old key, though it has not changed.
                    Update(1, 'K', {"3", kNull, kNull}, {kSame, "c", kNull})});
  EXPECT_THAT(Rows(), ElementsAre("100.1 U 1 __debezium_unavailable_value - ,body,sizes", "100.4 U 3 c -"));
  EXPECT_THAT(Rows("t2"), ElementsAre("100.2 U 1 large [7]", "100.3 U 2 b - ,sizes"));
}

TEST_F(LogDecoding, MarksHaveTheStoredNamesAndADeclaredTypeGetsNoPlaceholder) {
  source_.renames = {{"body", "Meta"}};
  source_.columns = {{"Meta", "map<string, string>"}};
  source_.excluded = {"sizes"};
  Transaction(100, {Relation(1, Documents()), Update(1, {"1", kSame, kSame})});
  EXPECT_THAT(Rows(), ElementsAre("100.1 U 1 - ,meta"));
}

TEST_F(LogDecoding, AChangeOfTheKeyIsADeleteAndAnInsertAtOnePosition) {
  Transaction(100, {Relation(1, Documents()), Update(1, 'K', {"1", kNull, kNull}, {"2", "a", kSame}),
                    Relation(2, Documents(true)), Update(2, 'O', {"1", "a", kNull}, {"1", "b", kNull})});
  EXPECT_THAT(Rows(), ElementsAre("100.1 D 1 - -", "100.1 I 2 a - ,sizes"));
  EXPECT_THAT(Rows("t2"), ElementsAre("100.2 U 1 b -"));
}

TEST_F(LogDecoding, ATruncateKeepsItsPlaceAmongEachTablesRows) {
  Transaction(100, {Relation(1, Documents()), Relation(2, Documents()), Relation(9, Documents()),
                    Insert(1, {"1", "a", kNull}), Truncate({2, 9, 1}), Insert(1, {"2", "b", kNull})});
  EXPECT_THAT(Rows(), ElementsAre("100.1 I 1 a -", "100.2 T - - -", "100.3 I 2 b -"));
  EXPECT_THAT(Rows("t2"), ElementsAre("100.2 T - - -"));
  EXPECT_THAT(batches_["t2"].front().column_lists, IsEmpty());
}

TEST_F(LogDecoding, OnlyOtherColumnsEndABatch) {
  const std::vector<Column> narrow{{"id", {kInt4}, true}};
  Transaction(100, {Relation(1, narrow), Insert(1, {"1"}), Relation(1, narrow), Insert(1, {"2"}),
                    Relation(1, Documents()), Insert(1, {"3", "c", kNull})});
  EXPECT_THAT(Rows(), ElementsAre("100.1 I 1", "100.2 I 2", "100.3 I 3 c -"));
  EXPECT_EQ(batches_["t1"].size(), 2U);
}

TEST_F(LogDecoding, AKeyOutsideTheIdentityEndsOnlyItsTable) {
  std::vector<Column> by_body = Documents();
  std::swap(by_body[0].is_identity, by_body[1].is_identity);
  Transaction(100, {Relation(1, by_body), Relation(2, Documents()), Update(1, {"1", "a", kNull}),
                    Relation(1, Documents()), Insert(1, {"2", "b", kNull}), Insert(2, {"3", "c", kNull})});
  EXPECT_THAT(Rows(), IsEmpty());
  EXPECT_THAT(Rows("t2"), ElementsAre("100.3 I 3 c -"));
  EXPECT_THAT(given_up_, ElementsAre("t1: the log lacks the old value of the key column 'id'"));
}

TEST_F(LogDecoding, ADeleteWithoutItsKeyAndABadValueEndTheirTables) {
  Transaction(100, {Relation(1, Documents()), Delete(1, 'K', {kNull, "a", kNull}), Relation(2, Documents()),
                    Insert(2, {"1", "a", "{x}"})});
  EXPECT_THAT(given_up_, ElementsAre(testing::HasSubstr("'id'"), testing::HasSubstr("'sizes'")));
  EXPECT_THAT(Rows("t2"), IsEmpty());
}

TEST_F(LogDecoding, ALargeTransactionIsPassedOnAsItComes) {
  held_bytes_ = 64 << 10;
  std::vector<std::string> messages{Relation(1, Documents()), Relation(2, Documents())};
  for (Oid row = 0; row < 1000; ++row) {
    messages.push_back(Insert(1 + (row % 2), {std::to_string(row), std::string(1000, 'x'), kNull}));
  }
  Transaction(100, messages);
  std::int64_t passed_on = 0;
  for (const auto& [table, batches] : batches_) {
    for (const changes::CapturedRows& batch : batches) passed_on += batch.rows->num_rows();
  }
  EXPECT_GT(passed_on, 1000 - 64);
  EXPECT_EQ(Rows().size(), 500U);
  EXPECT_EQ(Rows("t2").size(), 500U);
}

TEST_F(LogDecoding, AFailureToRecordFailsTheDecoder) {
  outcome_of_add_ = Fail(ErrorKind::kTransient, "no store");
  Transaction(100, {Relation(1, Documents()), Insert(1, {"1", "a", kNull})});
  EXPECT_THAT(decoder().Flush(), FailsWith(ErrorKind::kTransient, "no store"));
}

TEST_F(LogDecoding, MalformedAndMisplacedMessagesAreRefused) {
  const auto is_refused = FailsWith(ErrorKind::kCorrupt, "malformed or out of place");
  const std::string insert = Insert(1, {"1", "a", kNull});
  Must(decoder().Add(Relation(1, Documents())));
  EXPECT_THAT(decoder().Add(insert), is_refused);
  EXPECT_THAT(decoder().Add(Commit(100)), is_refused);
  Must(decoder().Add(Begin(100)));
  for (const std::string& whole : {insert, Relation(2, Documents()), Truncate({9}), Commit(100)}) {
    for (std::size_t size = 0; size < whole.size(); ++size) {
      EXPECT_THAT(decoder().Add(std::string_view(whole).substr(0, size)), is_refused) << whole[0] << size;
    }
  }
  for (const std::string& message : {insert + "x", Insert(1, {"1", "a"}), Insert(2, {"1", "a", kNull}),
                                     Delete(1, 'N', {"1", kNull, kNull}), Commit(101), Begin(200), std::string("S")}) {
    EXPECT_THAT(decoder().Add(message), is_refused) << message[0];
  }
  EXPECT_THAT(Rows(), IsEmpty());
}

}  // namespace
}  // namespace lakehand::postgres::pgoutput
