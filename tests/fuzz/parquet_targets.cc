#include <arrow/api.h>
#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>
#include <parquet/arrow/writer.h>
#include <snappy.h>

#include "changes/source.h"
#include "memory_store.h"
#include "parquet/splice/delta.h"
#include "parquet/splice/hybrid.h"
#include "parquet/splice/page_bytes.h"
#include "parquet/splice/snappy_page.h"
#include "parquet/splice/value_remover.h"
#include "parquet/writer.h"
#include "rows/arrow_result.h"
#include "rows/row_text.h"
#include "target.h"

namespace lakehand::fuzz {
namespace {

// A few bytes can honestly hold billions of rows.
constexpr std::int64_t kMostRows = 20'000;

std::vector<BatchPtr> SeedBatches() {
  const auto column = [](const TypePtr& type, std::string_view json) {
    const ArrayPtr values = Sure(AsResult(arrow::json::ArrayFromJSONString(type, fmt::format("[{0},{0},{0}]", json))));
    return arrow::RecordBatch::Make(arrow::schema({arrow::field("a", type)}), values->length(), {values});
  };
  const TypePtr point = arrow::struct_({arrow::field("x", arrow::int32()), arrow::field("y", arrow::boolean())});
  return {column(arrow::int64(), "1,null,3,900000"),
          column(arrow::utf8(), R"("order-1","order-12",null,"")"),
          column(arrow::decimal128(12, 2), R"("1.50",null,"-3.25")"),
          column(arrow::timestamp(arrow::TimeUnit::NANO), "1,null,1700000000000000000"),
          column(arrow::list(point), "[[1,true],[null,false]],null,[],[null]"),
          column(arrow::map(arrow::utf8(), arrow::float64()), R"([["k",0.5]],null,[])")};
}

// As other writers would. The pages are small, and are not compressed, so that a mutation reaches their values.
std::string WrittenByLibparquet(const BatchPtr& batch, int style) {
  ::parquet::WriterProperties::Builder properties;
  properties.max_rows_per_page(4)->disable_write_page_index();
  const auto type = batch->column(0)->type_id();
  if (style != 0 && style < 4) properties.disable_dictionary();
  if (style == 2 && type == arrow::Type::INT64) properties.encoding(::parquet::Encoding::DELTA_BINARY_PACKED);
  if (style == 2 && type == arrow::Type::STRING) properties.encoding(::parquet::Encoding::DELTA_BYTE_ARRAY);
  if (style == 3 || style == 5) properties.data_page_version(::parquet::ParquetDataPageVersion::V2);
  if (style >= 4) properties.compression(::parquet::Compression::ZSTD);
  const auto out = ::parquet::CreateOutputStream();
  const auto table = Sure(AsResult(arrow::Table::FromRecordBatches({batch})));
  Sure(AsResult(::parquet::arrow::WriteTable(*table, arrow::default_memory_pool(), out, 9, properties.build())));
  return Sure(AsResult(out->Finish()))->ToString();
}

Seeds FileSeeds() {
  Seeds seeds;
  for (const BatchPtr& batch : SeedBatches()) {
    MemoryStore store;
    const auto writer = Sure(parquet::Writer::Create(store, "/file", batch->schema(), {}));
    Sure(writer->Append(batch));
    Sure(writer->Finish());
    seeds.push_back(Sure(store.Get("/file")));
    for (int style = 0; style < 6; ++style) seeds.push_back(WrittenByLibparquet(batch, style));
  }
  return seeds;
}

Result<std::unique_ptr<parquet::Reader>> Open(MemoryStore& store, std::string_view file) {
  Sure(store.Put("/file", file));
  auto reader = LH_TRY(parquet::Reader::Open(store, "/file"));
  if (reader->rows() > kMostRows) return Fail(ErrorKind::kUnsupported, "too many rows to fuzz");
  return reader;
}

// As `cat` and the search for keys read a table's file, and then as a change file.
Status RunReader(std::string_view input) {
  MemoryStore store;
  const auto reader = LH_TRY(Open(store, input));
  for (int group = 0; group < std::ssize(reader->row_groups()); ++group) std::ignore = reader->BoundsOf(group, "a");
  LH_TRY(reader->ScanAll(reader->schema(), [](const BatchPtr& batch) {
    Attempt(ToJsonLines(batch->Slice(0, 20)));
    return Status();
  }));
  const auto read_as = [&](changes::Format format) {
    const changes::Source source{.format = format, .columns = {{"b", "string"}}, .key = {"a"}};
    return changes::ReadChanges(store, Sure(store.Stat("/file")), {}, source, nullptr,
                                [](const changes::Changes&) { return Status(); });
  };
  Attempt(read_as(changes::Format::kDebezium));
  LH_TRY(read_as(changes::Format::kPlain));
  return {};
}

// Bit n % 8 of the mask drops row n.
std::vector<std::uint32_t> Dropped(unsigned mask, std::int64_t rows) {
  std::vector<std::uint32_t> dropped;
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (((mask >> (row % 8)) & 1U) != 0) dropped.push_back(row);
  }
  return dropped;
}

Seeds CarrySeeds() {
  Seeds seeds = FileSeeds();
  for (std::string& seed : seeds) seed = WithChoice(0b1001, seed);
  return seeds;
}

Status RunCarry(std::string_view input) {
  const unsigned mask = TakeChoice(input);
  MemoryStore store;
  const auto reader = LH_TRY(Open(store, input));
  const auto dropped = Dropped(mask, reader->rows());
  const auto writer = LH_TRY(parquet::Writer::Create(store, "/carried", reader->schema(), {}));
  for (int group = 0; group < std::ssize(reader->row_groups()); ++group)
    LH_TRY(writer->CopyRowGroup(*reader, group, dropped));
  LH_TRY(writer->Finish());
  LH_CHECK(Sure(parquet::Reader::Open(store, "/carried"))->rows() == reader->rows() - std::ssize(dropped));
  return {};
}

enum class Coding : std::uint8_t { kIndices, kDeltas32, kDeltas64, kDeltaBytes, kBytes, kBooleans, kFixed, kCount };

// The coding, the number of values, the mask of those to drop, and then the values.
Seeds PageSeeds() {
  constexpr unsigned kValues = 200;
  std::vector<std::uint32_t> numbers;
  std::string arrays;
  for (std::uint32_t i = 0; i < kValues; ++i) {
    numbers.push_back(i < 100 ? i % 7 : 3);
    parquet::AppendWithLength("ab", arrays);
  }
  std::string indices = "\x03";
  parquet::AppendHybrid(numbers, 3, indices);
  std::string deltas;
  parquet::AppendDeltas<std::uint32_t>(numbers, deltas);
  std::vector<std::uint32_t> prefixes(kValues, 1);
  prefixes.front() = 0;
  std::string delta_bytes;
  parquet::AppendDeltas<std::uint32_t>(prefixes, delta_bytes);
  parquet::AppendDeltas<std::uint32_t>(std::vector<std::uint32_t>(kValues, 1), delta_bytes);
  delta_bytes.append(kValues, 'x');
  Seeds seeds;
  for (const std::string& page : {indices, deltas, deltas, delta_bytes, arrays, arrays, arrays}) {
    seeds.push_back(WithChoice(seeds.size(), WithChoice(kValues, WithChoice(0b1001, page))));
  }
  return seeds;
}

// Removing numbers from their encoded form must agree with decoding them all.
void CheckRemoval(std::string_view before, std::string_view after, parquet::Removal removal, const auto& decode) {
  std::vector<std::uint32_t> expected(removal.count);
  std::vector<std::uint32_t> left(removal.count - removal.positions.size());
  if (!decode(before, expected)) return;
  for (const std::uint32_t position : std::views::reverse(removal.positions))
    expected.erase(expected.begin() + position);
  LH_CHECK(decode(after, left) && left == expected);
}

Status RunPages(std::string_view input) {
  const auto coding = static_cast<Coding>(TakeChoice(input) % std::to_underlying(Coding::kCount));
  const unsigned count = TakeChoice(input);
  const auto positions = Dropped(TakeChoice(input), count);
  const parquet::Removal removal{count, positions};
  parquet::ValueRemover remover;
  std::string out;
  std::vector<parquet::ByteCut> cuts;
  switch (coding) {
    case Coding::kIndices:
      LH_TRY(remover.DictionaryIndices(input, removal, out));
      CheckRemoval(input, out, removal, [](std::string_view page, std::span<std::uint32_t> values) {
        return parquet::DecodeHybrid(page.substr(1), static_cast<std::uint8_t>(page.front()), values);
      });
      return {};
    case Coding::kDeltas32:
      LH_TRY(remover.Deltas32(input, removal, out));
      CheckRemoval(input, out, removal, [](std::string_view page, std::span<std::uint32_t> values) {
        return parquet::TakeDeltas(page, values);
      });
      return {};
    case Coding::kDeltas64:
      return remover.Deltas64(input, removal, out);
    case Coding::kDeltaBytes:
      return remover.DeltaByteArrays(input, removal, out);
    case Coding::kBytes:
      return parquet::FindPlainValues(input, 0, std::nullopt, removal, cuts);
    case Coding::kBooleans:
      return remover.PlainBooleans(input, removal, out);
    default:
      return parquet::FindPlainValues(input, 0, 4, removal, cuts);
  }
}

// The length of the kept ranges and of the cuts, and then a Snappy stream.
Seeds SnappySeeds() {
  std::string text(300, 'a');
  for (int i = 0; i < 200; ++i) text += fmt::format("user{}@example.com", i * 7919);
  std::string stored;
  snappy::Compress(text.data(), text.size(), &stored);
  return {WithChoice(90, WithChoice(20, stored))};
}

// The library must read the same from the stream, and from the edited one.
Status RunSnappy(std::string_view input) {
  const std::uint32_t kept = TakeChoice(input) + 1;
  const std::uint32_t removed = TakeChoice(input);
  std::size_t size_bytes = 0;
  if (!snappy::GetUncompressedLength(input.data(), input.size(), &size_bytes) || size_bytes > 100'000) return {};
  std::string expected;
  const bool is_valid = snappy::Uncompress(input.data(), input.size(), &expected);
  parquet::SnappyPage page;
  const std::string_view bytes = LH_TRY(page.Decompress(input, size_bytes));
  LH_CHECK(is_valid && bytes == expected);
  std::vector<parquet::ByteCut> cuts;
  for (std::uint32_t at = kept; at + removed <= size_bytes; at += kept + removed) cuts.push_back({at, at + removed});
  for (const parquet::ByteCut& cut : std::views::reverse(cuts)) expected.erase(cut.begin, cut.end - cut.begin);
  const std::string_view edited = page.CompressWithout(cuts, "head");
  std::string found;
  LH_CHECK(snappy::Uncompress(edited.data(), edited.size(), &found) && found == "head" + expected);
  return {};
}

}  // namespace

std::vector<Target> ParquetTargets() {
  return {{"parquet", FileSeeds, RunReader},
          {"carry", CarrySeeds, RunCarry},
          {"pages", PageSeeds, RunPages},
          {"snappy", SnappySeeds, RunSnappy}};
}

}  // namespace lakehand::fuzz
