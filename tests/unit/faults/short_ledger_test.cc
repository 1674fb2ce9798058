#include "jobs/cdc/short_ledger.h"

#include "faults/captured_shop.h"
#include "faults/pipeline.h"
#include "jobs/cdc/status.h"

namespace lakehand::faults {
namespace {

constexpr int kFilesOfLargeLedger = 1030;

// Each ingest runs twice: as it is, and on a copy of the lake with the whole ledger.
class ShortLedger : public testing::TestWithParam<PipelineTarget> {
 protected:
  void SetUp() override {
    const Scenario nothing{.prepare = [](Process& /*process*/) { return Status(); }};
    Must(OnTargets({GetParam()}, {nothing}).front().prepare(process_));
    for (int i = 0; i < kFilesOfLargeLedger; ++i) DeliverNext();
    Ingested(lake_, {});
  }

  static std::string NameAt(int second) { return fmt::format("20250212-00{:02}{:02}000", second / 60, second % 60); }
  static std::string PathOf(const std::string& name) { return "s3://lake/raw/" + name + ".csv"; }

  // On Hudi the files' times order the changes, and on Iceberg their own, which often tie.
  static cdc::Pipeline PipelineIn(Process& process) {
    cdc::Pipeline pipeline = Orders(process).context().pipeline;
    pipeline.skip_bad_files = true;
    if (pipeline.format == cdc::TableFormat::kHudi) pipeline.source.order_by = {std::string(changes::kSourceTime)};
    return pipeline;
  }

  void DeliverAs(const std::string& name) {
    const std::string change = fmt::format("{} k{} 9", ids_.Random() % 5 == 0 ? "D" : "U", ids_.Random() % 3);
    Must(Deliver(process_, name, {change, "U all 10"}));
  }
  void DeliverNext() { DeliverAs(NameAt(second_ += 2)); }

  // Returns the run's warnings, its counts, and the rows and the ledger that it leaves.
  static std::vector<std::string> Ingested(Lake& lake, const cdc::IngestOptions& options) {
    Process process(lake);
    RecordedEvents events;
    const Env env{process.env().clock, process.env().ids, events, process.env().cancellation, process.env().limits};
    const jobs::JobEnv job{env, jobs::ThreadExecutor()};
    const cdc::Pipeline pipeline = PipelineIn(process);
    const cdc::Context context{job, *process.store(), pipeline};
    const cdc::IngestResult result = Must(cdc::Ingest(context, options));
    std::vector<std::string> facts = events.warnings;
    std::erase_if(facts, [](const std::string& warning) { return warning.contains("--unskip-file"); });
    facts.push_back(fmt::format("{} files, {} late, reloaded: {}", result.files.size(), result.late, result.reloaded));
    facts.push_back(Must(WatchTier(kBronze, {}).read(process)));
    const cdc::StatusResult status = Must(cdc::ReadStatus(context));
    for (const cdc::LedgerEntry& entry : status.ledger) facts.push_back(DumpJson(Json(entry)));
    return facts;
  }

  bool NextIngestIsShort() {
    const cdc::Pipeline pipeline = PipelineIn(process_);
    const cdc::Context context{process_.job(), *process_.store(), pipeline};
    const auto bronze = Must(cdc::OpenForReading(context, cdc::Tier::kBronze));
    const cdc::BronzeState state = Must(cdc::ReadBronzeState(pipeline, *bronze));
    return Must(cdc::OpenLedger(context, {}, bronze->view().state_folder, state)).ledger.is_short();
  }

  void ExpectSameIngests(bool is_short) {
    EXPECT_EQ(NextIngestIsShort(), is_short);
    lake_.now += std::chrono::hours(1);
    lake_.files.DateLaterWritesFrom(lake_.now);
    Lake copy = lake_;
    const std::vector<std::string> whole = Ingested(copy, {.unskip_files = {"none"}});
    EXPECT_THAT(Ingested(lake_, {}), testing::ElementsAreArray(whole));
  }

  // Whatever has happened, the file after it needs only a short ledger.
  void After(const char* event, bool is_short) {
    SCOPED_TRACE(event);
    ExpectSameIngests(is_short);
    DeliverNext();
    ExpectSameIngests(true);
  }

  // The next file gets this time.
  void Backdate(Time time) { lake_.files.DateLaterWritesFrom(time - std::chrono::seconds(1)); }

