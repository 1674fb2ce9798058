#include "cli/program.h"

#include <filesystem>

#include "app/session.h"
#include "app/stores.h"
#include "cli/allocator.h"
#include "cli/cluster.h"
#include "cli/console.h"
#include "cli/global_options.h"
#include "cli/monitor.h"
#include "cli/parser.h"
#include "config/yaml.h"
#include "report/problems.h"
#include "storage/path.h"

namespace lakehand::cli {
namespace {

constexpr int kSignalExitBase = 128;

// A Process holds what a session shares with the sessions that it starts.
struct Process {
  std::span<const Command> commands;
  Console& console;
  const Cancellation& cancellation;
};

Result<config::Setting> ReadConfig(ObjectStore& store, const std::string& file) {
  if (LH_TRY(store.Stat(file)).size_bytes > config::kMaxYamlBytes) {
    return Fail(ErrorKind::kUsage, "{}: a configuration file holds at most {}", file,
                report::HumanSize(config::kMaxYamlBytes));
  }
  config::Setting config = LH_TRY(config::Setting::Parse(LH_TRY(store.Get(file)), file));
  LH_TRY(config.AllowOnly(
      {"catalog", "storage", "alerts", "metrics", "freshness", "maintenance", "pipeline-defaults", "pipelines"}));
  return config;
}

Result<report::Report> CatchExceptions(const std::function<Result<report::Report>()>& run) {
  try {
    return run();
  } catch (const std::bad_alloc&) {
    return Fail(ErrorKind::kFailed, "out of memory").WithHint("Run it again with a lower --memory or fewer --threads.");
  } catch (const std::exception& error) {
    return Fail(ErrorKind::kFailed, "{}", error.what());
  }
}

Result<report::Report> Run(const Process& process, const Invocation& invocation, const std::string& folder,
                           Limits limits);

class ProgramSession final : public app::Session {
 public:
  ProgramSession(const Process& process, const std::string& folder, Limits limits, bool dry_run)
      : process_(process),
        folder_(folder),
        home_(folder),
        env_{SystemClock(), SystemIds(), process.console.events(), process.cancellation, std::move(limits)},
        job_(jobs::JobEnv{env_, jobs::ThreadExecutor(), dry_run}) {}

  // A dry run stays on this machine, since a cluster's scratch would be a write.
  Status JoinCluster() {
    cluster_ = LH_TRY(ConnectToCluster(*this));
    if (cluster_ && !job_->dry_run) job_.emplace(env_, *cluster_);
    return {};
  }

  // Reads the file given or else, if there is one, the usual file.
  Status LoadConfig(const std::optional<std::string>& given) {
    const std::string file = Resolve(given.value_or("lakehand.yaml"));
    LH_TRY(OpenStores());  // The stores have no settings yet, since the file itself may be on S3.
    Result<config::Setting> config = ReadConfig(*store_, file);
    if (config.Is(ErrorKind::kNotFound) && !given) return {};
    if (!config) return config.Is(ErrorKind::kTransient) ? config.error() : config.error().As(ErrorKind::kUsage);
    config_ = *std::move(config);
    config_file_ = file;
    home_ = ParentOf(file);
    return OpenStores();
  }

  Result<report::Report> RunCommand(const Command& command, const Arguments& arguments) {
    if (Monitor::Covers(command, arguments))
      monitor_.emplace(env_, LH_TRY(Monitoring::Read(config_)), command, arguments);
    Result<report::Report> report = CatchExceptions([&] { return command.run(*this, arguments); });
    if (report && report->problems.empty()) report->problems = report::ProblemsInJson(*report);
    Send(report ? *report : FailureReport(report.error()));
    return report;
  }

  [[nodiscard]] const jobs::JobEnv& job() const override { return *job_; }
  [[nodiscard]] report::Style style() const override { return process_.console.style(); }
  [[nodiscard]] bool wants_json() const override { return process_.console.wants_json(); }
  [[nodiscard]] const config::Setting& config() const override { return config_; }
  [[nodiscard]] const std::string& config_file() const override { return config_file_; }
  [[nodiscard]] const std::string& home() const override { return home_; }
  [[nodiscard]] std::string Resolve(std::string_view argument) const override { return ResolvePath(folder_, argument); }

