#include "app/pipeline_group.h"

#include <algorithm>

#include "app/folder_tables.h"
#include "app/pipeline_choice.h"
#include "app/pipelines.h"
#include "app/shared_targets.h"
#include "changes/names.h"

namespace lakehand::app {
namespace {

Status CheckTableHasKey(const cdc::Pipeline& pipeline, const TableSettings& settings, const std::string& table) {
  if (!pipeline.source.key.empty()) return {};
  return settings.all["key"]
      .Invalid(fmt::format("the source tells no key of {}, and none is set", table))
      .WithHint(fmt::format(
          "Set `tables: {{{}: {{key: [COLUMN]}}}}`, or list {} under `source.exclude-tables`.", table,
          settings.kind == SourceKind::kKafka && pipeline.source.format != changes::Format::kDms ? "its topic" : "it"));
}

void LayOverTableSettings(const config::Setting& special, const std::string& group, TableSettings& settings) {
  if (!special.present()) return;
  settings.all = special.Over(settings.all, group);
  settings.own = special.Over(settings.own, group);
}

void NameTableInSettings(std::string_view schema, std::string_view table, TableSettings& settings) {
  settings.all = settings.all.With(kSchemaPlaceholder, changes::FoldedName(schema))
                     .With(kTablePlaceholder, changes::FoldedName(table));
}

}  // namespace

class PipelineGroup::Impl {
 public:
  explicit Impl(Catalogs& catalogs) : catalogs_(catalogs), session_(catalogs.session()) {}

  Status ReadEntry(const std::string& name) {
    const config::Setting own = session_.config()["pipelines"][name];
    const config::Setting entry = own.Over(session_.config()["pipeline-defaults"], name);
    LH_TRY(CheckPipelineKeys(entry));
    source_ = LH_TRY(ReadSharedSource(entry, own));
    shared_.name = name;
    shared_.kind = source_.kind;
    shared_.all = entry.Without("tables");
    shared_.own = own.Without("tables");
    shared_.source_location = source_.kind == SourceKind::kFolders ? RootOfPattern(source_.location) : source_.location;
    if (source_.kind == SourceKind::kFiles) {
      common_ = LH_TRY(ReadPipeline(catalogs_, shared_));
      return {};
    }
    shared_.shared_source = shared_.source_location;
    common_ = LH_TRY(ReadForAnyTable(config::Setting()));
    special_ = entry["tables"];
    special_names_ = LH_TRY(special_.Keys());
    for (const std::string& table : special_names_) {
      LH_TRY(CheckTableKeys(special_[table], source_.kind));
      LH_TRY(ReadForAnyTable(special_[table]));
    }
    return {};
  }

  Result<std::vector<GroupTable>> TablesInFolders() {
    std::vector<GroupTable> tables;
    const auto fail_alone = [&](const capture::SourceTable& table, const Error& error) {
      const auto is_in_schema = [&](const std::string& glob) {
        return table.table == "*" && glob.starts_with(table.schema + ".");
      };
      if (IsSelected(table) || std::ranges::any_of(source_.tables.included, is_in_schema))
        tables.push_back(GroupTable{NameOf(table), table, error});
    };
    const std::vector<capture::SourceTable> found =
        LH_TRY(FindFolderTables(session_.store(), source_.location, fail_alone));
    for (const capture::SourceTable& table : found) {
      if (IsSelected(table)) tables.push_back(GroupTable{NameOf(table), table, ReadTable(table)});
    }
    RefuseSharedTargets(tables);
    return tables;
  }

  std::vector<GroupTable> TablesIn(const CheckpointPtr& checkpoint) {
    std::vector<GroupTable> tables;
    for (const capture::CapturedTable& entry : checkpoint->tables) {
      const capture::SourceTable& table = entry.source;
      if (!IsSelected(table)) continue;
      Result<cdc::Pipeline> pipeline = ReadTable(table);
      if (pipeline) pipeline->captured = cdc::Captured{checkpoint, table.name(), source_.keep};
      // What stops a topic before its first message also keeps its key unknown.
      if (!pipeline && !entry.stop.message.empty()) pipeline = entry.stop.ToError();
      tables.push_back(GroupTable{NameOf(table), table, std::move(pipeline)});
    }
    RefuseSharedTargets(tables);
    return tables;
  }