  Lake lake_;
  Process process_{lake_};
  SeededIds ids_;
  int second_ = 0;
};

TEST_P(ShortLedger, NewFilesFareAsWithTheWholeLedger) {
  After("nothing", true);
  for (int i = 0; i < 40; ++i) DeliverNext();
  After("enough files for a segment", true);
  Backdate(Time(Day(1)));
  DeliverAs("0-late");
  After("a file with an early name and time", true);
  DeliverAs("unnamed");
  After("a file whose name has no time", true);
  DeliverAs(NameAt(7));
  After("a file that DMS named before others", false);
  Must(Deliver(process_, NameAt(second_ += 2), {"U bad xx"}));
  After("a bad file", true);
  Must(lake_.files.Put(PathOf("download") + ".part", "Op,id"));
  After("an unfinished file", true);
  DeliverAs("LOAD00000001");
  After("a load", true);
  Must(Deliver(process_, "LOAD00000001", {"I again 11"}));
  After("a reload", false);
}

TEST_P(ShortLedger, AppliedFilesFareAsWithTheWholeLedger) {
  const std::string path = PathOf(NameAt(2));
  const std::string text = Must(lake_.files.Get(path));
  Must(lake_.files.Delete(path));
  After("a deleted file", true);
  Must(lake_.files.Put(path, text));
  After("a file that is put back", false);

  Backdate(Must(lake_.files.Stat(path)).modified);
  Must(lake_.files.Put(PathOf("renamed"), text));
  Must(lake_.files.Delete(path));
  After("a renamed file", false);
  Must(lake_.files.Put(PathOf("renamed"), text + "U,grown,2025-02-11\n"));
  After("a grown file", false);
  Must(Deliver(process_, NameAt(4), {"U zz 9", "U all 10"}));
  After("other content of the same size", false);

  for (const ObjectInfo& file : Must(lake_.files.List("s3://lake/raw", Depth::kAllFiles)))
    Must(lake_.files.Delete("s3://lake/raw/" + file.path));
  ExpectSameIngests(false);
}

INSTANTIATE_TEST_SUITE_P(Hudi, ShortLedger, testing::Values(PipelineTarget::kHudi));
INSTANTIATE_TEST_SUITE_P(Iceberg, ShortLedger, testing::Values(PipelineTarget::kCopyOnWrite));

class ShortCapturedLedger : public testing::TestWithParam<cdc::TableFormat> {
 protected:
  void SetUp() override {
    constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz0123456789";
    Capture("aIxZ");
    for (std::size_t i = 0; i < kFilesOfLargeLedger; ++i)
      Must(Transacting(fmt::format("aI{}{}", kLetters[i % kLetters.size()], kLetters[i / kLetters.size()]))(process_));
    Must(shop_.Capture());
    Must(shop_.Ingest("a"));
  }

  void Capture(const std::string& transaction) {
    Must(Transacting(transaction)(process_));
    Must(shop_.Capture());
  }

  // Returns how many files it has applied, and whether it has read a segment.
  std::pair<int, bool> Ingested() {
    has_read_ledger_ = false;
    const int files = static_cast<int>(Must(shop_.Ingest("a")).files.size());
    return {files, has_read_ledger_};
  }

  bool has_read_ledger_ = false;
  bool is_ledger_cleaned_ = false;  // Another run has deleted the segments since this one read the state.
  Lake lake_;
  Process process_{lake_, [this](const Request& request) -> Status {
                     if (request.what.starts_with("read ") && request.what.contains("-ledger.parquet")) {
                       has_read_ledger_ = true;
                       if (is_ledger_cleaned_) return Fail(ErrorKind::kNotFound, "no such file");
                     }
                     return LetThrough(request);
                   }};
  CapturedShop shop_{process_, GetParam()};
};

TEST_P(ShortCapturedLedger, NoSegmentIsReadUnlessAFileIsLostOrTheTableIsTruncated) {
  const cdc::Pipeline old = Must(shop_.PipelineOf("a"));
  Capture("aIxA");
  EXPECT_EQ(Ingested(), std::pair(1, false));
  EXPECT_EQ(Ingested(), std::pair(0, false));
  EXPECT_TRUE(Must(cdc::Ingest(shop_.ContextOf(old), {})).files.empty());

  Capture("aIyB");
  const std::string lost =
      JoinPath(old.source_location, Must(lake_.files.List(old.source_location, Depth::kAllFiles)).back().path);
  const std::string bytes = Must(lake_.files.Get(lost));
  Must(lake_.files.Delete(lost));
  Capture("aIzC");
  EXPECT_THAT(shop_.Ingest("a"), FailsWith(ErrorKind::kUnsupported, "1 captured file under"));
  Must(lake_.files.Put(lost, bytes));
  EXPECT_EQ(Ingested(), std::pair(2, false));
  EXPECT_THAT(Must(shop_.ReadBronze("a")), testing::EndsWith("xA yB zC"));

  Capture("aT aIrD");
  is_ledger_cleaned_ = true;
  EXPECT_THAT(shop_.Ingest("a"), FailsWith(ErrorKind::kConflict, "no such file"));
  is_ledger_cleaned_ = false;
  EXPECT_TRUE(Ingested().second);
  lake_.now += std::chrono::days(8);
  EXPECT_GT(Must(shop_.Expire()), kFilesOfLargeLedger);
  Capture("aIsE");
  EXPECT_EQ(Ingested(), std::pair(1, false));
  EXPECT_EQ(Must(shop_.ReadBronze("a")), "id,v rD sE");
}

TEST_P(ShortCapturedLedger, AFileThatTakesTheNumberOfAnAppliedOneIsFound) {
  cdc::Pipeline restored = Must(shop_.PipelineOf("a"));
  Capture("aIxA");
  EXPECT_EQ(Ingested(), std::pair(1, false));

  // The old checkpoint is put back, and a writer whose id sorts first goes on from it.
  const std::string& folder = restored.source_location;
  const std::string applied = Must(lake_.files.List(folder, Depth::kAllFiles)).back().path;
  capture::Checkpoint checkpoint = *restored.captured->checkpoint;
  checkpoint.number = capture::NumberOfFile(applied).value_or(0);
  checkpoint.writers.insert(checkpoint.writers.begin(), {"0", checkpoint.number});
  ++checkpoint.Find("a")->files;
  const std::string name = fmt::format("{:012}-0-000000.parquet", checkpoint.number);
  Must(lake_.files.Put(JoinPath(folder, name), Must(lake_.files.Get(JoinPath(folder, applied)))));
  restored.captured->checkpoint = std::make_shared<const capture::Checkpoint>(std::move(checkpoint));
  EXPECT_EQ(Must(cdc::Ingest(shop_.ContextOf(restored), {})).files.size(), 1U);
}

INSTANTIATE_TEST_SUITE_P(Hudi, ShortCapturedLedger, testing::Values(cdc::TableFormat::kHudi));
INSTANTIATE_TEST_SUITE_P(Iceberg, ShortCapturedLedger, testing::Values(cdc::TableFormat::kIceberg));

}  // namespace
}  // namespace lakehand::faults
