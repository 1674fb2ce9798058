#include "storage/s3/store.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "storage/s3/api.h"
#include "storage/s3/listing.h"
#include "storage/s3/probe.h"
#include "storage/s3/upload.h"

namespace lakehand::s3 {
namespace {

constexpr std::int64_t kMaxParts = 10'000;

// Parses a path that must have a key, since S3 takes a request without a key to be about the bucket.
Result<Object> ParseFile(const std::string& path, ErrorKind if_bucket = ErrorKind::kUsage) {
  Object object = LH_TRY(ParseObject(path));
  if (object.key.empty()) return Fail(if_bucket, "{} is a bucket, not a file", path);
  return object;
}

Result<Object> ParseFolder(const std::string& path) {
  Object prefix = LH_TRY(ParseObject(path));
  if (!prefix.key.empty() && !prefix.key.ends_with('/')) prefix.key += '/';
  return prefix;
}

// XML cannot carry control characters or arbitrary bytes, and a server that trims a key would delete another object.
bool IsSafeInXml(std::string_view key) {
  return Trim(key) == key && std::ranges::all_of(key, [](unsigned char c) { return c >= ' ' && c <= '~'; });
}

std::int64_t PartBytes(std::int64_t size_bytes, std::int64_t wanted) {
  return std::max(wanted, (size_bytes + kMaxParts - 1) / kMaxParts);
}

class Store final : public ObjectStore {
 public:
  Store(std::shared_ptr<SharedState> shared, Settings settings, net::AwsCredentialProvider provider)
      : client_(std::move(shared), std::move(settings), std::move(provider)) {}

  Result<VersionedBytes> GetVersioned(const std::string& path) override {
    return GetObject(client_, LH_TRY(ParseFile(path, ErrorKind::kNotFound)));
  }

  Status GetRange(const std::string& path, std::int64_t offset, std::span<char> out) override {
    if (out.empty()) return {};
    if (offset < 0) return Fail(ErrorKind::kCorrupt, "{} has no byte {}", path, offset);
    return GetObjectRange(client_, LH_TRY(ParseFile(path, ErrorKind::kNotFound)), offset, out);
  }

  Result<ObjectInfo> Stat(const std::string& path) override {
    return HeadObject(client_, LH_TRY(ParseFile(path, ErrorKind::kNotFound)));
  }

  Result<std::vector<ObjectInfo>> List(const std::string& folder, Depth depth) override {
    return ListFolder(client_, LH_TRY(ParseFolder(folder)), depth);
  }

  Result<std::vector<ObjectInfo>> ListAfter(const std::string& folder, const std::string& after) override {
    return ListFolder(client_, LH_TRY(ParseFolder(folder)), Depth::kAllFiles, after);
  }

  Status ListEach(const std::string& folder, const ListingSink& sink) override {
    return ListTree(client_, LH_TRY(ParseFolder(folder)), sink);
  }

  Result<std::unique_ptr<ObjectWriter>> Create(const std::string& path) override {
    return MakeWriter(client_, LH_TRY(ParseFile(path)));
  }

  Status Put(const std::string& path, std::string_view bytes) override {
    if (std::ssize(bytes) > client_.settings().part_bytes) return ObjectStore::Put(path, bytes);
    return PutObject(client_, LH_TRY(ParseFile(path)), bytes);
  }

  Result<std::int64_t> Copy(ObjectStore& source, const std::string& from, const std::string& to) override {
    const Object target = LH_TRY(ParseFile(to));
    const ObjectInfo info = LH_TRY(source.Stat(from));
    auto* peer = dynamic_cast<Store*>(LH_TRY(source.StoreFor(from)));
    if (peer == nullptr || peer->client_.endpoint() != client_.endpoint()) {
      LH_TRY(Relay(source, info, target));
    } else {
      LH_TRY(CopyOrRelay(source, peer->client_.settings(), info, target));
    }
    return info.size_bytes;
  }

  Result<std::string> PutIf(const std::string& path, std::string_view bytes,
                            const std::optional<std::string>& version) override {
    const Object object = LH_TRY(ParseFile(path));
    if (version && version->empty()) return Fail(ErrorKind::kUnsupported, "{}: the server gave it no ETag", path);
    LH_TRY(CheckConditionalWrites(client_, object));
    return PutObjectIf(client_, object, bytes, version);
  }

  Status Delete(const std::string& path) override {
    const Status deleted = DeleteObject(client_, LH_TRY(ParseFile(path)));
    return deleted.Is(ErrorKind::kNotFound) ? Status() : deleted;
  }