 private:
  friend class PipelineGroup;

  [[nodiscard]] bool IsSelected(const capture::SourceTable& table) const {
    if (source_.kind != SourceKind::kKafka) return source_.tables.Has(table.name());
    const capture::Selection in_topic{.excluded = source_.tables.excluded};
    return source_.tables.Has(table.topic) &&
           (common_.source.format != changes::Format::kDms || in_topic.Has(table.name()));
  }

  [[nodiscard]] std::string NameOf(const capture::SourceTable& table) const {
    return fmt::format("{}/{}", shared_.name, table.name());
  }

  Result<cdc::Pipeline> ReadForAnyTable(const config::Setting& special) {
    TableSettings settings = shared_;
    LayOverTableSettings(special, shared_.name, settings);
    NameTableInSettings(capture::kAnyTable, capture::kAnyTable, settings);
    return ReadPipeline(catalogs_, settings);
  }

  [[nodiscard]] TableSettings SettingsOf(const capture::SourceTable& table) const {
    TableSettings settings = shared_;
    settings.name = NameOf(table);
    settings.source_key = table.key;
    settings.source_location = IsCaptured(source_.kind) ? capture::FolderOf(source_.location, table.name())
                                                        : FolderInPattern(source_.location, table);
    if (!table.topic.empty()) LayOverTableSettings(special_[table.topic], shared_.name, settings);
    LayOverTableSettings(special_[table.name()], shared_.name, settings);
    NameTableInSettings(table.schema, table.table, settings);
    return settings;
  }

  Result<cdc::Pipeline> ReadTable(const capture::SourceTable& table) {
    const TableSettings settings = SettingsOf(table);
    cdc::Pipeline pipeline = LH_TRY(ReadPipeline(catalogs_, settings));
    LH_TRY(CheckTableHasKey(pipeline, settings, table.name()));
    return pipeline;
  }

  // A table whose target is refused is captured all the same, and its files wait.
  [[nodiscard]] Result<capture::RulesPtr> RulesOf(const capture::SourceTable& table) const {
    const TableSettings settings = SettingsOf(table);
    const cdc::Pipeline pipeline = LH_TRY(ReadPipelineFeed(settings));
    LH_TRY(CheckTableHasKey(pipeline, settings, table.name()));
    return std::make_shared<const capture::TableRules>(capture::TableRules{
        table.name(), pipeline.source, pipeline.skip_bad_files, pipeline.on_reload != cdc::OnReload::kStop,
        pipeline.on_truncate == cdc::OnTruncate::kStop, pipeline.on_truncate == cdc::OnTruncate::kIgnore});
  }

  Status OpenCapture() {
    const Env& env = session_.env();
    const config::Setting source = shared_.all["source"];
    const capture::RulesFinder rules = [this](const capture::SourceTable& table) { return RulesOf(table); };
    if (source_.kind == SourceKind::kPostgres) {
      stream_ = LH_TRY(OpenPostgresSource(env, shared_.name, source, source_, rules));
    } else {
      stream_ = LH_TRY(OpenKafkaSource(env, shared_.name, source, source_.tables, common_.source.format, rules));
    }
    recorder_ =
        std::make_unique<capture::Recorder>(env, session_.store(), source_.location, std::string(stream_->kind()));
    return {};
  }

