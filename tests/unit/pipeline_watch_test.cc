#include <csignal>

#include "cli/commands/cdc_passes.h"
#include "cli/commands/cdc_table_memory.h"
#include "testing.h"

namespace lakehand::cli {
namespace {

// A session whose clock jumps after each pass of a watch, and which is stopped when the jumps have run out.
class JumpingSession final : public app::Session {
 public:
  JumpingSession(World& world, std::string_view yaml, std::vector<int> jump_hours)
      : world_(world),
        file_(world.Path("lakehand.yaml")),
        config_(Must(config::Setting::Parse(yaml, file_))),
        jump_hours_(std::move(jump_hours)) {}

  [[nodiscard]] const jobs::JobEnv& job() const override { return world_.job; }
  [[nodiscard]] report::Style style() const override { return {}; }
  [[nodiscard]] bool wants_json() const override { return true; }
  [[nodiscard]] const config::Setting& config() const override { return config_; }
  [[nodiscard]] const std::string& config_file() const override { return file_; }
  [[nodiscard]] const std::string& home() const override { return world_.folder; }
  [[nodiscard]] std::string Resolve(std::string_view argument) const override { return world_.Path(argument); }
  std::shared_ptr<ObjectStore> OpenStore(const std::map<std::string, std::string>& /*properties*/) override {
    return world_.store;
  }
  ObjectStore& store() override { return *world_.store; }
  [[nodiscard]] const app::Stores& stores() const override { Crash("no catalog is configured"); }
  Status Write(std::string_view /*bytes*/) override { return {}; }
  Result<report::Report> RunIn(const std::string& /*folder*/, const std::vector<std::string>& /*words*/) override {
    return Fail(ErrorKind::kUnsupported, "no other command runs");
  }

  Status Print(const report::Report& report) override {
    if (passes.size() < jump_hours_.size()) {
      world_.clock.Sleep(std::chrono::hours(jump_hours_[passes.size()]));
    } else {
      world_.cancellation.Request(SIGTERM);
    }
    passes.push_back(report.json);
    return {};
  }

  std::vector<Json> passes;

 private:
  World& world_;
  std::string file_;
  config::Setting config_;
  std::vector<int> jump_hours_;
};

TEST(PipelineWatch, WritesEachSilverDayOnceWhenItBeginsInTheTablesTimeZone) {
  World world;
  Must(world.store->Put(world.Path("raw/orders/a.jsonl"), "{\"id\": 1}\n"));
  // It is 17:00 in Tokyo.
  JumpingSession session(world, R"(pipelines:
  shop:
    source: {location: "./raw/{table}"}
    key: [id]
    timezone: Asia/Tokyo
    bronze: {location: "./bronze/{table}", partition: none}
    silver: {location: "./silver/{table}"}
)",
                         {6, 2, 1});
  Arguments arguments;
  arguments.Add("PIPELINE", "shop");
  arguments.Add("--watch", "1s");
  EXPECT_TRUE(RunPipelinePasses(session, arguments, PassKind::kRun).Is(ErrorKind::kInterrupted));

  std::vector<std::string> days;
  for (const Json& pass : session.passes) {
    const Json& table = pass.at("pipelines").at(0);
    EXPECT_FALSE(table.contains("error")) << DumpJson(table);
    const std::span<const Json> written = FindItems(table, "snapshots");
    days.push_back(written.empty() ? "" : FindString(written.back(), "date").value_or("?"));
  }
  EXPECT_THAT(days, testing::ElementsAre("2025-02-12", "", "2025-02-13", ""));
}

TEST(PipelineWatch, PausesEverLongerAfterAFailureThatNoRetryMends) {
  World world;
  FailurePause failures;
  std::vector<int> tried_at;
  for (int minute = 0; minute < 20; ++minute) {
    const Status done = failures.Run(world.env, std::chrono::minutes(1), [&]() -> Status {
      tried_at.push_back(minute);
      return Fail(minute < 2 ? ErrorKind::kTransient : ErrorKind::kCorrupt, "a bad file");
    });
    EXPECT_THAT(done, FailsWith(minute < 2 ? ErrorKind::kTransient : ErrorKind::kCorrupt, "a bad file"));
    world.clock.Sleep(std::chrono::minutes(1));
  }
  EXPECT_THAT(tried_at, testing::ElementsAre(0, 1, 2, 3, 5, 9, 14, 19));
}

}  // namespace
}  // namespace lakehand::cli
