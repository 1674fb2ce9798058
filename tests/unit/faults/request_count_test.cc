#include <algorithm>
#include <numeric>

#include <arrow/api.h>

#include "faults/pipeline.h"
#include "jobs/cdc/ingest.h"
#include "jobs/cdc/remembered_deletes.h"
#include "jobs/cdc/target/target.h"

namespace lakehand::faults {
namespace {

// A CountedTable has one row in each of its partitions. Its commits are a minute apart.
class CountedTable {
 public:
  CountedTable(cdc::TableFormat format, int partitions) {
    pipeline.format = format;
    pipeline.silver.reset();
    pipeline.bronze.keep_versions = 3;
    pipeline.source.exact_types = format == cdc::TableFormat::kIceberg;
    pipeline.iceberg_options.partition = std::vector{cdc::PartitionTerm{"identity", {"id"}}};
    std::string rows;
    for (int row = 0; row < partitions; ++row) rows += Change(row);
    Put(rows);
    Must(Ingest());
  }

  [[nodiscard]] cdc::Context context() const { return {process.job(), *process.store(), pipeline}; }

  Result<cdc::IngestResult> Ingest(const cdc::IngestOptions& options = {}) {
    lake.now += std::chrono::minutes(1);
    requests.clear();
    return cdc::Ingest(context(), options);
  }

  cdc::IngestResult Update(int row) {
    Put(Change(row));
    cdc::IngestResult result = Must(Ingest());
    EXPECT_EQ(result.updated, 1);
    return result;
  }

  [[nodiscard]] std::string ReadVersion() const {
    return Must(cdc::ReadBronzeVersion(process.env(), *process.store(), pipeline));
  }

  Lake lake;
  std::vector<std::string> requests;  // Deletes are left out, since the store in memory has no batches.
  std::function<void(const Request&)> before_request;
  Process process{lake, [this](const Request& request) {
                    if (before_request) before_request(request);
                    if (request.what.contains(" s3://") && !request.what.starts_with("delete "))
                      requests.push_back(request.what);
                    return LetThrough(request);
                  }};
  cdc::Pipeline pipeline = Orders(process).context().pipeline;

 private:
  static std::string Change(int row) {
    return fmt::format("U,{},{}\n", 1000 + row, FormatDate(Day(1) - std::chrono::days(row)));
  }

  void Put(const std::string& changes) {
    Must(lake.files.Put(fmt::format("{}/{:04}.csv", pipeline.source_location, ++files_), "Op,id,ts\n" + changes));
  }

