#include <arrow/api.h>

#include "base/text.h"
#include "capture/postgres/rows/copy_decoder.h"
#include "capture/postgres/rows/log_decoder.h"
#include "capture/postgres/rows/pgoutput_reader.h"
#include "pgoutput_testing.h"
#include "target.h"

namespace lakehand::fuzz {
namespace {

namespace pgoutput = postgres::pgoutput;

std::vector<postgres::Column> PostgresColumnsOfEveryForm() {
  std::vector<postgres::Column> columns{{"id", {pgoutput::kInt4}, true}, {"amount", pgoutput::Numeric(30, 2)}};
  for (const postgres::Oid oid :
       {pgoutput::kBool, pgoutput::kInt8, pgoutput::kFloat4, pgoutput::kFloat8, pgoutput::kText, pgoutput::kBytea,
        pgoutput::kDate, pgoutput::kTime, pgoutput::kTimestamptz, pgoutput::kUuid}) {
    columns.push_back({fmt::format("c{}", oid), {oid}});
  }
  for (const postgres::Oid oid : {pgoutput::kText, pgoutput::kTimestamp}) {
    columns.push_back({fmt::format("a{}", oid), {.oid = oid, .is_array = true}});
  }
  return columns;
}

pgoutput::Tuple PostgresRowOfEveryForm() {
  return {"1",
          "-12.50",
          "t",
          "9000000000",
          "NaN",
          "1e-07",
          "a\\b",
          "\\x00ff",
          "0044-03-15 BC",
          "24:00:00",
          "2025-02-12 08:30:00.25+00",
          "f79c3e09-677c-4bbd-a479-3f349cb785e7",
          R"([0:1][1:1]={{"a \"b\""},{NULL}})",
          R"({"2025-02-12 08:30:00",infinity})"};
}

changes::Source PostgresSourceOf(unsigned choice) {
  changes::Source source;
  source.format = changes::Format::kPostgres;
  source.exact_types = choice % 2 == 1;
  source.key = {"id"};
  return source;
}

void CheckPostgresRows(const changes::CapturedRows& rows) {
  const std::int64_t count = std::ssize(rows.ops);
  LH_CHECK(rows.rows->Validate().ok() && rows.rows->num_rows() == count);
  LH_CHECK(rows.times->length() == count && rows.positions->length() == count);
  LH_CHECK(!rows.unchanged || rows.unchanged->length() == count);
}

Seeds PostgresCopySeeds() {
  std::string line;
  for (const std::string& value : PostgresRowOfEveryForm()) {
    for (const char c : value) line.append(c == '\\' ? 2 : 1, c);
    line += '\t';
  }
  line.back() = '\n';
  std::string nulls = "2";
  for (std::size_t column = 1; column < PostgresRowOfEveryForm().size(); ++column) nulls += "\t\\N";
  return {WithChoice(0, line + nulls), WithChoice(1, line + nulls)};
}

Status RunPostgresCopy(std::string_view input) {
  const changes::Source source = PostgresSourceOf(TakeChoice(input));
  const postgres::RowLayout layout = Sure(postgres::LayOutRows(PostgresColumnsOfEveryForm(), source));
  postgres::CopyDecoder decoder(layout, 0, postgres::PositionAt(1));
  for (const std::string_view line : Split(input, '\n')) LH_TRY(decoder.Add(std::string(line) + '\n'));
  CheckPostgresRows(LH_TRY(decoder.rows().Take()));
  return {};
}

// Each message follows two bytes of its size.
Seeds PgoutputSeeds() {
  const pgoutput::Tuple row = PostgresRowOfEveryForm();
  pgoutput::Tuple key(row.size(), pgoutput::kNull);
  key.front() = "2";
  pgoutput::Tuple unchanged(row.size(), pgoutput::kSame);
  unchanged.front() = "1";
  std::string stream;
  for (const std::string& message :
       {pgoutput::Begin(100), pgoutput::Relation(1, PostgresColumnsOfEveryForm()), pgoutput::Insert(1, row),
        pgoutput::Update(1, unchanged), pgoutput::Update(1, 'K', key, unchanged),
        pgoutput::Update(1, 'O', row, unchanged), pgoutput::Delete(1, 'K', key),
        pgoutput::Relation(2, PostgresColumnsOfEveryForm()), pgoutput::Truncate({1, 2}), pgoutput::Commit(100)}) {
    stream += pgoutput::BigEndian(message.size(), 2) + message;
  }
  return {WithChoice(0, stream), WithChoice(3, stream)};
}

Status RunPgoutput(std::string_view input) {
  const unsigned choice = TakeChoice(input);
  const capture::RulesPtr rules =
      std::make_shared<capture::TableRules>(capture::TableRules{"t", PostgresSourceOf(choice)});
  postgres::LogHandlers handlers;
  handlers.find_target = [&](postgres::Oid oid) {
    return oid % 2 == 1 ? std::optional(postgres::LogTarget{rules, 50}) : std::nullopt;
  };
  handlers.find_type = pgoutput::FindType;
  handlers.add = [](const capture::RulesPtr& /*table*/, const changes::CapturedRows& rows) {
    CheckPostgresRows(rows);
    return Status();
  };
  Status outcome;
  handlers.give_up = [&](const capture::TableRules& /*table*/, const Error& why) { outcome = why; };
  postgres::LogDecoder decoder(std::move(handlers), choice % 4 < 2 ? 1 << 20 : 1 << 10);
  postgres::PgoutputReader messages(input);
  while (!messages.is_whole()) LH_TRY(decoder.Add(messages.Bytes(messages.Take<std::uint16_t>())));
  LH_TRY(decoder.Flush());
  return outcome;
}

}  // namespace

std::vector<Target> PostgresTargets() {
  return {{"pgoutput", PgoutputSeeds, RunPgoutput}, {"postgres-copy", PostgresCopySeeds, RunPostgresCopy}};
}

}  // namespace lakehand::fuzz
