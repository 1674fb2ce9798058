#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hudi/pin.h"
#include "hudi/table_writer.h"
#include "jobs/cdc/target/target.h"

namespace lakehand::cdc {

// A HudiTable is a pipeline's table in Hudi. Its commits, follow-ups, checks and adoption each have a file of their
// own.
class HudiTable final : public TargetTable {
 public:
  static Result<std::unique_ptr<TargetTable>> OpenForReading(const Context& context, Tier tier);
  static Result<std::unique_ptr<TargetTable>> OpenForWriting(const Context& context, Tier tier,
                                                             const OpenOptions& options);
  HudiTable(Context context, Tier tier, std::unique_ptr<hudi::TableWriter> writer)
      : context_(std::move(context)), tier_(tier), writer_(std::move(writer)) {}

  [[nodiscard]] TableView view() const override;
  [[nodiscard]] const Json& state() const override { return writer_->state().content; }
  [[nodiscard]] RowFormatSpec row_format() const override;

  Result<SchemaPtr> ReadSchema() override;
  [[nodiscard]] bool NeedsRewriting(const SchemaPtr& stored, const SchemaPtr& next) const override;
  Result<LiveFiles> ListFiles(std::optional<Date> day) override;
  Result<Days> ListDays() override;

  // If the workers run on other machines, the table's lease is taken, since only its holder may use the staging folder.
  Result<std::unique_ptr<jobs::WorkerPool>> StartWorkers() override;
  Result<Written> Commit(const TableWrite& write, const StateBuilder& build_state) override;
  // The follow-ups are the catalog's entry, then cleaning and archival. A failure to update the entry is an error.
  Result<Cleaned> FollowUp(bool must_clean) override;
  Status Verify(VerifyResult& result) override;

  Status Pin() override;
  // Spark needs each property of NewHudiConfig to upsert correctly.
  Status RestoreSettings(const KeyFormat& key) override;
  Result<KeyFormat> LearnKeyFormat(const MergeBase& base, const KeyFormat& configured, std::string& example) override;
  // The indexes are those of Hudi's metadata table.
  Result<std::vector<std::string>> DropIndexes() override;

 private:
  // Sets `files_` if it is unset.
  Status EnsureListed();

  Context context_;
  Tier tier_;
  bool is_pinned_ = false;
  std::unique_ptr<hudi::Pin> pin_;  // There is none in a dry run.
  std::unique_ptr<hudi::TableWriter> writer_;
  // This is the last listing, with the files of our upserts since. Any other commit, and a cleanup, unset it.
  std::optional<hudi::FileView> files_;
  bool has_kept_listing_ = false;  // The last commit was such an upsert, and no cleanup has followed it.
};

// These do the work of ReadBronzeVersion and SurveySilver.
Result<std::string> ReadHudiBronzeVersion(const Env& env, ObjectStore& store, const Pipeline& pipeline);
Result<SilverSurvey> SurveyHudiSilver(const Context& context);

// Returns the properties with which the pipeline would create its bronze or silver table.
hudi::TableConfig NewHudiConfig(const Pipeline& pipeline, Tier tier, const KeyFormat& key);

}  // namespace lakehand::cdc