  int files_ = 0;
};

struct RequestCount : testing::TestWithParam<cdc::TableFormat> {};
INSTANTIATE_TEST_SUITE_P(Formats, RequestCount, testing::Values(cdc::TableFormat::kHudi, cdc::TableFormat::kIceberg));

TEST_P(RequestCount, OneRowCostsTheSameInThreeTimesThePartitions) {
  constexpr int kCommits = 31;  // That many reach Hudi's archival and Iceberg's expiry.
  const auto count_requests = [&](int partitions) {
    CountedTable table(GetParam(), partitions);
    std::vector<std::int64_t> counts;
    std::int64_t archived = 0;
    for (int row = 0; row < kCommits; ++row) {
      archived += table.Update(row).cleaned.archived_instants;
      counts.push_back(std::ssize(table.requests));
    }
    EXPECT_GT(archived, 0);
    return counts;
  };
  const std::vector<std::int64_t> counts = count_requests(100);
  EXPECT_EQ(count_requests(300), counts);
  EXPECT_LE(std::reduce(counts.begin(), counts.end()) / kCommits, 55);
}

TEST_P(RequestCount, TheVersionIsCheapAndFollowsCommits) {
  CountedTable table(GetParam(), 1);
  const std::string before = table.ReadVersion();
  EXPECT_EQ(Must(table.Ingest()).table_version, before);
  const std::string after = table.Update(0).table_version;
  EXPECT_NE(after, before);
  table.requests.clear();
  EXPECT_EQ(table.ReadVersion(), after);
  EXPECT_LE(table.requests.size(), 2U);
}

TEST_P(RequestCount, AListingIsUsedOnlyIfNoCommitHasComeSince) {
  CountedTable table(GetParam(), 1);
  const std::string source = table.pipeline.source_location;
  const std::vector<ObjectInfo> listing = Must(table.lake.files.List(source, Depth::kAllFiles));
  const cdc::IngestOptions options{.listing = &listing, .listed_version = table.ReadVersion()};
  EXPECT_EQ(Must(table.Ingest(options)).table_version, options.listed_version);
  EXPECT_EQ(std::ranges::count(table.requests, "list " + source), 0);
  table.Update(0);
  EXPECT_EQ(Must(table.Ingest(options)).table_version, "");
  EXPECT_EQ(std::ranges::count(table.requests, "list " + source), 1);
}

TEST_P(RequestCount, AStateOfVersionTwoIsReadAndALaterOneRefused) {
  CountedTable table(GetParam(), 1);
  const auto store_as = [&](int version) {
    const auto bronze = Must(cdc::OpenForWriting(table.context(), cdc::Tier::kBronze));
    const auto build_state = [&](const cdc::StateWriter& /*to*/) -> Result<cdc::NextState> {
      cdc::NextState next{.version = version};
      next.content = bronze->state();
      return next;
    };
    return Done(bronze->Commit({.operation = cdc::Operation::kStateOnly}, build_state));
  };
  Must(store_as(2));
  EXPECT_THAT(Must(table.Ingest()).files, testing::IsEmpty());
  std::ignore = store_as(3);  // A Hudi table is read again after its commit, and so refuses the state at once.
  EXPECT_THAT(table.Ingest(), FailsWith(ErrorKind::kUnsupported, "lakehand"));
}

TEST(HudiListing, AnUpsertListsTheTableOnceAndCleansAllThatIsDue) {
  CountedTable table(cdc::TableFormat::kHudi, 2);
  table.Update(1);
  table.Update(1);
  const cdc::Cleaned cleaned = table.Update(1).cleaned;
  EXPECT_EQ(std::ranges::count(table.requests, "list " + kBronze), 1);
  EXPECT_EQ(cleaned.files, 1);
  const cdc::Cleaned afresh = Must(table.Ingest()).cleaned;
  EXPECT_EQ(afresh.files, 0);
  EXPECT_EQ(afresh.stored_bytes, cleaned.stored_bytes);
}

TEST(HudiListing, NoIngestWouldMakeOverSixtyRequestsOfS3) {
  // The store in memory has neither the probe of conditional writes, nor the two batches of deletes, nor pages. A table
  // of 3,000 partitions has six more of those.
  for (const auto& [partitions, uncounted] : {std::pair(11, 6), std::pair(12, 12), std::pair(63, 12)}) {
    CountedTable table(cdc::TableFormat::kHudi, partitions);
    for (int commit = 2; commit <= 37; ++commit) {
      const std::int64_t single_deletes = table.Update(commit % partitions).cleaned.archived_instants;
      EXPECT_EQ(single_deletes > 0, commit > 30 && commit % 3 == 1) << commit;
      EXPECT_EQ(std::ranges::count(table.requests, "list " + kBronze), 1) << commit;
      EXPECT_LE(std::ssize(table.requests) + single_deletes + uncounted, 60) << testing::PrintToString(table.requests);
    }
  }
}

TEST(HudiListing, ARunWithoutACommitSparesAPartitionThatAnotherEngineHasFilledMeanwhile) {
  CountedTable table(cdc::TableFormat::kHudi, 1);
  const std::string folder = kBronze + "/year=2025/month=2/day=5/";
  Must(table.lake.files.Put(folder + ".hoodie_partition_metadata", ""));
  const auto bronze = Must(cdc::OpenForWriting(table.context(), cdc::Tier::kBronze));
  Must(bronze->ListFiles(std::nullopt));
  const InstantTime later = InstantTime::At(table.lake.now + std::chrono::seconds(1));
  Must(table.lake.files.Put(fmt::format("{}x_0-0-0_{}.parquet", folder, later), "x"));
  Must(bronze->FollowUp(/*must_clean=*/true));
  EXPECT_TRUE(Must(Exists(table.lake.files, folder + ".hoodie_partition_metadata")));
}

TEST(HudiListing, AFileOfAnUndoneWriteThatAppearsDuringACommitHoldsUpArchival) {
  for (const char* action : {"rollback", "restore"}) {
    SCOPED_TRACE(action);
    CountedTable table(cdc::TableFormat::kHudi, 1);
    const InstantTime after_first_commit = InstantTime::At(table.lake.now + std::chrono::seconds(1));
    const std::string stray = fmt::format("{}/year=2025/month=2/day=1/x_0-0-0_{}.parquet", kBronze, after_first_commit);
    const InstantTime undone_at = InstantTime::At(table.lake.now + std::chrono::seconds(2));
    Must(table.lake.files.Put(fmt::format("{}/.hoodie/{}.{}", kBronze, undone_at, action), ""));
    for (int commit = 2; commit <= 30; ++commit) table.Update(0);
    table.before_request = [&](const Request& request) {
      if (request.what.ends_with(".commit.requested")) Must(table.lake.files.Put(stray, "x"));
    };
    EXPECT_EQ(table.Update(0).cleaned.archived_instants, 0);
    table.before_request = nullptr;
    Must(table.lake.files.Delete(stray));
    EXPECT_GT(Must(table.Ingest()).cleaned.archived_instants, 0);
  }
}

// Returns the files after one more delete has come to fifteen files of each level up to 2. They are a second apart.
std::vector<cdc::DeletesFile> DeletesAfterFullLevels(std::int64_t term_ms) {
  MemoryStore store;
  const auto scratch = MakeSpillingScratch(1 << 20, testing::TempDir());
  const SchemaPtr schema = arrow::schema({cdc::DeletesSchema()->field(0), cdc::DeletesSchema()->field(1)});
  const arrow::ArrayVector columns{arrow::MakeArrayFromScalar(arrow::StringScalar("a"), 1).ValueOrDie(),
                                   arrow::MakeArrayOfNull(arrow::binary(), 1).ValueOrDie()};
  std::vector<merge::RowSlice> deletes(1);
  deletes[0].rows = 1;
  Must(merge::SaveRows(*scratch, arrow::RecordBatch::Make(schema, 1, columns), deletes));
  std::vector<cdc::DeletesFile> files;
  for (std::int64_t commit = 0; commit <= 45; ++commit) {
    const cdc::StateWriter to{store, {.path = "s3://lake/state"}, InstantTime(), std::to_string(commit)};
    files = Must(cdc::RememberDeletes(to, *scratch, {1000 * commit, (1000 * commit) - term_ms}, files, deletes));
    if (commit < 30) files.back().level = commit < 15 ? 2 : 1;
  }
  return files;
}

TEST(RememberedDeletes, LargeFilesAreJoinedOnlyWithinATenthOfTheTerm) {
  const std::vector<cdc::DeletesFile> joined = DeletesAfterFullLevels(450'000);
  ASSERT_EQ(joined.size(), 1U);
  EXPECT_EQ(joined[0].level, 3);
  EXPECT_EQ(joined[0].rows, 46);
  EXPECT_EQ(DeletesAfterFullLevels(449'000).size(), 16U);
}

}  // namespace
}  // namespace lakehand::faults
