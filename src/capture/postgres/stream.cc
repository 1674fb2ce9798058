#include "capture/postgres/stream.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "capture/postgres/admission.h"
#include "capture/postgres/claim.h"
#include "capture/postgres/diagnosis.h"
#include "capture/postgres/log_follower.h"
#include "capture/postgres/survey.h"
#include "capture/postgres/table_loads.h"

namespace lakehand::postgres {
namespace {

// A table that is altered during each of these loads waits for the next capture.
constexpr int kLoadsInOneCapture = 2;
constexpr int kTriesToMarkReload = 10;

// Each attempt burdens the database and holds up the other tables, so the pause grows with what it took.
Time TimeOfNextLoad(const Env& env, Time began) {
  const Time now = env.clock.Now();
  return now + std::clamp<Duration>((now - began) * 10, std::chrono::minutes(1), std::chrono::hours(1));
}

// This needs no lock, so that a process which is capturing can be asked for a load.
Status MarkForReload(capture::Recorder& recorder, const std::vector<std::string>& globs) {
  const capture::Selection asked{.included = globs};
  for (int tries = 1;; ++tries) {
    if (recorder.next().tables.empty()) return {};
    for (capture::CapturedTable& entry : recorder.next().tables) {
      if (asked.Has(entry.source.name())) AskForLoad(entry, "a reload was asked for");
    }
    Status committed = recorder.Commit();
    if (!committed.Is(ErrorKind::kConflict) || tries == kTriesToMarkReload) return committed;
    LH_TRY(recorder.Begin());
  }
}

class SlotStream final : public capture::Stream {
 public:
  SlotStream(const Env& env, Settings settings)
      : env_(env), settings_(std::move(settings)), server_{.env = env, .options = settings_.connection} {}

  [[nodiscard]] std::string_view kind() const override { return "postgres"; }

  Result<std::vector<std::string>> Capture(capture::Recorder& recorder,
                                           const capture::CaptureOptions& options) override {
    LH_TRY(DisconnectIfFailed(CaptureTables(recorder, options)));
    const std::set<std::string> loaded = std::exchange(loaded_, {});
    return std::vector<std::string>(loaded.begin(), loaded.end());
  }

  Result<std::vector<std::string>> Release(capture::Recorder& recorder, bool dry_run) override {
    follower_.reset();
    LH_TRY(DisconnectIfFailed(Lock(recorder)));
    return DisconnectIfFailed(ReleaseSource(env_, *session_, settings_, recorder, dry_run));
  }

  Result<capture::Backlog> Measure(const capture::Checkpoint& checkpoint) override {
    LH_TRY(Connect());
    return DisconnectIfFailed(MeasureSlot(*session_, settings_, checkpoint));
  }

  Result<std::vector<capture::ListedTable>> ListTables() override {
    LH_TRY(Connect());
    LH_TRY(DisconnectIfFailed(ReadServerStatus(*session_)));
    const std::vector<Table> tables = LH_TRY(DisconnectIfFailed(ReadTables(*session_, settings_.tables)));
    std::vector<capture::ListedTable> listed;
    for (const Table& table : tables) {
      listed.push_back({.table = table.source});
      if (const Result<capture::RulesPtr> rules = AdmitTable(settings_, table); !rules)
        listed.back().refusal = rules.error();
    }
    return listed;
  }

  std::vector<capture::Diagnosis> Diagnose(const capture::Checkpoint& checkpoint) override {
    const Status connected = Connect();
    if (!connected) return {capture::Diagnosis{.subject = "connection", .outcome = connected.error()}};
    Result<std::vector<capture::Diagnosis>> found =
        DisconnectIfFailed(DiagnoseDatabase(server_, *session_, settings_, checkpoint));
    if (!found) return {capture::Diagnosis{.subject = "server", .outcome = found.error()}};
    return *std::move(found);
  }

 private:
  Status Connect() {
    if (session_) return {};
    session_ = LH_TRY(server_.Connect());
    return {};
  }

  // This gives up the lock too, so that another process can take over from one that keeps failing.
  template <typename T>
  Result<T> DisconnectIfFailed(Result<T> result) {
    if (result) return result;
    follower_.reset();
    session_.reset();
    has_lock_ = false;
    next_load_at_.clear();
    return result;
  }

  Status Lock(capture::Recorder& recorder) {
    if (has_lock_) return {};
    LH_TRY(Connect());
    LH_TRY(LockSlotName(env_, *session_, settings_.slot));
    has_lock_ = true;
    // The lock's last holder may have committed, and moved the slot, since the checkpoint was read.
    return recorder.Begin();
  }

  Status CaptureTables(capture::Recorder& recorder, const capture::CaptureOptions& options) {
    const bool reloads = !options.reload.empty();
    if (reloads) {
      // A database that cannot be reached must not leave its tables waiting for a load.
      LH_TRY(Connect());
      LH_TRY(MarkForReload(recorder, options.reload));
    }
    const Status locked = Lock(recorder);
    if (reloads && locked.Is(ErrorKind::kConflict))
      return locked.error().WithHint("The tables are marked, so that process or the next run will load them.");
    LH_TRY(locked);

    const ServerStatus status = LH_TRY(ReadServerStatus(*session_));
    LH_TRY(CheckLogIsLogical(status));
    const std::optional<Lsn> position = LH_TRY(FindPosition(recorder, status, reloads));
    LH_TRY(position ? Follow(recorder, status, *position) : Start(recorder, status));
    return MendTables(recorder, status);
  }

