// lakehand_fuzz                          lists the targets
// lakehand_fuzz TARGET FOLDER [FLAG...]  writes the target's seeds into the folder, and fuzzes from there
// lakehand_fuzz TARGET FILE              runs one input again

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <arrow/adapters/orc/adapter.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/writer.h>

#include "rows/arrow_result.h"
#include "target.h"

namespace lakehand::fuzz {
namespace {

Target chosen;

std::vector<Target> AllTargets() {
  std::vector<Target> all;
  for (const auto some : {IcebergTargets, ScanTargets, MaintainTargets, ParquetTargets, ThriftTargets, HudiTargets,
                          ChangeTargets, KafkaTargets, SettingTargets, PostgresTargets, KeyTargets}) {
    for (const Target& target : some()) all.push_back(target);
  }
  return all;
}

// Seeds that the target refuses would leave it fuzzing error paths alone.
void WriteSeeds(const std::filesystem::path& folder) {
  int number = 0;
  for (const std::string& seed : chosen.seeds()) {
    const std::string name = fmt::format("seed-{}", ++number);
    std::ofstream(folder / name, std::ios::binary) << seed;
    Sure(chosen.run(seed).In(name));
  }
}

void Start(int& count, char**& words) {
  setenv("ARROW_DEFAULT_MEMORY_POOL", "system", /*replace=*/1);  // which ASan watches
  for (const Target& target : AllTargets()) {
    if (count == 1) fmt::println("{}", target.name);
    if (count > 1 && target.name == words[1]) chosen = target;
  }
  if (chosen.name.empty()) std::exit(count == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
  if (count > 2 && std::filesystem::is_directory(words[2])) WriteSeeds(words[2]);
  words[1] = words[0];
  ++words;
  --count;
}

}  // namespace

std::string Gzip(std::string_view text) {
  const auto codec = Sure(AsResult(arrow::util::Codec::Create(arrow::Compression::GZIP)));
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::string packed(codec->MaxCompressedLen(std::ssize(text), bytes), '\0');
  auto* room = reinterpret_cast<std::uint8_t*>(packed.data());
  packed.resize(Sure(AsResult(codec->Compress(std::ssize(text), bytes, std::ssize(packed), room))));
  return packed;
}

std::string AsParquet(const BatchPtr& rows) {
  const auto out = ::parquet::CreateOutputStream();
  const auto table = Sure(AsResult(arrow::Table::FromRecordBatches({rows})));
  Sure(AsResult(::parquet::arrow::WriteTable(*table, arrow::default_memory_pool(), out)));
  return Sure(AsResult(out->Finish()))->ToString();
}

std::string AsOrc(const BatchPtr& rows, bool is_compressed) {
  const auto out = Sure(AsResult(arrow::io::BufferOutputStream::Create()));
  arrow::adapters::orc::WriteOptions options;
  options.compression = is_compressed ? arrow::Compression::GZIP : arrow::Compression::UNCOMPRESSED;
  const auto writer = Sure(AsResult(arrow::adapters::orc::ORCFileWriter::Open(out.get(), options)));
  Sure(AsResult(writer->Write(*rows)));
  Sure(AsResult(writer->Close()));
  return Sure(AsResult(out->Finish()))->ToString();
}

}  // namespace lakehand::fuzz

extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  lakehand::fuzz::Start(*count, *words);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const auto ended = lakehand::fuzz::chosen.run({reinterpret_cast<const char*>(bytes), size});
  LH_CHECK(ended || !ended.error().message.empty());
  return 0;
}
