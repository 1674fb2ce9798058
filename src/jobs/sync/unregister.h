#pragma once

#include <optional>
#include <string>

#include "catalog/catalog.h"
#include "jobs/job.h"

namespace lakehand::sync {

struct Unregistration {
  std::string table;
  // The metadata location is the one that the entry pointed at. It is empty if there was no entry.
  std::string metadata_location;
  std::optional<std::string> mirror_of;

  // Returns the command that brings the entry back.
  [[nodiscard]] std::string UndoCommand() const;
};

// Removes the entry of an Iceberg table, with any mirror mark, and deletes no file. The table's files need not be
// readable. It does nothing if the name is free. It refuses other kinds of entry, which `register` could not bring
// back, and a service that deletes files with an entry. One that only may do so is refused unless `assume_files_stay`.
// Errors name the table.
Result<Unregistration> Unregister(const jobs::JobEnv& job, const catalog::TableRef& table, bool assume_files_stay);

}  // namespace lakehand::sync
