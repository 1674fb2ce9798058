#include "doctor/checks.h"

#include <algorithm>

#include <fmt/ranges.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/text.h"
#include "catalog/partition_catalog.h"
#include "doctor/optimizers.h"
#include "net/aws_query.h"
#include "storage/path.h"
#include "storage/posix_file.h"

namespace lakehand::doctor {
namespace {

// The probe file always has the same name, so that a role that cannot delete leaves one file and no more.
constexpr std::string_view kProbeName = ".lakehand-doctor";

struct IdentityUse {
  net::AwsSettings settings;  // The settings have no endpoint.
  std::string user;
  bool is_used_with_aws = false;
};

// Returns each distinct AWS identity in the setup, and whether it is used with AWS itself. Keys for another S3 or Glue
// server are never sent to AWS.
std::vector<IdentityUse> IdentitiesOf(const Env& env, const Setup& setup) {
  std::vector<IdentityUse> uses;
  const auto add = [&](net::AwsSettings settings, std::string_view service, const std::string& user) {
    const bool is_used_with_aws = net::AwsIdentity(env, settings).CustomEndpoint(service).empty();
    settings.endpoint.clear();
    const auto known = std::ranges::find_if(uses, [&](IdentityUse use) {
      use.settings.region = settings.region;
      return use.settings == settings;
    });
    if (known == uses.end()) {
      uses.push_back({std::move(settings), user, is_used_with_aws});
    } else {
      known->is_used_with_aws |= is_used_with_aws;
    }
  };
  for (const CatalogUse& use : setup.catalogs) {
    if (use.glue) add(use.glue->aws, "Glue", "catalog." + use.catalog->name());
  }
  for (const Place& place : setup.places) {
    if (place.s3 && !place.s3->anonymous) add(place.s3->aws, "S3", place.setting);
  }
  if (!setup.sns_topic.empty()) add({}, "SNS", "alerts");
  if (!setup.cloudwatch_namespace.empty()) add({}, "CloudWatch", "metrics");
  return uses;
}

Result<std::string> CheckIdentity(const Env& env, IdentityUse use) {
  net::AwsIdentity as_configured(env, use.settings);
  if (!use.is_used_with_aws && as_configured.CustomEndpoint("STS").empty()) {
    LH_TRY(as_configured.Credentials());
    return "found credentials";
  }
  use.settings.region = as_configured.NearestRegion("STS");
  net::AwsIdentity identity(env, use.settings);
  LH_TRY(identity.Credentials());
  return net::CallerArn(env, identity);
}

// Reads only one table, which is enough to show that entries, and the files that they point at, can be read.
Result<std::string> CheckIcebergTables(catalog::Catalog& catalog) {
  constexpr std::size_t kMostNamespaces = 5;
  const std::vector<catalog::Namespace> namespaces = LH_TRY(catalog.ListNamespaces({}));
  if (const auto why = namespaces.empty() ? catalog.WhyAbsent() : std::nullopt) return "it is empty. " + *why;
  for (const catalog::Namespace& ns : std::span(namespaces).first(std::min(namespaces.size(), kMostNamespaces))) {
    const std::vector<catalog::Entry> entries = LH_TRY(catalog.ListEntries(ns));
    const auto first = std::ranges::find(entries, "", &catalog::Entry::skip_reason);
    if (first == entries.end()) continue;
    const std::string name = catalog.Describe(first->name);
    const Result<catalog::LoadedTable> table =
        catalog::LoadTable(catalog, {.name = first->name, .fully_loaded = false});
    if (!table && !table.Is(ErrorKind::kUnsupported)) return table.error().In(name);
    if (table) return fmt::format("listed its namespaces, and read {}", name);
  }
  return "listed its namespaces";
}

Result<std::string> CheckHudiEntry(catalog::Catalog& catalog, const catalog::TableName& name) {
  catalog::PartitionCatalog& entries = *catalog.partitions();
  const Result<catalog::HiveTable> entry = entries.LoadHiveTable(name);
  if (!entry) return entry.Is(ErrorKind::kNotFound) ? Result<std::string>("the first run creates it") : entry.error();
  LH_TRY(entries.ListPartitions(name));
  return "read its entry and its partitions";
}

// A probe would create the missing folders, so this asks the system instead.
Status CheckWritableOnDisk(std::string folder) {
  while (::access(folder.c_str(), F_OK) != 0 && errno == ENOENT) folder = std::string(ParentOf(folder));
  return ::access(folder.c_str(), W_OK | X_OK) == 0 ? Status() : ErrnoError("write to", folder);
}

Status CheckWritable(const Place& place) {
  if (const auto folder = LocalPath(place.location)) return CheckWritableOnDisk(*folder);
  const std::string probe = JoinPath(place.location, kProbeName);
  const auto written = place.store->PutIf(probe, "probe", std::nullopt);
  if (!written && !written.Is(ErrorKind::kConflict)) return written.error();
  LH_TRY(place.store->Get(probe));
  return place.store->Delete(probe);
}

// Returns the configured properties that the table does not have, each with its value.
std::vector<std::string> PropertiesNotInTable(const PipelineTable& table, const iceberg::TableMetadata& metadata) {
  std::map<std::string, std::string> stored = metadata.Properties();
  stored["format-version"] = std::to_string(metadata.format_version());
  stored.try_emplace("write.merge.mode", "copy-on-write");
  std::vector<std::string> lacking;
  for (const auto& [key, value] : table.properties) {
    if (!EqualsIgnoringCase(stored[key], value)) lacking.push_back(fmt::format("{}={}", key, value));
  }
  return lacking;
}

// Only the catalog knows where the table lies, and it may hand out the credentials for it.
Result<Check> CheckPipelineTable(catalog::Catalog& catalog, const PipelineTable& table) {
  const std::string name = catalog.Describe(table.name);
  const auto passed = [&](const std::string& detail) { return CheckOf("catalog", name, detail); };
  const std::optional<catalog::Entry> entry = LH_TRY(catalog::FindEntry(catalog, table.name));
  // A REST server tells where a new table belongs only by beginning to create it.
  if (!entry && (table.has_location || catalog.traits().writes_metadata)) return passed("the first run creates it");
  if (!entry) return passed("the first run creates it in " + LH_TRY(catalog.DefaultLocation(table.name)));
  const catalog::LoadedTable loaded = LH_TRY(catalog::LoadTable(catalog, *entry));
  const Place place{.location = loaded.file.metadata.location(), .store = loaded.store};
  LH_TRY(CheckWritable(place));
  const std::vector<std::string> lacking = PropertiesNotInTable(table, loaded.file.metadata);
  if (lacking.empty()) return passed("read its metadata, and can write and delete in " + place.location);
  return Check{"catalog", name, Health::kWarning,
               fmt::format("it does not have {}, since `properties` go only to a new table", fmt::join(lacking, ", ")),
               "Change the table's properties with an engine, or take them out of the setting."};
}

// Where the subject stands for many tables, the check only shows that their entries can be looked up.
Check ForEveryTable(Check check) {
  if (check.health == Health::kOk && check.subject.contains(capture::kAnyTable))
    check.detail = "can look up the pipeline's tables";
  check.subject = WithWildcards(std::move(check.subject));
  return check;
}

// Returns a recent file under `folder`, with its full path, or nullopt if it finds none. Old files are often archived,
// and then the result is archived only if all that it sees are. It descends only into the last folder at each level,
// since listing them all could take long, and folders named by date end with the newest.
Result<std::optional<ObjectInfo>> FindRecentFile(ObjectStore& store, std::string folder) {
  constexpr int kMostLevels = 8;
  const auto rank = [](const ObjectInfo& file) { return std::pair(!file.is_archived, file.modified); };
  std::optional<ObjectInfo> best;
  for (int level = 0; level <= kMostLevels; ++level) {
    const auto children = LH_TRY(store.List(folder, Depth::kChildren));
    for (const ObjectInfo& child : children) {
      // A probe would be the newest file, and the check of another place may be about to delete it.
      if (child.is_folder || child.size_bytes == 0 || child.path == kProbeName) continue;
      if (best && rank(child) < rank(*best)) continue;
      best = child;
      best->path = JoinPath(folder, child.path);
    }
    const auto last = std::ranges::find_last_if(children, &ObjectInfo::is_folder);
    if (last.empty()) break;
    folder = JoinPath(folder, last.front().path);
  }
  return best;
}

Check CheckPlace(const Place& place) {
  const auto check = [&](const Result<std::string>& result, bool is_optional = false) {
    Check made = CheckOf("location", place.setting, result);
    if (is_optional) made.health = Health::kWarning;
    return made;
  };
  const auto found = FindRecentFile(*place.store, place.location);
  if (!found) return check(found.error());
  const std::optional<ObjectInfo>& file = *found;
  const bool is_readable = file && !file->is_archived;
  if (is_readable) {
    std::array<char, 1> byte{};
    if (const Status read = place.store->GetRange(file->path, 0, byte); !read) return check(read.error());
  }
  if (place.access == Access::kRead) {
    if (is_readable) return check("can read " + place.location);
    return check((file ? "found only archived files under " : "found no file under ") + place.location, true);
  }
  const Status writable = CheckWritable(place);
  if (writable) return check("can read, write and delete in " + place.location);
  return check(writable.error(), place.access == Access::kPerhapsWrite && writable.Is(ErrorKind::kDenied));
}

// A rule that matches no table may be misspelt, or only wait for its tables.
Check CheckMaintenanceRule(const Env& env, const catalog::Selection& rule) {
  const Result<catalog::Selected> selected = catalog::Select(env, rule);
  if (selected.Is(ErrorKind::kUsage)) {
    return {"rule", rule.pattern.text(), Health::kWarning, selected.error().message,
            "If it is misspelt, `maintain` expires its tables by another rule, or by the defaults."};
  }
  if (!selected) return CheckOf("rule", rule.pattern.text(), selected.error());
  const std::size_t tables = selected->tables.size();
  return CheckOf("rule", rule.pattern.text(), fmt::format("matches {} table{}", tables, tables == 1 ? "" : "s"));
}

}  // namespace

Check CheckOf(std::string kind, std::string subject, const Result<std::string>& result) {
  if (result) return {std::move(kind), std::move(subject), Health::kOk, *result};
  return {std::move(kind), std::move(subject), Health::kFailed, result.error().message, result.error().hint};
}

std::vector<Check> CheckSource(const std::string& pipeline, capture::Stream& stream, ObjectStore& store,
                               const std::string& location) {
  const Result<capture::Checkpoint> checkpoint = capture::ReadCheckpoint(store, location);
  if (!checkpoint) return {CheckOf("source", pipeline + ": checkpoint", checkpoint.error())};
  std::vector<Check> checks;
  for (const capture::Diagnosis& diagnosis : stream.Diagnose(*checkpoint)) {
    checks.push_back(CheckOf("source", fmt::format("{}: {}", pipeline, diagnosis.subject), diagnosis.outcome));
    if (diagnosis.is_warning && !diagnosis.outcome) checks.back().health = Health::kWarning;
  }
  return checks;
}

Result<std::vector<Check>> RunChecks(const Env& env, const Setup& setup) {
  std::vector<std::function<Check()>> tries;
  for (const IdentityUse& use : IdentitiesOf(env, setup)) {
    tries.emplace_back([&env, use] { return CheckOf("identity", use.user, CheckIdentity(env, use)); });
  }
  for (const CatalogUse& use : setup.catalogs) {
    catalog::Catalog& catalog = *use.catalog;
    if (use.holds_iceberg)
      tries.emplace_back([&] { return CheckOf("catalog", catalog.name(), CheckIcebergTables(catalog)); });
    if (use.holds_iceberg && catalog.optimizers() != nullptr)
      tries.emplace_back([&] { return CheckOptimizers(catalog); });
    for (const catalog::TableName& name : use.hudi_tables) {
      tries.emplace_back(
          [&] { return ForEveryTable(CheckOf("catalog", catalog.Describe(name), CheckHudiEntry(catalog, name))); });
    }
    for (const PipelineTable& table : use.iceberg_tables) {
      tries.emplace_back([&] {
        const Result<Check> check = CheckPipelineTable(catalog, table);
        return ForEveryTable(check ? *check : CheckOf("catalog", catalog.Describe(table.name), check.error()));
      });
    }
  }
  std::vector<Check> checks(tries.size() + setup.places.size());
  env.events.BeginStep("Checking", std::ssize(checks), Unit::kItems);
  const auto run = [&](std::size_t i) {
    checks[i] = i < tries.size() ? tries[i]() : CheckPlace(setup.places[i - tries.size()]);
    env.events.Advance(1);
    return Status();
  };
  LH_TRY(ParallelFor(env, tries.size(), env.limits.requests, run));
  // Locations are checked one at a time, since two settings may name one folder, and so one probe file.
  LH_TRY(ParallelFor(env, setup.places.size(), 1, [&](std::size_t i) { return run(tries.size() + i); }));
  for (const catalog::Selection& rule : setup.rules) checks.push_back(CheckMaintenanceRule(env, rule));
  LH_TRY(env.cancellation.Check());
  return checks;
}

}  // namespace lakehand::doctor
