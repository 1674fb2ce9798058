#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "app/catalogs/catalogs.h"
#include "catalog/selection.h"
#include "cli/command.h"

// TABLE, LOCATION and PATTERN, as every command reads them.

namespace lakehand::cli {

Parameter PatternArgument();
// --exclude and --allow-empty, for every command that takes a PATTERN.
Parameter ExcludeOption();
Parameter AllowEmptyOption();

Result<Selection> ResolveSelection(Catalogs& catalogs, std::string_view pattern, const Arguments& arguments);
Result<Destination> ResolveDestination(Catalogs& catalogs, std::string_view text);
// The pattern SOURCE. A wildcard does not reach into the namespace that the command fills, so that it can run again.
Result<Selection> ResolveSources(Catalogs& catalogs, const Arguments& arguments, const Destination& into);

// TABLE|LOCATION
struct Place {
  std::optional<TableRef> table;
  std::string location;  // a whole path, if there is no table

  [[nodiscard]] std::string Describe() const { return table ? table->Describe() : location; }
};

Result<Place> ResolvePlace(Catalogs& catalogs, std::string_view text);
// The Iceberg table there; for a LOCATION its entry is blank. Errors name the place.
Result<LoadedTable> LoadPlace(Session& session, const Place& place);

// Whether a command with the arguments SOURCE [TARGET] [--into] was given its `PATTERN --into` form. Fails if it was
// given both forms or neither, or options of a pattern without one.
Result<bool> IsManyTables(const Arguments& arguments);

// The tables of `SOURCE --into`. Views and the like are left out, each with a warning.
Result<std::vector<TablePair>> ExpandInto(Catalogs& catalogs, const Arguments& arguments);

}  // namespace lakehand::cli
