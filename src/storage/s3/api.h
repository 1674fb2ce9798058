#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/object_store.h"
#include "storage/s3/client.h"

// Each of these functions is one S3 operation, in our own types, and is retried by Client::Run. api.cc is the only file
// that sees the SDK's S3 client.

namespace lakehand::s3 {

std::shared_ptr<SdkClient> MakeSdkClient(const ClientConfig& config);

// Sends HeadBucket once, for the Client itself, which reads the bucket's region from the reply.
std::optional<ErrorReply> HeadBucket(SdkClient& sdk, const std::string& bucket);

// A Page holds one reply to ListObjects.
struct Page {
  std::vector<ObjectInfo> entries;  // Each entry's path is a whole key.
  std::string next;                 // `next` is the token for the next page, and is empty on the last page.
};

// A Part identifies one part of a multipart upload.
struct Part {
  std::string upload_id;
  int number = 0;  // Parts are numbered from 1.
};

// A CopySource is an object that S3 copies for us.
struct CopySource {
  Object object;
  bool requester_pays = false;  // The setting is the source's own, which may differ from the target's.
};

Result<ObjectInfo> HeadObject(Client& client, const Object& object);
Result<VersionedBytes> GetObject(Client& client, const Object& object);
Status GetObjectRange(Client& client, const Object& object, std::int64_t offset, std::span<char> out);
// Returns one page of the keys under `prefix`. `token` is empty for the first page, and then the previous page's
// `next`. If `after` is set, the listing starts behind that path, which is relative to the prefix.
Result<Page> ListObjects(Client& client, const Object& prefix, Depth depth, const std::string& token,
                         const std::string& after);
Status DeleteObject(Client& client, const Object& object);
// Deletes from 1 to kMostDeletedAtOnce objects of one bucket, and sends again the keys that S3 throttles. Adds to
// `gone` the path of each object that S3 says it has deleted. That S3 refuses some keys is no failure of the call.
Status DeleteObjects(Client& client, std::vector<Object> objects, std::set<std::string>& gone);

Status PutObject(Client& client, const Object& object, std::string_view bytes);
// Writes the object conditionally, as ObjectStore::PutIf describes, and returns its new ETag.
Result<std::string> PutObjectIf(Client& client, const Object& object, std::string_view bytes,
                                const std::optional<std::string>& etag);
// Copies the object without its tags and annotations, as a copy in parts does.
Status CopyObject(Client& client, const CopySource& from, const Object& to);

// Starts a multipart upload, and returns its id.
Result<std::string> CreateUpload(Client& client, const Object& object);
// Uploads `bytes` as one part, and returns the part's ETag.
Result<std::string> UploadPart(Client& client, const Object& object, const Part& part, std::string_view bytes);
// Has S3 copy a range of `from` as one part, and returns the part's ETag.
Result<std::string> CopyPart(Client& client, const Object& to, const Part& part, const CopySource& from,
                             std::int64_t offset, std::int64_t size_bytes);
Status CompleteUpload(Client& client, const Object& object, const std::string& upload_id,
                      const std::vector<std::string>& etags);
Status AbortUpload(Client& client, const Object& object, const std::string& upload_id);

}  // namespace lakehand::s3