  // Returns nullopt if the capture starts afresh, which after lost changes it does only for a reload.
  Result<std::optional<Lsn>> FindPosition(capture::Recorder& recorder, const ServerStatus& status, bool reloads) {
    const std::optional<Lsn> position = LH_TRY(CapturedUntil(recorder.next()));
    if (!position) return position;
    SlotState state = LH_TRY(SlotStateOf(recorder.next()));
    if (!status.is_standby && status.IsThatOf(state) && status.end_lsn < *position) {
      state.was_rewound = true;
      recorder.next().state = state;
      LH_TRY(recorder.Commit());
    }
    const Slot slot = LH_TRY(ReadSlot(*session_, settings_.slot));
    const Publication publication = LH_TRY(ReadPublication(*session_, settings_.publication));
    const Status reaches = CheckSourceReaches(settings_, state, status, slot, publication, *position);
    if (reaches) return position;
    if (!reloads || reaches.Is(ErrorKind::kTransient)) return reaches.error();

    recorder.next().position.clear();
    for (capture::CapturedTable& entry : recorder.next().tables) AskForLoad(entry, "the capture has started afresh");
    LH_TRY(recorder.Commit());
    return std::optional<Lsn>();
  }

  Status Start(capture::Recorder& recorder, const ServerStatus& status) {
    follower_.reset();
    LH_TRY(ClaimSource(env_, *session_, settings_, status, recorder));
    const Survey survey = LH_TRY(SurveyTables(env_, *session_, settings_, status, recorder.next()));
    LH_TRY(recorder.Commit());
    // A slot would hold back the log for nothing.
    if (survey.to_load.empty() && survey.first_refusal) return survey.first_refusal->In("no table can be captured");

    const std::unique_ptr<Snapshot> snapshot = LH_TRY(TakeFirstSnapshot(server_, *session_, settings_));
    recorder.next().position = PositionAt(snapshot->lsn());
    LH_TRY(recorder.Commit());
    return Load(recorder, *snapshot, survey.to_load);
  }

  Status Follow(capture::Recorder& recorder, const ServerStatus& status, Lsn position) {
    const Lsn target = LH_TRY(ChooseTargetLsn(*session_, status));
    if (!follower_) follower_ = std::make_unique<LogFollower>(server_, *session_, settings_);
    return follower_->Follow(recorder, position, target);
  }

  // A survey follows each load, because a table that is rewritten after a snapshot looks empty in it.
  Status MendTables(capture::Recorder& recorder, const ServerStatus& status) {
    for (int loads = 0;; ++loads) {
      Survey survey = LH_TRY(SurveyTables(env_, *session_, settings_, status, recorder.next()));
      LH_TRY(recorder.Commit());
      std::erase_if(survey.to_load, [&](const std::string& name) { return MustWait(*recorder.next().Find(name)); });
      if (survey.to_load.empty() || loads == kLoadsInOneCapture) {
        for (const std::string& warning : survey.warnings) env_.events.Warn(warning);
        return {};
      }
      LH_TRY(LoadFromNewSnapshot(recorder, survey.to_load));
    }
  }

  [[nodiscard]] bool MustWait(const capture::CapturedTable& entry) const {
    const auto next = next_load_at_.find(entry.source.name());
    return !entry.stop.message.empty() && next != next_load_at_.end() && env_.clock.Now() < next->second;
  }

  // Without a free slot, or behind a transaction that stays open, the other tables still go on.
  Status LoadFromNewSnapshot(capture::Recorder& recorder, const std::vector<std::string>& names) {
    follower_.reset();
    const Time began = env_.clock.Now();
    const Result<std::unique_ptr<Snapshot>> snapshot = Snapshot::OfTemporarySlot(server_);
    if (snapshot) return Load(recorder, **snapshot, names);
    if (snapshot.Is(ErrorKind::kInterrupted)) return snapshot.error();
    for (const std::string& name : names) {
      recorder.next().Find(name)->stop = capture::Stop::Of(snapshot.error().In("taking a snapshot for the load"));
      next_load_at_[name] = TimeOfNextLoad(env_, began);
    }
    return {};
  }

  Status Load(capture::Recorder& recorder, const Snapshot& snapshot, const std::vector<std::string>& names) {
    const Time began = env_.clock.Now();
    return LoadNamedTables(env_, settings_, snapshot, names, recorder, [&](const std::string& name, bool is_loaded) {
      if (is_loaded) {
        loaded_.insert(name);
      } else {
        next_load_at_[name] = TimeOfNextLoad(env_, began);
      }
    });
  }

  const Env& env_;
  const Settings settings_;
  const Server server_;
  SessionPtr session_;
  bool has_lock_ = false;
  std::unique_ptr<LogFollower> follower_;     // The follower refers to the session.
  std::set<std::string> loaded_;              // These outlast an attempt that fails later, and is then repeated.
  std::map<std::string, Time> next_load_at_;  // The last load of these tables failed.
};

}  // namespace

std::unique_ptr<capture::Stream> OpenStream(const Env& env, Settings settings) {
  return std::make_unique<SlotStream>(env, std::move(settings));
}

}  // namespace lakehand::postgres
