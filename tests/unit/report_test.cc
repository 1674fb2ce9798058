#include "report/report.h"

#include "cli/run_events.h"
#include "config/setting.h"
#include "monitor/alert.h"
#include "report/jobs/cdc_watch.h"
#include "report/jobs/pipeline_draft.h"
#include "report/terminal/progress.h"
#include "report/terminal/text_table.h"
#include "testing.h"

namespace lakehand {
namespace {

using namespace std::chrono_literals;

int ExitCodeOf(std::initializer_list<int> codes) {
  std::vector<report::Outcome> outcomes;
  for (const int code : codes) outcomes.push_back(static_cast<report::Outcome>(code));
  return std::to_underlying(report::CombineOutcomes(outcomes));
}

TEST(Outcome, SeveralTablesFollowTheOrderOfPrecedence) {
  EXPECT_EQ(ExitCodeOf({}), 0);
  EXPECT_EQ(ExitCodeOf({2}), 2);
  EXPECT_EQ(ExitCodeOf({1, 2}), 1);
  EXPECT_EQ(ExitCodeOf({0, 4}), 4);
  EXPECT_EQ(ExitCodeOf({0, 4, 5}), 5);
  EXPECT_EQ(ExitCodeOf({0, 4, 5, 1}), 3);
  EXPECT_EQ(ExitCodeOf({0, 1, 130}), 130);
  EXPECT_EQ(ExitCodeOf({0, 4, 5, 1, 130, 6}), 6);
}

TEST(Retryable, FollowsTheKindUnlessTheErrorIsPermanent) {
  using enum ErrorKind;
  for (const ErrorKind kind : {kFailed, kTransient, kConflict, kUnknown, kInterrupted}) {
    const Error error = Fail(kind, "no");
    EXPECT_TRUE(IsRetryable(error));
    EXPECT_FALSE(IsRetryable(error.Permanent().In("a table").WithHint("Mend it.").As(kFailed)));
  }
  for (const ErrorKind kind : {kUsage, kNotFound, kDenied, kCorrupt, kUnsupported}) {
    EXPECT_FALSE(IsRetryable(Fail(kind, "no")));
  }
  EXPECT_TRUE(IsRetryable(Fail(kDenied, "ExpiredTokenException")));
}

TEST(RunEvents, AnAlertIsSentAgainOnlyAfterAPassWithoutIt) {
  FakeClock clock;
  std::string shown;
  report::ProgressEvents progress(clock, {}, report::Verbosity::kNormal, [&](std::string_view text) { shown += text; });
  cli::RunEvents events(progress);
  std::vector<std::size_t> sent;
  for (const bool alerts : {true, true, false, true}) {
    if (alerts) events.Alert("at risk");
    sent.push_back(events.TakeAlerts().size());
    EXPECT_EQ(std::ssize(events.EndPass()), alerts ? 1 : 0);
  }
  EXPECT_THAT(sent, testing::ElementsAre(1, 0, 0, 1));
  EXPECT_EQ(shown, "warning: at risk\nwarning: at risk\n");
}

TEST(Alert, AJobsAlertIsSentAlthoughTheRunSucceeds) {
  const std::vector<std::string> job_alerts{"glue:a.t is at risk"};
  EXPECT_FALSE(monitor::AlertFor("sync", "host", {}, {}));
  EXPECT_EQ(monitor::AlertFor("sync", "host", {}, job_alerts).value().text,
            "lakehand sync, on host:\n- glue:a.t is at risk\n");
}

// Returns the results of a source that has captured `rows`, and of its one table, which had nothing to do.
std::vector<cdc::PipelineResult> ResultsOfCapture(std::int64_t rows) {
  std::vector<cdc::PipelineResult> results(2);
  results[0].name = "shop";
  capture::CaptureResult captured;
  captured.recorded = {.rows = rows, .files = rows > 0 ? 1 : 0, .size_bytes = rows};
  captured.checkpoint = 7;
  captured.backlog = capture::Backlog{.slot = "lakehand_shop", .is_active = true, .held_bytes = 400 << 20};
  results[0].capture = captured;
  results[1].name = "shop/public.orders";
  results[1].ingest = cdc::IngestResult();
  return results;
}

TEST(PipelineReport, ASourceHasItsOwnJsonAndMetricsAndIsNoTable) {
  const report::Report report = report::DescribePipelines(ResultsOfCapture(3), {});
  EXPECT_EQ(DumpJson(report.json["pipelines"][0]["capture"]),
            R"({"rows":3,"files":1,"size_bytes":3,"loaded":[],"checkpoint":7,"position":null,"expired_files":0,)"
            R"("slot":"lakehand_shop","slot_active":true,"held_bytes":419430400,"waiting_messages":null})");
  EXPECT_THAT(report.text, testing::HasSubstr("up to checkpoint 7; the slot lakehand_shop holds 400 MB of log\n"));
  EXPECT_THAT(report.text, testing::EndsWith("\n1 table, 0 failed\n"));
  const auto held = std::ranges::find(report.metrics, report::Metric::Name::kHeldLogBytes, &report::Metric::name);
  ASSERT_TRUE(held != report.metrics.end());
  EXPECT_EQ(held->table, "shop/source");
  EXPECT_EQ(held->value, 400 << 20);
}

TEST(PipelineReport, AWatchTellsOnlyOfWorkAndOfFailuresThatBeginOrEnd) {
  report::PipelineWatch watch;
  EXPECT_EQ(watch.DescribePass(ResultsOfCapture(0), {}).text, "");
  EXPECT_THAT(watch.DescribePass(ResultsOfCapture(3), {}).text,
              testing::AllOf(testing::StartsWith("shop: captured 3 rows"), testing::Not(testing::HasSubstr("orders"))));

  std::vector<cdc::PipelineResult> failing = ResultsOfCapture(0);
  std::vector<bool> alerts;
  for (const ErrorKind kind : {ErrorKind::kTransient, ErrorKind::kTransient, ErrorKind::kDenied}) {
    failing[1].error = Fail(kind, "attempt {}", alerts.size());
    alerts.push_back(monitor::AlertFor("cdc run", "host", watch.DescribePass(failing, {}), {}).has_value());
  }
  EXPECT_THAT(alerts, testing::ElementsAre(true, false, true));
  EXPECT_THAT(watch.DescribePass(ResultsOfCapture(0), {}).notices,
              testing::ElementsAre("shop/public.orders has recovered"));
}

TEST(PipelineDraft, OddNamesStayDataAndNoTwoTablesShareATarget) {
  const std::string odd = "a: \"b\"\n${HOME} #";
  report::PipelineDraft draft{.name = "shop", .into = "lake:bronze"};
  for (const char* name : {"Orders", "orders", "orders_2"})
    draft.tables.emplace_back().source = {.schema = "public", .table = name};
  report::DraftTable& refused = draft.tables.emplace_back();
  refused.source = {.schema = "public", .table = odd};
  refused.refusal = Fail(ErrorKind::kUnsupported, "{} has no key", odd).WithHint("Run:\nALTER TABLE;");

  const config::Setting root = config::Setting::Parse(report::DescribeDraft(draft).text, "lakehand.yaml").value();
  const config::Setting shop = root["pipelines"]["shop"];
  EXPECT_THAT(shop["source"]["exclude-tables"].Texts().value(), testing::ElementsAre("public." + odd));
  EXPECT_EQ(shop["bronze"]["table"].Text().value(), "lake:bronze.{schema}_{table}");
  EXPECT_THAT(shop["tables"].Keys().value(), testing::ElementsAre("public.orders"));
  EXPECT_EQ(shop["tables"]["public.orders"]["bronze"]["table"].Text().value(), "lake:bronze.public_orders_3");
}

TEST(TextForPeople, AmountsAreRounded) {
  EXPECT_EQ(report::HumanCount(-1234567), "-1,234,567");
  EXPECT_EQ(report::Counted(1, "file"), "1 file");
  EXPECT_EQ(report::Counted(1200, "day"), "1,200 days");
  EXPECT_EQ(report::Counted(0, "entry"), "0 entries");
  EXPECT_EQ(report::Counted(2, "batch"), "2 batches");
  EXPECT_EQ(report::HumanSize(1023), "1023 B");
  EXPECT_EQ(report::HumanSize((1 << 20) - 1), "1.0 MB");
  EXPECT_EQ(report::HumanSize(std::numeric_limits<std::int64_t>::max()), "8.0 EB");
  EXPECT_EQ(report::HumanDuration(350ms), "350 ms");
  EXPECT_EQ(report::HumanDuration(1250ms), "1.2 s");
  EXPECT_EQ(report::HumanDuration(-5min), "-5 min");
  EXPECT_EQ(report::HumanDuration(49h), "2 d");
}

TEST(TextForPeople, ControlCharactersAreEscaped) {
  EXPECT_EQ(report::Printable("é \"日本\"\\ \x1b[2J\n\xc2\x9b"), R"(é "日本"\ \x1b[2J\n\x9b)");
  EXPECT_EQ(report::Paint({.colour = true}, report::Tone::kBad, "a\tb"), "\x1b[31ma\\tb\x1b[0m");
  EXPECT_EQ(report::Paint({}, report::Tone::kBad, "a"), "a");
}

TEST(TextForPeople, ColumnsAlignByWhatATerminalShows) {
  report::TextTable table({"TABLE", ">ROWS", "NOTE"});
  EXPECT_EQ(table.Render({}), "");
  table.Add({"日本語", "5", "ok"});
  table.Add({"café", "1,200"});
  EXPECT_EQ(table.Render({}),
            "TABLE    ROWS  NOTE\n"
            "日本語      5  ok\n"
            "café    1,200\n");
}

struct Screen {
  Screen(int width, report::Verbosity verbosity)
      : events(clock, {.width = width}, verbosity, [this](std::string_view text) { shown += text; }) {}

