#include "storage/s3/listing.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "base/parallel.h"
#include "storage/s3/api.h"

namespace lakehand::s3 {
namespace {

constexpr std::size_t kMaxPages = 100'000;
constexpr int kMostListingsAtOnce = 16;
constexpr std::int64_t kPageMemoryBytes = 4 << 20;  // This covers a page's text, its XML tree and its entries.
constexpr std::size_t kFilesWorthAListing = 100;

// A Pager fetches the pages of one listing.
class Pager {
 public:
  Pager(Client& client, Object prefix, Depth depth, std::string after = "")
      : client_(client), prefix_(std::move(prefix)), depth_(depth), after_(std::move(after)) {}

  [[nodiscard]] bool has_ended() const { return !tokens_.empty() && next_.empty(); }

  // Returns the next page's entries, with paths relative to the prefix. The folder in `a//b` has an empty name.
  Result<std::vector<ObjectInfo>> Next() {
    if (!tokens_.insert(next_).second || tokens_.size() > kMaxPages) {
      return Fail(ErrorKind::kFailed, "cannot list {}: the server's pages do not end", prefix_.path);
    }
    if (!next_.empty()) LH_TRY(client_.shared().env.cancellation.Check());
    Page page = LH_TRY(ListObjects(client_, prefix_, depth_, next_, after_));
    next_ = std::move(page.next);
    // A file whose key ends in a slash is a console's or Hadoop's mark for a folder.
    std::erase_if(page.entries, [&](const ObjectInfo& entry) {
      return !entry.path.starts_with(prefix_.key) || entry.path == prefix_.key ||
             entry.path.ends_with('/') != entry.is_folder;
    });
    for (ObjectInfo& entry : page.entries) {
      entry.path.erase(0, prefix_.key.size());
      if (entry.is_folder) entry.path.pop_back();
    }
    return std::move(page.entries);
  }

 private:
  Client& client_;
  Object prefix_;
  Depth depth_;
  std::string after_;
  std::string next_;
  std::set<std::string> tokens_;
};

bool FillsFewFolders(const std::vector<ObjectInfo>& files) {
  std::set<std::string_view> children;
  for (const ObjectInfo& file : files) children.insert(std::string_view(file.path).substr(0, file.path.find('/')));
  return children.size() * kFilesWorthAListing <= files.size();
}

// A TreeListing divides its work only by whole folders, so it relies on no order of keys, in which servers differ. A
// branch is a folder's path below the root, with its last slash.
class TreeListing {
 public:
  TreeListing(Client& client, const Object& root, const ListingSink& sink)
      : client_(client), root_(root), sink_(sink) {}

  Status Run() {
    const Env& env = client_.shared().env;
    const int workers = std::min(env.limits.requests, kMostListingsAtOnce);
    for (std::vector<std::string> branches(1); !branches.empty(); branches = std::exchange(deeper_, {})) {
      LH_TRY(ParallelFor(env, branches.size(), workers, [&](std::size_t i) { return ListBranch(branches[i]); }));
    }
    return {};
  }

 private:
  Status ListBranch(const std::string& branch) {
    const Object prefix{root_.path, root_.bucket, root_.key + branch};
    Pager files(client_, prefix, Depth::kAllFiles);
    std::vector<ObjectInfo> first_page = LH_TRY(Fetch(files));
    if (!files.has_ended() && FillsFewFolders(first_page)) {
      Pager children(client_, prefix, Depth::kChildren);
      std::vector<ObjectInfo> entries = LH_TRY(Fetch(children));
      // The first folders say little about thousands of others, which may be tiny.
      if (children.has_ended()) return Deliver(branch, std::move(entries));
    }
    LH_TRY(Deliver(branch, std::move(first_page)));
    while (!files.has_ended()) LH_TRY(Deliver(branch, LH_TRY(Fetch(files))));
    return {};
  }

  Result<std::vector<ObjectInfo>> Fetch(Pager& pager) {
    const Budget::Share share = client_.shared().sending.Take(kPageMemoryBytes);
    return pager.Next();
  }

  // Passes the files to the sink, and notes the folders for the next level.
  Status Deliver(const std::string& branch, std::vector<ObjectInfo> entries) {
    const std::scoped_lock lock(mutex_);
    for (ObjectInfo& entry : entries) {
      entry.path.insert(0, branch);
      if (entry.is_folder) deeper_.push_back(entry.path + '/');
    }
    std::erase_if(entries, [](const ObjectInfo& entry) { return entry.is_folder; });
    if (delivered_) delivered_ = sink_(entries);
    return delivered_;
  }

  Client& client_;
  const Object& root_;
  const ListingSink& sink_;
  std::mutex mutex_;  // The mutex guards the sink, and the members below.
  std::vector<std::string> deeper_;
  Status delivered_;
};

}  // namespace

Result<std::vector<ObjectInfo>> ListFolder(Client& client, const Object& folder, Depth depth,
                                           const std::string& after) {
  std::vector<ObjectInfo> entries;
  for (Pager pager(client, folder, depth, after); !pager.has_ended();) {
    std::vector<ObjectInfo> page = LH_TRY(pager.Next());
    for (ObjectInfo& entry : page) {
      if (entry.path > after) entries.push_back(std::move(entry));
    }
  }
  std::ranges::sort(entries, {}, &ObjectInfo::path);
  return entries;
}

Status ListTree(Client& client, const Object& folder, const ListingSink& sink) {
  return TreeListing(client, folder, sink).Run();
}

}  // namespace lakehand::s3