  std::shared_ptr<ObjectStore> OpenStore(const std::map<std::string, std::string>& properties) override {
    return stores_->Open(properties);
  }
  ObjectStore& store() override { return *store_; }
  [[nodiscard]] const app::Stores& stores() const override { return *stores_; }

  Status Write(std::string_view bytes) override { return process_.console.Write(bytes); }
  Status Print(const report::Report& report) override {
    Send(report);
    return process_.console.Print(report);
  }

  Result<report::Report> RunIn(const std::string& folder, const std::vector<std::string>& words) override {
    const Invocation invocation = LH_TRY(ParseCommandLine(process_.commands, words));
    Result<report::Report> report = Run(process_, invocation, Resolve(folder), env_.limits);
    process_.console.progress().EndStep();
    return report;
  }

 private:
  void Send(const report::Report& report) {
    const std::vector<std::string> alerts = process_.console.events().TakeAlerts();
    if (monitor_) monitor_->SendReport(report, alerts);
  }

  Status OpenStores() {
    stores_ = LH_TRY(app::Stores::Make(env_, config_["storage"]));
    store_ = stores_->Open({});
    return {};
  }

  const Process& process_;
  std::string folder_;
  std::string home_;
  Env env_;
  std::unique_ptr<jobs::Executor> cluster_;
  std::optional<jobs::JobEnv> job_;
  config::Setting config_;
  std::string config_file_;
  std::optional<app::Stores> stores_;
  std::shared_ptr<ObjectStore> store_;
  std::optional<Monitor> monitor_;
};

Result<report::Report> Run(const Process& process, const Invocation& invocation, const std::string& folder,
                           Limits limits) {
  if (invocation.answer) return *invocation.answer;
  const Arguments& arguments = invocation.arguments;
  limits = LH_TRY(ApplyLimitOptions(std::move(limits), arguments, folder));
  FitAllocatorTo(limits, invocation.command->allocations);
  process.console.StartRefreshing();
  ProgramSession session(process, folder, std::move(limits), arguments.Has(DryRunOption().name));
  LH_TRY(session.LoadConfig(arguments.Find("--config")));
  LH_TRY(session.JoinCluster());
  if (arguments.Has("--watch")) process.console.BeginWatch();
  return session.RunCommand(*invocation.command, arguments);
}

Result<report::Report> RunHere(const Process& process, const std::vector<std::string>& words) {
  const Invocation invocation = LH_TRY(ParseCommandLine(process.commands, words));
  return Run(process, invocation, std::filesystem::current_path().string(), DefaultLimits());
}

report::Verbosity VerbosityOf(const std::vector<std::string>& words) {
  if (HasFlag(words, "--quiet")) return report::Verbosity::kQuiet;
  return HasFlag(words, "--verbose") ? report::Verbosity::kVerbose : report::Verbosity::kNormal;
}

}  // namespace

int RunProgram(std::span<const Command> commands, const std::vector<std::string>& words, Cancellation& cancellation) {
  Console console(HasFlag(words, "--json"), VerbosityOf(words), cancellation);
  Result<report::Report> result = CatchExceptions([&] { return RunHere({commands, console, cancellation}, words); });
  const report::Report report = result ? *std::move(result) : FailureReport(result.error());

  // If stdout's reader has left, as `head` does, the exit code is still that of the work that was done.
  if (const Status printed = console.Print(report); !printed && !printed.Is(ErrorKind::kInterrupted)) {
    console.progress().ShowError(printed.error());
    if (report.outcome == report::Outcome::kOk) return std::to_underlying(report::Outcome::kFailed);
  }
  if (report.outcome == report::Outcome::kInterrupted && cancellation.signal() != 0) {
    return kSignalExitBase + cancellation.signal();
  }
  return std::to_underlying(report.outcome);
}

}  // namespace lakehand::cli