  // What is written by the time that `duration` has passed.
  std::string After(Duration duration) {
    clock.Sleep(duration);
    events.Refresh();
    return std::exchange(shown, {});
  }

  FakeClock clock;
  std::string shown;
  report::ProgressEvents events;
};

TEST(Progress, ALogGetsALineNowAndThenAndNoneForAShortStep) {
  Screen screen(0, report::Verbosity::kNormal);
  screen.events.BeginStep("planning", 0, Unit::kItems);
  EXPECT_EQ(screen.After(1s), "");
  screen.events.BeginStep("copying", 400 << 20, Unit::kBytes);
  screen.events.Advance(100 << 20);
  EXPECT_EQ(screen.After(4s), "copying: 100 MB of 400 MB, 25 MB/s, 12 s left\n");
  EXPECT_EQ(screen.After(1s), "");
  screen.events.EndStep();
  EXPECT_EQ(screen.After(1min), "");
}

TEST(Progress, ABarFitsTheTerminalAndGivesWayToAWarning) {
  Screen screen(60, report::Verbosity::kNormal);
  screen.events.BeginStep("reading tables", 100, Unit::kItems);
  screen.events.Advance(50);
  EXPECT_EQ(screen.After(1s), "\r\x1b[Kreading tables [==========          ] 50 of 100, 50/s, 1 s ");
  screen.events.Warn("odd\a\nsecond line");
  EXPECT_EQ(screen.shown, "\r\x1b[Kwarning: odd\\x07\n  second line\n");
}

TEST(Progress, QuietKeepsOnlyWarningsAndErrors) {
  Screen screen(80, report::Verbosity::kQuiet);
  screen.events.BeginStep("copying", 10, Unit::kItems);
  screen.events.Trace("detail");
  screen.events.Warn("odd");
  screen.events.ShowError(Fail(ErrorKind::kFailed, "broken").WithHint("Mend it."));
  EXPECT_EQ(screen.After(1min), "warning: odd\nerror: broken\nhint: Mend it.\n");
  EXPECT_THAT(screen.events.TakeWarnings(), testing::ElementsAre("odd"));
  EXPECT_THAT(screen.events.TakeWarnings(), testing::IsEmpty());
}

}  // namespace
}  // namespace lakehand
