#pragma once

#include <string>

#include "changes/observer.h"
#include "changes/source.h"

namespace lakehand::changes {

// A ChangeFile is what every reader is given. All that it refers to outlives the reading.
struct ChangeFile {
  ObjectStore& store;
  const ObjectInfo& info;  // with the whole path
  std::string path;        // relative to the source
  const Source& source;
  TypePtr known;  // a struct of the table's columns; null if there is no table yet
};

// Reads a part of a file as records, and adds the caveats that the form of the records gives.
using RecordFormat = std::function<Status(const ChangeFile& file, Part part, Caveats& caveats, const RecordSink& sink)>;

}  // namespace lakehand::changes