  Catalogs& catalogs_;
  Session& session_;
  SharedSource source_;
  TableSettings shared_;
  config::Setting special_;  // This is `tables:`.
  std::vector<std::string> special_names_;
  cdc::Pipeline common_;
  std::unique_ptr<capture::Recorder> recorder_;
  std::unique_ptr<capture::Stream> stream_;
};

Result<std::unique_ptr<PipelineGroup>> PipelineGroup::Open(Catalogs& catalogs, const std::string& name) {
  std::unique_ptr<PipelineGroup> group = LH_TRY(OpenWithoutStream(catalogs, name));
  if (IsCaptured(group->source().kind)) LH_TRY(group->impl_->OpenCapture());
  return group;
}

Result<std::unique_ptr<PipelineGroup>> PipelineGroup::OpenWithoutStream(Catalogs& catalogs, const std::string& name) {
  auto impl = std::make_unique<Impl>(catalogs);
  LH_TRY(impl->ReadEntry(name));
  return std::unique_ptr<PipelineGroup>(new PipelineGroup(std::move(impl)));
}

Result<std::unique_ptr<PipelineGroup>> PipelineGroup::OpenOwnerOf(Catalogs& catalogs, const std::string& name) {
  const std::vector<std::string> all = LH_TRY(catalogs.session().config()["pipelines"].Keys());
  if (std::ranges::contains(all, name)) return OpenWithoutStream(catalogs, name);
  for (const std::string& owner : all) {
    if (!name.starts_with(owner + "/")) continue;
    Result<std::unique_ptr<PipelineGroup>> group = OpenWithoutStream(catalogs, owner);
    if (!group || (*group)->has_many_tables()) return group;
  }
  return std::unique_ptr<PipelineGroup>();
}

PipelineGroup::PipelineGroup(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
PipelineGroup::~PipelineGroup() = default;

const std::string& PipelineGroup::name() const { return impl_->shared_.name; }
const SharedSource& PipelineGroup::source() const { return impl_->source_; }
bool PipelineGroup::has_many_tables() const { return source().kind != SourceKind::kFiles; }
const cdc::Pipeline& PipelineGroup::common() const { return impl_->common_; }
const std::string& PipelineGroup::source_location() const { return impl_->shared_.source_location; }
capture::Stream* PipelineGroup::stream() const { return impl_->stream_.get(); }
capture::Recorder* PipelineGroup::recorder() const { return impl_->recorder_.get(); }

Result<CheckpointPtr> PipelineGroup::ReadCheckpoint() const {
  capture::Checkpoint checkpoint = LH_TRY(capture::ReadCheckpoint(impl_->session_.store(), source_location()));
  return std::make_shared<const capture::Checkpoint>(std::move(checkpoint));
}

Result<std::unique_ptr<capture::Database>> PipelineGroup::OpenDatabase() const {
  return OpenSourceDatabase(impl_->session_.env(), impl_->shared_.all["source"], source().kind);
}

Result<std::vector<GroupTable>> PipelineGroup::Tables(CheckpointPtr checkpoint) {
  if (source().kind == SourceKind::kFolders) return impl_->TablesInFolders();
  if (IsCaptured(source().kind)) {
    if (!checkpoint) checkpoint = LH_TRY(ReadCheckpoint());
    return impl_->TablesIn(checkpoint);
  }
  std::vector<GroupTable> tables;
  tables.push_back(GroupTable{name(), capture::SourceTable(), common()});
  return tables;
}

Result<cdc::Pipeline> PipelineGroup::FindTable(const std::string& name) {
  std::vector<GroupTable> tables = LH_TRY(Tables());
  std::vector<std::string> names;
  for (GroupTable& table : tables) {
    if (table.name == name) return std::move(table.pipeline).In(name);
    names.push_back(table.source.name());
  }
  const std::string& group = impl_->shared_.name;
  if (name != group) return NoSuchPipelineTable(name.substr(group.size() + 1), names).In(group);
  return Fail(ErrorKind::kUsage, "the pipeline {} stands for many tables", group)
      .WithHint(fmt::format("Name one of them, as in {}.",
                            ShellWord(tables.empty() ? group + "/SCHEMA.TABLE" : tables.front().name)));
}

void PipelineGroup::WarnOfUnusedSettings(const std::vector<GroupTable>& tables) const {
  Events& events = impl_->session_.env().events;
  if (tables.empty()) {
    if (source().kind == SourceKind::kFolders)
      events.Warn(fmt::format("{}: {} has the folder of no selected table", name(), source().location));
    return;
  }
  for (const std::string& key : impl_->special_names_) {
    const auto has_it = [&](const GroupTable& table) {
      return table.source.name() == key || table.source.topic == key;
    };
    if (std::ranges::none_of(tables, has_it))
      events.Warn(impl_->special_[key].Invalid("the pipeline has no such table, so these settings are unused").message);
  }
}

}  // namespace lakehand::app
