#include "doctor/policy.h"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "storage/path.h"

namespace lakehand::doctor {
namespace {

using Actions = std::vector<std::string>;

constexpr std::size_t kMostPolicyCharacters = 6144;  // White space does not count.

// Escapes `*`, `?` and `$`, which in a policy are wildcards and start variables. Only capture::kAnyTable becomes a
// wildcard.
std::string Literal(std::string_view text) {
  std::string literal;
  for (const char c : text) literal += c == '*' || c == '?' || c == '$' ? fmt::format("${{{}}}", c) : std::string(1, c);
  return WithWildcards(std::move(literal));
}

std::string_view PartitionOf(std::string_view region) {
  if (region.starts_with("cn-")) return "aws-cn";
  return region.starts_with("us-gov-") ? "aws-us-gov" : "aws";
}

std::string BucketAndKey(std::string_view location) {
  return CanonicalPath(location).substr(std::string_view("s3://").size());
}

const char* WriteSidOf(Access access) {
  if (access == Access::kCapture) return "WriteCapturedFiles";
  if (access == Access::kWrite) return "WriteHudiFiles";
  return access == Access::kWriteIceberg ? "WritePipelineFiles" : "WriteIcebergFiles";
}

class PolicyMaker {
 public:
  PolicyMaker(const Env& env, const Setup& setup)
      : env_(env),
        maintains_(!setup.rules.empty()),
        has_iceberg_pipelines_(
            std::ranges::any_of(setup.catalogs, [](const CatalogUse& use) { return !use.iceberg_tables.empty(); })) {}

  void AddPlace(const Place& place) {
    if (!place.s3 || place.s3->anonymous) return;
    const net::AwsSettings& aws = place.s3->aws;
    const std::string path = BucketAndKey(place.location);
    const std::string arn = fmt::format("arn:{}:s3:::", PartitionOf(RegionOf(aws)));
    // The listing has no condition on the prefix, or S3 would deny a request for a missing file.
    Allow(aws, "ListBuckets", {"s3:ListBucket"}, arn + path.substr(0, path.find('/')));
    const std::string files = arn + Literal(path) + "/*";
    Allow(aws, "ReadFiles", {"s3:GetObject"}, files);
    if (place.access != Access::kRead) {
      Allow(aws, WriteSidOf(place.access), {"s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"}, files);
    }
    has_optional_writes_ |= place.access == Access::kPerhapsWrite;
    if (!place.s3->kms_key_id.empty()) AddKey(aws, place.s3->kms_key_id);
    uses_s3_ = true;
  }

  // The configuration file is read before any `storage:` setting is known, and so with our own identity.
  void AddConfigFile(const std::string& file) {
    if (SchemeOf(file) != "s3") return;
    uses_s3_ = true;
    Allow({}, "ReadConfiguration", {"s3:GetObject"},
          fmt::format("arn:{}:s3:::{}", PartitionOf(RegionOf({})), Literal(BucketAndKey(file))));
  }

