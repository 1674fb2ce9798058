#include "faults/captured_shop.h"
#include "faults/pipeline.h"
#include "jobs/cdc/current_rows.h"
#include "jobs/cdc/snapshot.h"
#include "jobs/cdc/status.h"

namespace lakehand::faults {
namespace {

class CapturedIngest : public testing::TestWithParam<cdc::TableFormat> {
 protected:
  void Capture(const std::string& transaction, const capture::CaptureOptions& options = {}) {
    Must(Transacting(transaction)(process_));
    Must(shop_.Capture(options));
  }

  std::string Ingested(const cdc::IngestOptions& options = {}) {
    Must(shop_.Ingest("a", options));
    return Must(shop_.ReadBronze("a"));
  }

  void LoseTheNewestFile() {
    const std::string folder = capture::FolderOf(kShopFiles, "a");
    Must(lake_.files.Delete(JoinPath(folder, Must(lake_.files.List(folder, Depth::kAllFiles)).back().path)));
  }

  Lake lake_;
  Process process_{lake_};
  CapturedShop shop_{process_, GetParam()};
  capture::CaptureOptions reload_{.reload = {"a"}};
};

TEST_P(CapturedIngest, AFirstLoadIsAnOrdinaryWriteAndChangesFollowIt) {
  Capture("aIx1 aIy1");
  EXPECT_FALSE(Must(shop_.Ingest("a")).reloaded);
  Capture("aDx aIz2 aUy3");
  EXPECT_EQ(Ingested(), "id,v y3 z2");
  EXPECT_TRUE(Must(shop_.Ingest("a")).files.empty());
  Capture("aIq4 aT aIr5");
  EXPECT_EQ(Ingested(), "id,v r5");
}

TEST_P(CapturedIngest, ALoadWithoutRowsMakesOrEmptiesTheTable) {
  Capture("bIx1");
  EXPECT_EQ(Ingested(), "id,v");
  Capture("aIx1");
  EXPECT_EQ(Ingested(), "id,v x1");
  Capture("aDx", reload_);
  EXPECT_EQ(Ingested(), "id,v");
}

TEST_P(CapturedIngest, ANewLoadReplacesRowsColumnsAndLedgerInOneRun) {
  Capture("aIx1 aIy1");
  Must(shop_.Ingest("a"));
  shop_.value_column = "w";
  Capture("aDx", reload_);
  Capture("aIz2");
  const cdc::IngestResult result = Must(shop_.Ingest("a"));
  EXPECT_TRUE(result.reloaded);
  EXPECT_EQ(result.files.size(), 2U);
  EXPECT_EQ(Must(shop_.ReadBronze("a")), "id,w y1 z2");
  const cdc::Pipeline pipeline = Must(shop_.PipelineOf("a"));
  EXPECT_EQ(Must(cdc::ReadStatus(shop_.ContextOf(pipeline))).ledger.size(), 2U);

  Capture("aIq3", reload_);
  Capture("aT aIr4");
  EXPECT_EQ(Ingested(), "id,w r4");
}

TEST_P(CapturedIngest, ALostFileStopsTheTableUntilItIsLoadedAgain) {
  Capture("aIx1");
  Must(shop_.Ingest("a"));
  Capture("aIy2");
  LoseTheNewestFile();
  EXPECT_THAT(shop_.Ingest("a", {.allow_missing = true}), FailsWith(ErrorKind::kUnsupported, "1 captured file under"));
  const cdc::Pipeline pipeline = Must(shop_.PipelineOf("a"));
  EXPECT_TRUE(Must(cdc::ReadStatus(shop_.ContextOf(pipeline))).blocked.has_value());
  Must(shop_.Capture(reload_));
  EXPECT_EQ(Ingested({.reload = true}), "id,v x1 y2");
}

TEST_P(CapturedIngest, ATopicsTableGoesOnWithoutALostFileOnlyIfToldTo) {
  shop_.adjust = [](cdc::Pipeline& pipeline) { pipeline.source.format = changes::Format::kPlain; };
  Capture("aIx1");
  Must(shop_.Ingest("a"));
  Capture("aIy2");
  LoseTheNewestFile();
  EXPECT_THAT(shop_.Ingest("a"), FailsWith(ErrorKind::kUnsupported, "went missing"));
  EXPECT_EQ(Ingested({.allow_missing = true}), "id,v x1");
  Capture("aIz3");
  EXPECT_EQ(Ingested(), "id,v x1 z3");
  Capture("aIq4");
  LoseTheNewestFile();
  EXPECT_THAT(shop_.Ingest("a"), FailsWith(ErrorKind::kUnsupported, "1 captured file under"));
}

TEST_P(CapturedIngest, TheRowsOfAnotherCaptureAreReplacedOnlyByAReload) {
  Capture("aIx1");
  Must(shop_.Ingest("a"));
  Must(DeleteFolder(lake_.files, kShopFiles));
  Capture("aDx aIy2");
  EXPECT_THAT(shop_.Ingest("a"), FailsWith(ErrorKind::kUnsupported, "has rows that do not come from the capture"));
  EXPECT_EQ(Ingested({.reload = true}), "id,v y2");
  Capture("aIz3");
  EXPECT_EQ(Ingested(), "id,v y2 z3");
}

TEST_P(CapturedIngest, TheRowsOfAnotherTableAreReplacedOnlyByAReload) {
  Capture("aIx1 bIy2");
  Must(shop_.Ingest("a"));
  const cdc::Bronze of_a = Must(shop_.PipelineOf("a")).bronze;
  shop_.adjust = [of_a](cdc::Pipeline& pipeline) { pipeline.bronze = of_a; };
  EXPECT_THAT(shop_.Ingest("b"), FailsWith(ErrorKind::kUnsupported, "has rows that do not come from the capture"));
  Must(shop_.Ingest("b", {.reload = true}));
  EXPECT_EQ(Must(shop_.ReadBronze("b")), "id,v y2");
}

TEST_P(CapturedIngest, AFileThatAnotherRunHasAppliedAndExpiredIsNotLost) {
  Capture("aIx1");
  Must(shop_.Ingest("a"));
  const cdc::Pipeline pipeline = Must(shop_.PipelineOf("a"));
  const cdc::Context context = shop_.ContextOf(pipeline);
  const auto rows = Must(cdc::CurrentRows::Open(context));
  Capture("aIy2");
  Must(shop_.Ingest("a"));
  LoseTheNewestFile();
  const cdc::Pipeline later = Must(shop_.PipelineOf("a"));
  EXPECT_THAT(rows->MergeWaiting(later.captured->checkpoint, ""), FailsWith(ErrorKind::kConflict, "have expired"));
}

TEST_P(CapturedIngest, ACommitDuringACheckOfTheFilesIsNoFinding) {
  shop_.adjust = [](cdc::Pipeline& pipeline) { pipeline.bronze.keep_versions = 3; };
  Capture("aIx1");
  Must(shop_.Ingest("a"));
  const cdc::Pipeline pipeline = Must(shop_.PipelineOf("a"));
  const cdc::Context context = shop_.ContextOf(pipeline);
  const auto bronze = Must(cdc::OpenForReading(context, cdc::Tier::kBronze));
  Capture("aUx2");
  Must(shop_.Ingest("a"));
  cdc::VerifyResult result;
  Must(bronze->Verify(result));
  EXPECT_TRUE(result.findings.empty());
}

TEST_P(CapturedIngest, AnOldCheckpointTakesNothingBack) {
  Capture("aIx1");
  const cdc::Pipeline old = Must(shop_.PipelineOf("a"));
  Capture("aIy2");
  Must(shop_.Ingest("a"));
  EXPECT_TRUE(Must(cdc::Ingest(shop_.ContextOf(old), {})).files.empty());
  const cdc::IngestOptions reload{.reload = true, .allow_missing = true};
  EXPECT_THAT(cdc::Ingest(shop_.ContextOf(old), reload), FailsWith(ErrorKind::kConflict, "another process"));
  Capture("aIz3", reload_);
  EXPECT_EQ(Ingested(), "id,v x1 y2 z3");
  EXPECT_THAT(cdc::Ingest(shop_.ContextOf(old), {}), FailsWith(ErrorKind::kConflict, "another process"));
}

TEST_P(CapturedIngest, ATableThatNeedsALoadIsNotIngested) {
  Capture("aIx1");
  capture::Recorder recorder(process_.env(), *process_.store(), kShopFiles, "shop");
  Must(recorder.Begin());
  Must(recorder.Commit([](capture::Checkpoint& next) { next.Find("a")->needs_load = "it was altered"; }));
  EXPECT_THAT(shop_.Ingest("a"), FailsWith(ErrorKind::kFailed, "it was altered"));
}

TEST_P(CapturedIngest, OnlyDiscardedFilesAndThoseAppliedLongAgoExpire) {
  Capture("aIx1");
  Must(shop_.Ingest("a"));
  lake_.now += std::chrono::days(6);
  EXPECT_EQ(Must(shop_.Expire()), 0);
  Capture("aIy2");
  Must(shop_.Ingest("a"));
  Capture("aIz3");
  lake_.now += std::chrono::days(2);
  shop_.adjust = [](cdc::Pipeline& pipeline) { pipeline.captured->keep.reset(); };
  EXPECT_EQ(Must(shop_.Expire()), 0);
  shop_.adjust = nullptr;
  EXPECT_EQ(Must(shop_.Expire()), 1);
  EXPECT_EQ(Ingested(), "id,v x1 y2 z3");
  Must(shop_.Capture(reload_));
  EXPECT_EQ(Must(shop_.Expire()), 2);
}

TEST_P(CapturedIngest, AFileStaysWhileALaterSilverDayNeedsIt) {
  shop_.adjust = [this](cdc::Pipeline& pipeline) {
    pipeline.silver = cdc::Silver{.location = kSilver, .cut = cdc::Cut::kStartOfDay};
    if (pipeline.bronze.table) pipeline.silver->table = process_.table("glue:cdc.silver");
  };
  const auto write_day = [&](int day) {
    const cdc::Pipeline pipeline = Must(shop_.PipelineOf("a"));
    return Must(cdc::Snapshot(shop_.ContextOf(pipeline), {.day = Day(day), .today = Day(28)})).back();
  };
  Capture("aIx1");
  Must(shop_.Ingest("a"));
  lake_.now += std::chrono::days(8);
  Capture("aIy2");
  Must(shop_.Ingest("a"));
  lake_.now += std::chrono::days(8);
  EXPECT_EQ(Must(shop_.Expire()), 0);
  EXPECT_EQ(write_day(20).written.rows, 1);
  EXPECT_EQ(Must(shop_.Expire()), 1);
  EXPECT_EQ(write_day(21).written.rows, 2);
  EXPECT_EQ(Must(shop_.Expire()), 1);
}

INSTANTIATE_TEST_SUITE_P(Hudi, CapturedIngest, testing::Values(cdc::TableFormat::kHudi));
INSTANTIATE_TEST_SUITE_P(Iceberg, CapturedIngest, testing::Values(cdc::TableFormat::kIceberg));

}  // namespace
}  // namespace lakehand::faults
