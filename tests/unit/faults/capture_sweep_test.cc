#include "faults/captured_shop.h"
#include "faults/race.h"
#include "faults/sweep.h"
#include "jobs/cdc/status.h"

namespace lakehand::faults {
namespace {

Status CaptureTheShop(Process& process) { return CapturedShop(process).Capture(); }
Status ReloadTheShopsTable(Process& process) { return CapturedShop(process).Capture({.reload = {"a"}}); }

Command ShopAtItsStart() { return InTurn({Transacting("aIx1 aIy1 bIz1"), CaptureTheShop}); }

Watch WatchCapturedFiles(std::vector<std::string> states) {
  return {[](Process& process) { return CapturedShop(process).ReadCaptured(); }, std::move(states)};
}

// After an ingest and an expiry, the tables' rows, and whether their folders have files that are in no ledger.
std::function<Result<std::string>(Process&)> RemainsOfShop(cdc::TableFormat format) {
  return [format](Process& process) -> Result<std::string> {
    const CapturedShop shop(process, format);
    LH_TRY(shop.Expire());
    std::string text;
    for (const char* table : {"a", "b"}) {
      LH_TRY(shop.Ingest(table));
      const cdc::Pipeline pipeline = LH_TRY(shop.PipelineOf(table));
      const cdc::StatusResult status = LH_TRY(cdc::ReadStatus(shop.ContextOf(pipeline)));
      const std::vector<ObjectInfo> files = LH_TRY(process.store()->List(pipeline.source_location, Depth::kAllFiles));
      for (const ObjectInfo& file : files) {
        if (std::ranges::contains(status.ledger, file.path, &cdc::LedgerEntry::path)) continue;
        return Fail(ErrorKind::kFailed, "{} is left over", file.path);
      }
      text += LH_TRY(shop.ReadBronze(table)) + "; ";
    }
    return text;
  };
}

// Each transaction changes both tables, and the second takes two files of `a`.
std::vector<Scenario> ScenariosOfCapture() {
  const Command two_transactions = InTurn({ShopAtItsStart(), Transacting("aUx2 bUz2"), Transacting("aDy bDz aIw3")});
  std::vector<Scenario> all{
      {"FirstLoad",
       Transacting("aIx1 aIy1 bIz1"),
       {CaptureTheShop},
       {WatchCapturedFiles({"?|?", "x1 y1|?", "x1 y1|z1"})}},
      {"Transactions",
       two_transactions,
       {CaptureTheShop},
       {WatchCapturedFiles({"x1 y1|z1", "x1 y1 x2|z1 z2", "x1 y1 x2 -y w3|z1 z2 -z"})}},
  };
  // A reload that is run again needs a load again, so a reader may see that state after the new load too.
  const auto only_whole_loads = [](Process& process) -> Result<std::string> {
    const std::string seen = LH_TRY(CapturedShop(process).ReadCaptured());
    return seen == "?|z1 z2" ? "y1 x2|z1 z2" : seen;
  };
  all.push_back({"Reload",
                 InTurn({ShopAtItsStart(), Transacting("aUx2 bUz2")}),
                 {ReloadTheShopsTable},
                 {Watch{only_whole_loads, {"x1 y1|z1", "y1 x2|z1 z2"}}}});
  for (Scenario& scenario : all) scenario.remains = RemainsOfShop(cdc::TableFormat::kHudi);
  return all;
}

std::vector<Scenario> ScenariosOfCapturedIngest(cdc::TableFormat format, const std::string& suffix) {
  const Command ingest = [format](Process& process) { return Done(CapturedShop(process, format).Ingest("a")); };
  const Command expire = [format](Process& process) { return Done(CapturedShop(process, format).Expire()); };
  const Command wait_a_week = [](Process& process) {
    process.lake().now += std::chrono::days(8);
    return Status();
  };
  const auto read = [format](Process& process) { return CapturedShop(process, format).ReadBronze("a"); };
  const Command ingested = InTurn({ShopAtItsStart(), ingest, Transacting("aDx aIw2")});
  return {
      {"IngestOfANewLoad" + suffix,
       InTurn({ingested, ReloadTheShopsTable, Transacting("aDy aUw3"), CaptureTheShop}),
       {ingest},
       {Watch{read, {"id,v x1 y1", "id,v w3"}}},
       RemainsOfShop(format)},
      {"Expiry" + suffix,
       InTurn({ingested, CaptureTheShop, wait_a_week}),
       {expire},
       {Watch{read, {"id,v x1 y1"}}},
       RemainsOfShop(format)},
  };
}

class CaptureSweep : public testing::TestWithParam<Scenario> {};

TEST_P(CaptureSweep, NothingAcknowledgedIsLostAndNoHalfTransactionShows) {
  EXPECT_GT(Must(Sweep(GetParam(), Effort::FromEnvironment())).faults, 0);
}

INSTANTIATE_TEST_SUITE_P(Capture, CaptureSweep, testing::ValuesIn(ScenariosOfCapture()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Hudi, CaptureSweep,
                         testing::ValuesIn(ScenariosOfCapturedIngest(cdc::TableFormat::kHudi, "InHudi")),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Iceberg, CaptureSweep,
                         testing::ValuesIn(ScenariosOfCapturedIngest(cdc::TableFormat::kIceberg, "InIceberg")),
                         testing::PrintToStringParamName());

TEST(CaptureRace, TwoCapturesRecordEachChangeOnce) {
  const Scenario scenario{"TwoCaptures",
                          InTurn({ShopAtItsStart(), Transacting("aUx2 bUz2")}),
                          {CaptureTheShop, InTurn({Transacting("aDy bDz aIw3"), CaptureTheShop})},
                          {WatchCapturedFiles({"x1 y1|z1", "x1 y1 x2|z1 z2", "x1 y1 x2 -y w3|z1 z2 -z"})},
                          RemainsOfShop(cdc::TableFormat::kHudi)};
  EXPECT_GT(Must(Race(scenario, /*outlasts_lease=*/false, Effort::FromEnvironment())), 2);
}

}  // namespace
}  // namespace lakehand::faults