  // What a batch leaves is deleted singly. That serves odd keys and servers without batches, and gives each refusal its
  // own error.
  std::vector<Status> DeleteMany(std::span<const std::string> paths) override {
    std::set<std::string> gone;
    Status overall = DeleteInBatches(paths, gone);
    std::vector<std::size_t> left;
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if (!gone.contains(paths[i])) left.push_back(i);
    }
    std::vector<std::optional<Status>> tried(left.size());
    if (overall) {
      const Env& env = client_.shared().env;
      // The caller may have many batches under way, so each takes only a share of the requests.
      overall = ParallelFor(env, left.size(), env.limits.requests / 8,
                            [&](std::size_t i) -> Status { return tried[i].emplace(Delete(paths[left[i]])); });
    }
    std::vector<Status> outcomes(paths.size());
    for (std::size_t i = 0; i < left.size(); ++i) outcomes[left[i]] = tried[i].value_or(overall);
    return outcomes;
  }

 private:
  // Adds the paths that it deletes to `gone`. Fails only where single requests would do no better.
  Status DeleteInBatches(std::span<const std::string> paths, std::set<std::string>& gone) {
    std::map<std::string, std::vector<Object>> by_bucket;
    for (const std::string& path : paths) {
      const Result<Object> object = ParseFile(path);
      if (object && IsSafeInXml(object->key)) by_bucket[object->bucket].push_back(*object);
    }
    for (auto& [bucket, objects] : by_bucket) {
      if (objects.size() == 1) continue;
      Status sent = DeleteObjects(client_, std::move(objects), gone);
      if (sent.Is(ErrorKind::kTransient) || sent.Is(ErrorKind::kInterrupted)) return sent;
    }
    return {};
  }

  // S3 copies as one identity. If ours may not read the source, the bytes go through this process.
  Status CopyOrRelay(ObjectStore& source, const Settings& source_settings, const ObjectInfo& from, const Object& to) {
    const Object original = LH_TRY(ParseFile(from.path));
    std::unique_lock lock(mutex_);
    const bool is_closed = copy_denied_buckets_.contains(original.bucket);
    lock.unlock();
    if (is_closed) return Relay(source, from, to);
    Status copied = CopyWithinS3({original, source_settings.requester_pays}, from.size_bytes, to);
    if (!copied.Is(ErrorKind::kDenied)) return std::move(copied).In(from.path);
    LH_TRY(Relay(source, from, to));
    lock.lock();
    if (copy_denied_buckets_.insert(original.bucket).second) {
      client_.shared().env.events.Warn(fmt::format(
          "S3 refuses to copy from {} to {} itself, so files pass through this machine, which is slower. The target's "
          "role needs s3:GetObject on the source and kms:Decrypt on its key, and a VPC endpoint copies only within a "
          "region: {}",
          original.bucket, to.bucket, copied.error().message));
    }
    return {};
  }

  Status CopyWithinS3(const CopySource& from, std::int64_t size_bytes, const Object& to) {
    const std::int64_t step = PartBytes(size_bytes, client_.settings().copy_part_bytes);
    if (size_bytes <= 2 * client_.settings().copy_part_bytes) return CopyObject(client_, from, to);
    Upload upload(client_, to);
    for (std::int64_t offset = 0; offset < size_bytes; offset += step) {
      LH_TRY(upload.Add([&, offset](const Part& part) {
        return CopyPart(client_, to, part, from, offset, std::min(step, size_bytes - offset));
      }));
    }
    return upload.Finish();
  }

  Status Relay(ObjectStore& source, const ObjectInfo& from, const Object& to) {
    const std::int64_t step = PartBytes(from.size_bytes, client_.settings().part_bytes);
    const auto read = [&](std::int64_t offset) -> Result<std::string> {
      std::string bytes(std::min(step, from.size_bytes - offset), '\0');
      LH_TRY(source.GetRange(from.path, offset, bytes));
      return bytes;
    };
    Budget& budget = client_.shared().sending;
    if (from.size_bytes <= step) {
      const Budget::Share share = budget.Take(from.size_bytes);
      return PutObject(client_, to, LH_TRY(read(0)));
    }
    Upload upload(client_, to);
    for (std::int64_t offset = 0; offset < from.size_bytes; offset += step) {
      LH_TRY(upload.Add([&, offset, share = budget.Take(step)](const Part& part) -> Result<std::string> {
        return UploadPart(client_, to, part, LH_TRY(read(offset)));
      }));
    }
    return upload.Finish();
  }

  Client client_;
  std::mutex mutex_;
  std::set<std::string> copy_denied_buckets_;  // S3 refused to copy from these buckets for us.
};

}  // namespace

std::shared_ptr<SharedState> MakeSharedState(const Env& env) { return std::make_shared<SharedState>(env); }

std::shared_ptr<ObjectStore> MakeStore(std::shared_ptr<SharedState> shared, Settings settings,
                                       net::AwsCredentialProvider provider) {
  // The memory for sending should hold several parts.
  const std::int64_t affordable_bytes = std::max<std::int64_t>(shared->env.limits.memory_bytes / 16, 8 << 20);
  settings.part_bytes = std::min(settings.part_bytes, affordable_bytes);
  return std::make_shared<Store>(std::move(shared), std::move(settings), std::move(provider));
}

}  // namespace lakehand::s3
