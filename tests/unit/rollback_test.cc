#include "jobs/refs/rollback.h"

#include "faults/iceberg_tables.h"

namespace lakehand::faults {
namespace {

// Snapshot 1 is tagged `good`. Snapshot 2 came two hours later, and is an hour old.
struct RollbackTest : testing::Test {
  const std::string name = "shop:sales.a";
  Lake lake;
  Process engine{lake};

  RollbackTest() {
    Must(Write(engine, name, "1"));
    Must(Tagging(name, "good")(engine));
    lake.now += std::chrono::hours(2);
    Must(Write(engine, name, "2"));
    lake.now += std::chrono::hours(1);
  }

  // Runs `rival` just before the first request that starts with `words`.
  Status RollBackBeside(const Command& rival, std::string_view words) {
    bool has_run = false;
    Process process(lake, [&](const Request& request) {
      if (request.what.starts_with(words) && !std::exchange(has_run, true)) Must(rival(engine));
      return LetThrough(request);
    });
    Status rolled_back = RollingBack(name, "good")(process);
    EXPECT_TRUE(has_run);
    return rolled_back;
  }
};

TEST_F(RollbackTest, ACommitAfterThePlanIsNotUndone) {
  const Command write = [&](Process& process) { return Write(process, name, "3"); };
  EXPECT_THAT(RollBackBeside(write, "repoint"), FailsWith(ErrorKind::kConflict, "overwrite by lakehand"));
  EXPECT_EQ(Must(ReadIceberg(engine, name)), "3");
}

TEST_F(RollbackTest, ATagAfterThePlanIsKeptAndDoesNotChangeTheTarget) {
  Must(RollBackBeside(Tagging(name, "good", TagMode::kMove), "repoint"));
  EXPECT_EQ(Must(WatchRefs(name, {}).read(engine)), "good=2 main=1 of 2");
}

TEST_F(RollbackTest, ACommitThatIsUnderWayIsNotTakenForAnotherEntrys) {
  std::function<void()> held;
  Process slow(lake, [&](const Request& request) {
    if (!request.what.starts_with("repoint")) return LetThrough(request);
    held = request.apply;
    return Status();
  });
  Must(Write(slow, name, "3"));
  const Time start = lake.now;
  Process process(lake, [&](const Request& request) {
    if (held && lake.now > start) std::exchange(held, nullptr)();
    return LetThrough(request);
  });
  EXPECT_EQ(Must(refs::Rollback(process.job(), {{process.table(name)}, "good"})).move.undone.size(), 2);
}

TEST_F(RollbackTest, TheSameDurationNeverBringsTheBadSnapshotBack) {
  for (int step = 0; step < 16; ++step) {
    Must(RollingBack(name, step % 2 == 0 ? "2h" : "'2h ago'")(engine));
    EXPECT_EQ(Must(ReadIceberg(engine, name)), "1") << step;
    lake.now += std::chrono::minutes(15);
  }
}

TEST_F(RollbackTest, TheSameDurationNeverUndoesACommitThatFollowedTheRollback) {
  Must(RollingBack(name, "2h")(engine));
  Must(Write(engine, name, "3"));
  for (int step = 0; step < 16; ++step) {
    lake.now += std::chrono::minutes(15);
    std::ignore = RollingBack(name, "2h")(engine);
    EXPECT_EQ(Must(ReadIceberg(engine, name)), "3") << step;
  }
}

}  // namespace
}  // namespace lakehand::faults
