#pragma once

#include <string>
#include <vector>

#include "storage/object_store.h"
#include "storage/s3/client.h"

// In both functions, the folder's key is empty or ends with a slash.

namespace lakehand::s3 {

// Does the work of ObjectStore::List and ListAfter.
Result<std::vector<ObjectInfo>> ListFolder(Client& client, const Object& folder, Depth depth,
                                           const std::string& after = "");
// Does the work of ObjectStore::ListEach. The pages of one listing must be fetched in turn, so subfolders get listings
// of their own, side by side, where they are large enough to be worth a request each.
Status ListTree(Client& client, const Object& folder, const ListingSink& sink);

}  // namespace lakehand::s3