  void AddCatalog(const CatalogUse& use) {
    if (!use.files_role_arn.empty()) Allow({}, "AssumeRoles", {"sts:AssumeRole"}, use.files_role_arn);
    if (use.signs) signing_catalogs_.push_back(use.catalog->name());
    for (const PipelineTable& table : use.iceberg_tables) {
      if (!table.has_location) unplaced_tables_.push_back(WithWildcards(use.catalog->Describe(table.name)));
    }
    if (!use.glue) return;
    const net::AwsSettings& aws = use.glue->aws;
    const std::string region = RegionOf(aws);
    const std::string arn = fmt::format("arn:{}:glue:{}:{}:", PartitionOf(region), region.empty() ? "*" : region,
                                        use.glue->catalog_id.empty() ? "*" : use.glue->catalog_id);
    const auto allow = [&](const std::string& sid, const Actions& actions, std::string_view ns,
                           std::string_view table) {
      for (const std::string& resource :
           {std::string("catalog"), fmt::format("database/{}", ns), fmt::format("table/{}/{}", ns, table)}) {
        Allow(aws, sid, actions, arn + resource);
      }
    };
    // Before `maintain` or a pipeline deletes an Iceberg table's file, it looks in every catalog for other entries.
    if (use.holds_iceberg || maintains_ || has_iceberg_pipelines_) {
      allow("ReadIcebergEntries", {"glue:GetDatabase", "glue:GetDatabases", "glue:GetTable", "glue:GetTables"}, "*",
            "*");
    }
    if (use.holds_iceberg) {
      allow("WriteIcebergEntries", {"glue:CreateDatabase", "glue:CreateTable", "glue:UpdateTable", "glue:DeleteTable"},
            "*", "*");
      allow("MigratePartitions", {"glue:GetPartitions", "glue:BatchCreatePartition", "glue:BatchDeletePartition"}, "*",
            "*");
      if (use.catalog->optimizers() != nullptr) {
        // Glue authorises BatchGetTableOptimizer as GetTableOptimizer too.
        allow("KeepOptimizersOffMirrors",
              {"glue:GetCatalog", "glue:BatchGetTableOptimizer", "glue:GetTableOptimizer", "glue:CreateTableOptimizer",
               "glue:UpdateTableOptimizer"},
              "*", "*");
        switches_off_optimizers_ = true;
      }
      has_optional_writes_ = true;
    }
    for (const catalog::TableName& name : use.hudi_tables) {
      // Glue authorises BatchUpdatePartition as UpdatePartition too.
      allow("KeepHudiEntries",
            {"glue:GetDatabase", "glue:CreateDatabase", "glue:GetTable", "glue:CreateTable", "glue:UpdateTable",
             "glue:GetPartitions", "glue:BatchCreatePartition", "glue:BatchUpdatePartition", "glue:UpdatePartition",
             "glue:BatchDeletePartition"},
            Literal(name.ns.front()), Literal(name.table));
    }
    for (const PipelineTable& table : use.iceberg_tables) {
      allow("KeepPipelineEntries",
            {"glue:GetDatabase", "glue:CreateDatabase", "glue:GetTable", "glue:CreateTable", "glue:UpdateTable",
             "glue:GetCatalog", "glue:BatchGetTableOptimizer", "glue:GetTableOptimizer"},
            Literal(table.name.ns.front()), Literal(table.name.table));
    }
    uses_glue_ = true;
  }

  void AddMonitoring(const Setup& setup) {
    uses_sns_ = !setup.sns_topic.empty();
    if (uses_sns_) Allow({}, "SendAlerts", {"sns:Publish"}, setup.sns_topic);
    if (setup.cloudwatch_namespace.empty()) return;
    Allow({}, "SendMetrics", {"cloudwatch:PutMetricData"}, "*").condition = {
        {"StringEquals", {{"cloudwatch:namespace", setup.cloudwatch_namespace}}}};
  }

  Policies Finish() {
    Policies policies{.own = Document(by_role_[""])};
    for (const auto& [role, statements] : by_role_) {
      if (role.empty()) continue;
      policies.roles[role] = Document(statements);
      policies.notes.push_back(fmt::format("{} needs a policy of its own, which --json shows.", role));
    }
    if (by_role_[""].empty() && signing_catalogs_.empty()) {
      policies.notes.emplace_back("The configuration uses nothing on AWS.");
    }
    for (const std::string& name : signing_catalogs_) {
      policies.notes.push_back(fmt::format(
          "The catalog '{}' signs its REST requests. Add the actions that its service asks for; they are not listed.",
          name));
    }
    if (const std::size_t size = DumpJson(policies.own).size(); size > kMostPolicyCharacters) {
      policies.notes.push_back(fmt::format(
          "The policy has {} characters, and IAM takes {} in a managed one. Deal its statements out to several, or put "
          "a wildcard in place of the folders and entries of like pipelines.",
          size, kMostPolicyCharacters));
    }
    if (has_optional_writes_) {
      policies.notes.emplace_back(
          "The configuration does not say which Iceberg tables your commands use. Narrow the statements about them, "
          "leave out WriteIceberg* where you only read and MigratePartitions unless you use `migrate --include`, and "
          "add the folders of tables outside the warehouse.");
    }
    if (maintains_ && (uses_s3_ || uses_glue_)) {
      policies.notes.emplace_back(
          "`maintain` needs ListBuckets, ReadFiles and WriteIcebergFiles on the folders of its tables. In Glue it "
          "needs glue:UpdateTable on those tables, the Get and BatchGet actions of KeepOptimizersOffMirrors, and "
          "ReadIcebergEntries on every table, since it keeps the files that other entries name.");
    }
    if (!unplaced_tables_.empty() && (uses_s3_ || uses_glue_)) {
      policies.notes.push_back(fmt::format(
          "The configuration does not say where these tables of pipelines lie: {}. Give each its `location`, so that "
          "the policy names its folder, or keep WriteIcebergFiles for the warehouse that holds it.",
          fmt::join(unplaced_tables_, ", ")));
    }
    if (switches_off_optimizers_) {
      policies.notes.emplace_back(
          "If Glue's table optimizers are on, `sync` also needs iam:PassRole on their role to switch them off for "
          "mirrors.");
    }
    if (uses_s3_ || uses_glue_ || uses_sns_) policies.notes.push_back(NoteOnKeys());
    if (uses_glue_) {
      policies.notes.emplace_back(
          "If Lake Formation governs the catalog, create each database that is written beforehand: Lake Formation "
          "denies a request for what does not exist, and lakehand never takes a denial for absence. Also grant: "
          "DESCRIBE on what is read; CREATE_TABLE on each database that is written; ALTER, INSERT and DELETE on the "
          "tables that are written, and DROP for migrations; and DATA_LOCATION_ACCESS on their registered locations. "
          "Lake Formation hides other tables without an error. Files are reached through IAM alone.");
    }
    return policies;
  }

