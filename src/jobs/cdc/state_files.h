#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/instant_time.h"
#include "base/json.h"
#include "storage/object_store.h"
#include "storage/path.h"

// A table's state is JSON, and names the files that hold the ledger and the remembered deletes.

namespace lakehand::cdc {

// A StateFolder says where a table keeps those files.
struct StateFolder {
  std::string path;
  std::string ending;  // The ending follows each file's name in its path.

  [[nodiscard]] std::string PathOf(std::string_view name) const { return JoinPath(path, BaseName(name)) + ending; }
};

// A StateWriter says how to write the files of the state that goes with one commit.
struct StateWriter {
  ObjectStore& store;
  StateFolder folder;
  InstantTime instant;
  std::string prefix;  // Each new name begins with the prefix, which no other writer has.
};

// A NextState is the state to commit, with the names of all the files that it needs.
struct NextState {
  Json content;
  std::vector<std::string> files;
  int version = 1;  // A reader must know this version of the state's format in order to understand `content`.
};

}  // namespace lakehand::cdc
