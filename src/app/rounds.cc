#include "app/rounds.h"

#include <array>

#include "jobs/cdc/rounds/footers.h"
#include "jobs/cdc/rounds/index_keys.h"
#include "jobs/cdc/rounds/locate.h"
#include "jobs/cdc/rounds/read.h"
#include "jobs/cdc/rounds/resolve.h"
#include "jobs/cdc/rounds/row_lists.h"
#include "jobs/cdc/rounds/shuffle_tasks.h"
#include "jobs/cdc/target/hudi/rounds/write.h"
#include "jobs/cdc/target/iceberg/rounds/write.h"
#include "jobs/cluster/staging_rounds.h"
#include "jobs/copy/file_rounds.h"
#include "jobs/decode_round.h"
#include "jobs/maintain/rewrite/rewrite_round.h"

namespace lakehand::app {

std::span<const jobs::RoundKind> AllRounds() {
  static const std::array kRounds{
      jobs::kRoundOf<cdc::ReadRound>,      jobs::kRoundOf<cdc::FootersRound>,  jobs::kRoundOf<cdc::LocateRound>,
      jobs::kRoundOf<cdc::IndexKeysRound>, jobs::kRoundOf<cdc::CombineRound>,  jobs::kRoundOf<cdc::ResolveRound>,
      jobs::kRoundOf<cdc::GatherRound>,    jobs::kRoundOf<cdc::FillRound>,     jobs::kRoundOf<cdc::HudiWriteRound>,
      jobs::kRoundOf<copy::DataRound>,     jobs::kRoundOf<copy::DeletesRound>, jobs::kRoundOf<copy::ManifestsRound>,
      jobs::kRoundOf<copy::ListsRound>,    jobs::kRoundOf<jobs::DecodeRound>,  maintain::RewriteRoundKind(),
      cdc::IcebergWriteRoundKind(),        jobs::kRoundOf<cluster::MoveRound>, jobs::kRoundOf<cluster::ClearRound>};
  return kRounds;
}

}  // namespace lakehand::app