 private:
  struct Statement {
    Actions actions;
    std::set<std::string> resources;
    Json condition;
  };
  using Statements = std::map<std::string, Statement>;  // The key is the Sid.

  [[nodiscard]] std::string RegionOf(const net::AwsSettings& aws) const {
    return net::AwsIdentity(env_, aws).ConfiguredRegion();
  }

  [[nodiscard]] std::string NoteOnKeys() const {
    std::vector<std::string_view> keys;
    if (uses_s3_) {
      keys.emplace_back(
          "kms:Decrypt on the keys of the files that are read, and kms:GenerateDataKey too on the default "
          "key of a bucket that is written");
    }
    if (uses_glue_) keys.emplace_back("kms:Decrypt, kms:Encrypt and kms:GenerateDataKey on the Data Catalog's key");
    if (uses_sns_) keys.emplace_back("kms:Decrypt and kms:GenerateDataKey on the SNS topic's key");
    return fmt::format(
        "The policy covers only the KMS keys that the configuration names. Where other keys of yours encrypt, also "
        "allow: {}.",
        fmt::join(keys, "; "));
  }

  Statement& Allow(const net::AwsSettings& aws, const std::string& sid, const Actions& actions, std::string resource) {
    if (!aws.role_arn.empty()) Allow({}, "AssumeRoles", {"sts:AssumeRole"}, aws.role_arn);
    Statement& statement = by_role_[aws.role_arn][sid];
    statement.actions = actions;
    statement.resources.insert(std::move(resource));
    return statement;
  }

  // Allows the use of a KMS key. An alias cannot be the resource of these actions, so it goes in a condition.
  void AddKey(const net::AwsSettings& aws, const std::string& key) {
    const Actions actions{"kms:Decrypt", "kms:GenerateDataKey"};
    const std::string keys = fmt::format("arn:{}:kms:*:*:key/", PartitionOf(RegionOf(aws)));
    const std::size_t alias = key.find("alias/");
    if (alias == std::string::npos) {
      Allow(aws, "UseKeys", actions, key.starts_with("arn:") ? key : keys + key);
      return;
    }
    Json& aliases =
        Allow(aws, "UseKeysByAlias", actions, keys + "*").condition["ForAnyValue:StringEquals"]["kms:ResourceAliases"];
    if (!std::ranges::contains(aliases, Json(key.substr(alias)))) aliases.push_back(key.substr(alias));
  }

  static Json Document(const Statements& statements) {
    Json list = Json::array();
    for (const auto& [sid, statement] : statements) {
      list.push_back(
          {{"Sid", sid}, {"Effect", "Allow"}, {"Action", statement.actions}, {"Resource", statement.resources}});
      if (!statement.condition.is_null()) list.back()["Condition"] = statement.condition;
    }
    return {{"Version", "2012-10-17"}, {"Statement", std::move(list)}};
  }

  const Env& env_;
  bool maintains_;
  bool has_iceberg_pipelines_;
  std::map<std::string, Statements> by_role_;  // Our own identity's statements are under the empty role.
  std::vector<std::string> signing_catalogs_;
  std::vector<std::string> unplaced_tables_;
  bool has_optional_writes_ = false;
  bool switches_off_optimizers_ = false;
  bool uses_s3_ = false;
  bool uses_glue_ = false;
  bool uses_sns_ = false;
};

}  // namespace

Policies PoliciesFor(const Env& env, const Setup& setup) {
  PolicyMaker maker(env, setup);
  maker.AddConfigFile(setup.config_file);
  for (const Place& place : setup.places) maker.AddPlace(place);
  for (const CatalogUse& use : setup.catalogs) maker.AddCatalog(use);
  maker.AddMonitoring(setup);
  return maker.Finish();
}

}  // namespace lakehand::doctor
