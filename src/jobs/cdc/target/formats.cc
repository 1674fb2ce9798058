// This is the one file of the pipeline that calls into both table formats.

#include "jobs/cdc/target/hudi/rounds/row_format.h"
#include "jobs/cdc/target/hudi/rounds/stored_files.h"
#include "jobs/cdc/target/hudi/table.h"
#include "jobs/cdc/target/iceberg/days.h"
#include "jobs/cdc/target/iceberg/rounds/row_format.h"
#include "jobs/cdc/target/iceberg/rounds/stored_files.h"
#include "jobs/cdc/target/iceberg/table.h"
#include "jobs/cdc/target/target.h"

namespace lakehand::cdc {
namespace {

// `writing` is null for a reader.
Result<std::unique_ptr<TargetTable>> OpenIcebergTier(const Context& context, Tier tier, const OpenOptions* writing) {
  if (tier == Tier::kSilver) return OpenIcebergSilver(context, writing);
  OpenedTable table = LH_TRY(OpenIcebergTable(context, tier, writing));
  return std::make_unique<IcebergTable>(std::move(table));
}

}  // namespace

Result<std::unique_ptr<TargetTable>> OpenForReading(const Context& context, Tier tier) {
  if (context.pipeline.format == TableFormat::kHudi) return HudiTable::OpenForReading(context, tier);
  return OpenIcebergTier(context, tier, nullptr);
}

Result<std::unique_ptr<TargetTable>> OpenForWriting(const Context& context, Tier tier, const OpenOptions& options) {
  if (context.pipeline.format == TableFormat::kHudi) return HudiTable::OpenForWriting(context, tier, options);
  return OpenIcebergTier(context, tier, &options);
}

Result<std::string> ReadBronzeVersion(const Env& env, ObjectStore& store, const Pipeline& pipeline) {
  if (pipeline.format == TableFormat::kHudi) return ReadHudiBronzeVersion(env, store, pipeline);
  const catalog::TableRef& table = pipeline.bronze.table.value();
  const auto entry = LH_TRY(catalog::FindEntry(*table.catalog, table.name).In(table.Describe()));
  return entry ? entry->metadata_location : std::string();
}

Result<SilverSurvey> SurveySilver(const Context& context) {
  if (context.pipeline.format == TableFormat::kHudi) return SurveyHudiSilver(context);
  const auto silver = LH_TRY(OpenIcebergSilver(context, nullptr));
  SilverSurvey survey;
  survey.days = LH_TRY(silver->ListDays());
  return survey;
}

Result<std::unique_ptr<RowFormat>> MakeRowFormat(const RowFormatSpec& spec, const Rules& rules) {
  return spec.format == TableFormat::kHudi ? MakeHudiRowFormat(spec, rules) : MakeIcebergRowFormat(spec, rules);
}

Result<FileOpener> MakeFileOpener(const Env& env, ObjectStore& store, const ReadingSpec& spec) {
  if (spec.format == TableFormat::kHudi) return MakeHudiFileOpener(store, spec);
  return MakeIcebergFileOpener(env, store, spec);
}

}  // namespace lakehand::cdc
