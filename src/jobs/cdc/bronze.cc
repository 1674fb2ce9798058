#include "jobs/cdc/bronze.h"

#include <arrow/api.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "changes/hashing.h"
#include "changes/names.h"

namespace lakehand::cdc {

Result<BronzeState> ReadBronzeState(const Pipeline& pipeline, const TargetTable& bronze) {
  if (bronze.state().is_null())
    return BronzeState{
        .key = {pipeline.source.key}, .order_by = pipeline.source.order_by, .has_common_spellings = true};
  BronzeState state = LH_TRY(FromJson<BronzeState>(bronze.state()).In(bronze.view().name));
  if (state.key.fields.empty()) return Fail(ErrorKind::kUsage, "{} is not a bronze table", bronze.view().name);
  if (!std::ranges::equal(state.order_by, pipeline.source.order_by, EqualsIgnoringCase)) {
    return Fail(ErrorKind::kUsage, "{} is ordered by [{}], but the pipeline says [{}]", bronze.view().name,
                fmt::join(state.order_by, ", "), fmt::join(pipeline.source.order_by, ", "))
        .WithHint("Make the pipeline match the table, or give it a new location.");
  }
  return state;
}

bool NeedsAdopting(const TargetTable& bronze) { return bronze.state().is_null() && !bronze.view().last_commit.empty(); }

NextState NextStateOf(const BronzeState& state) {
  NextState next;
  next.content = state;
  if (state.capture_id.empty()) {
    for (const char* member : {"capture_id", "capture_since", "capture_missing"}) next.content.erase(member);
  }
  if (state.ledger.segments.empty()) {
    for (const char* member : {"segments", "witnesses", "paths"}) next.content["ledger"].erase(member);
  } else {
    next.version = 2;  // A release that knows of no segments would apply their files again.
  }
  if (!state.ledger.file.empty()) next.files.push_back(state.ledger.file);
  for (const LedgerSegment& segment : state.ledger.segments) next.files.push_back(segment.name);
  for (const DeletesFile& file : state.deletes) next.files.push_back(file.name);
  return next;
}

std::int64_t NowMs(const Env& env) { return env.clock.Now().time_since_epoch() / std::chrono::milliseconds(1); }

std::int64_t ForgetDeletesBeforeMs(const Context& context) {
  return NowMs(context.env()) - (context.pipeline.bronze.remember_deletes / std::chrono::milliseconds(1));
}

Rules RulesOf(const Pipeline& pipeline, const BronzeState& state) {
  Rules rules{pipeline.source, state.key};
  rules.source.location = pipeline.source_location;
  rules.source.keeps_spellings = !state.has_common_spellings;
  return rules;
}

Rules RulesOf(const Pipeline& pipeline, const BronzeState& state, const Ledger& ledger, const SchemaPtr& schema) {
  Rules rules = RulesOf(pipeline, state);
  changes::Source& source = rules.source;
  source.since = state.since();
  for (const std::string& name : schema ? schema->field_names() : std::vector<std::string>()) {
    if (name.starts_with("__")) source.stored_fields.push_back(name);
  }
  if (source.format != changes::Format::kDms) return rules;
  // The runs that recorded no positions also took DMS's time of sending for `_source_time`.
  for (const LedgerEntry& entry : ledger.entries()) {
    if (!state.Holds(entry) || entry.has_positions() || entry.changes == 0) continue;
    const bool shows_it = source.event_time == changes::kSourceTime;
    source.sent_times_until_us =
        std::max(source.sent_times_until_us, shows_it ? entry.last_event_us : entry.modified_us);
  }
  return rules;
}

Status CheckHashing(const Pipeline& pipeline, const BronzeState& state, const SchemaPtr& schema) {
  const changes::Source& source = pipeline.source;
  const auto stop = [&](const std::string& why) {
    return Fail(ErrorKind::kUsage, "{}", why)
        .WithHint(
            fmt::format("Put the setting back, or run `lakehand cdc reload {}` to store every row under the new one.",
                        ShellWord(pipeline.name)));
  };
  for (const std::string& name : schema ? schema->field_names() : std::vector<std::string>()) {
    const bool is_hashed = changes::HasName(source.hashed, name);
    if (changes::HasName(source.excluded, name) || (!is_hashed && !changes::HasName(state.hashed, name))) continue;
    if (is_hashed != changes::HasName(state.hashed, name)) {
      return stop(fmt::format("column '{}' is {} in the table, but source.hash-columns says otherwise", name,
                              is_hashed ? "not hashed" : "hashed"));
    }
    if (changes::HashCheckOf(source) != state.hash_check) {
      return stop(fmt::format("source.hash-key is not the key under which column '{}' is stored", name));
    }
  }
  return {};
}

void RecordHashing(const Pipeline& pipeline, BronzeState& state) {
  state.hash_check = changes::HashCheckOf(pipeline.source);
  state.hashed.clear();
  std::ranges::transform(pipeline.source.hashed, std::back_inserter(state.hashed), changes::FoldedName);
}

}  // namespace lakehand::cdc
