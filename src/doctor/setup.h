#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/tables.h"
#include "catalog/selection.h"
#include "storage/s3/store.h"

// These types describe everything that a configuration uses. `doctor` checks it, and derives an IAM policy from it.
namespace lakehand::doctor {

enum class Access : std::uint8_t {
  kRead,
  kWrite,         // A pipeline writes a Hudi table there.
  kWriteIceberg,  // A pipeline writes an Iceberg table there.
  kCapture,       // A pipeline writes captured files there.
  kPerhapsWrite,  // The configuration does not say whether commands write there.
};

// A Place is a storage location that the configuration names.
struct Place {
  std::string setting;  // `setting` names the location's setting, such as "pipelines.orders.bronze".
  std::string location;
  Access access = Access::kRead;
  std::shared_ptr<ObjectStore> store;
  std::optional<s3::Settings> s3;
};

struct GlueAccount {
  net::AwsSettings aws;
  std::string catalog_id;
};

// A PipelineTable is an Iceberg table that a pipeline writes.
struct PipelineTable {
  catalog::TableName name;
  bool has_location = false;                      // The configuration gives its location.
  std::map<std::string, std::string> properties;  // The configuration gives these to a new table.
};

// A CatalogUse is a configured catalog, with what it is used for.
struct CatalogUse {
  std::shared_ptr<catalog::Catalog> catalog;
  std::optional<GlueAccount> glue;
  std::vector<catalog::TableName> hudi_tables;
  std::vector<PipelineTable> iceberg_tables;
  // `holds_iceberg` is false for a catalog that pipelines name, that has no warehouse, and that no rule maintains.
  bool holds_iceberg = true;
  // `signs` is true if the catalog signs its requests to a REST server with AWS credentials.
  bool signs = false;
  std::string files_role_arn;  // This role is assumed to reach the files of the catalog's tables.
};

// Returns `text` with * in place of capture::kAnyTable.
std::string WithWildcards(std::string text);

struct Setup {
  std::string config_file;
  std::vector<CatalogUse> catalogs;
  std::vector<Place> places;
  std::vector<catalog::Selection> rules;  // Each is the pattern of a rule for `maintain`.
  std::string sns_topic;
  std::string cloudwatch_namespace;
};

}  // namespace lakehand::doctor
