#include "iceberg/rows/key_run.h"

#include <algorithm>
#include <cstring>

namespace lakehand::iceberg {
namespace {

constexpr std::int64_t kRunBlockBytes = 256 << 10;

// In a run, each entry is this header and then its key.
struct [[gnu::packed]] EntryHeader {
  std::uint32_t hash;
  std::uint32_t file;
  std::int64_t sequence_number;
  std::uint32_t key_bytes;
};

}  // namespace

std::int64_t KeyRun::BytesOf(const DeletedKey& entry) {
  return static_cast<std::int64_t>(sizeof(EntryHeader) + entry.key.size());
}

KeyRun::KeyRun(std::shared_ptr<Scratch> scratch, std::int64_t size_bytes, std::int64_t buckets)
    : scratch_(std::move(scratch)), bucket_starts_(std::max<std::int64_t>(buckets, 1), size_bytes) {
  if (!scratch_) bytes_.reserve(size_bytes);
}

Status KeyRun::Append(const DeletedKey& entry) {
  for (const std::size_t bucket = BucketOf(entry.hash); started_buckets_ <= bucket; ++started_buckets_) {
    bucket_starts_[started_buckets_] = size_bytes_;
  }
  const EntryHeader header{entry.hash, entry.file, entry.sequence_number, static_cast<std::uint32_t>(entry.key.size())};
  bytes_.append(reinterpret_cast<const char*>(&header), sizeof header).append(entry.key);
  size_bytes_ += BytesOf(entry);
  ++entries_;
  first_file_ = std::min(first_file_, entry.file);
  last_file_ = std::max(last_file_, entry.file);
  while (scratch_ && std::ssize(bytes_) >= kRunBlockBytes) LH_TRY(SaveBlock(kRunBlockBytes));
  return {};
}

Status KeyRun::Finish() {
  if (!scratch_) return {};
  if (!bytes_.empty()) LH_TRY(SaveBlock(bytes_.size()));
  bytes_.shrink_to_fit();
  return {};
}

Status KeyRun::SaveBlock(std::size_t size) {
  blocks_.push_back(LH_TRY(scratch_->Save(bytes_.substr(0, size))));
  bytes_.erase(0, size);
  return {};
}

Status KeyRun::ReadSpilled(std::int64_t offset, std::span<char> out) const {
  while (!out.empty()) {
    const std::int64_t within = offset % kRunBlockBytes;
    const std::int64_t count = std::min(std::ssize(out), kRunBlockBytes - within);
    LH_TRY(scratch_->Read(blocks_[offset / kRunBlockBytes], within, out.first(count)));
    offset += count;
    out = out.subspan(count);
  }
  return {};
}

const char* KeyRun::Cursor::Bytes(std::int64_t count) {
  if (!run_.is_spilled()) return run_.bytes_.data() + offset_;
  if (offset_ < window_offset_ || offset_ + count > window_offset_ + std::ssize(window_)) {
    window_offset_ = offset_;
    window_.resize(std::min(std::max(count, read_bytes_), run_.size_bytes_ - offset_));
    if (status_) status_ = run_.ReadSpilled(offset_, window_);
  }
  return status_ ? window_.data() + (offset_ - window_offset_) : nullptr;
}

bool KeyRun::Cursor::Next(DeletedKey& entry) {
  const char* bytes = offset_ < run_.size_bytes_ ? Bytes(sizeof(EntryHeader)) : nullptr;
  if (bytes == nullptr) return false;
  EntryHeader header{};
  std::memcpy(&header, bytes, sizeof header);
  const auto size_bytes = static_cast<std::int64_t>(sizeof header + header.key_bytes);
  bytes = Bytes(size_bytes);
  if (bytes == nullptr) return false;
  entry = {header.hash, header.file, header.sequence_number, std::string_view(bytes + sizeof header, header.key_bytes)};
  offset_ += size_bytes;
  return true;
}

void KeyRun::Cursor::Seek(std::uint32_t hash) {
  offset_ = std::max(run_.bucket_starts_[run_.BucketOf(hash)], hash >= sought_hash_ ? sought_offset_ : 0);
  sought_hash_ = hash;
  sought_offset_ = offset_;
  for (DeletedKey entry; Next(entry) && entry.hash < hash;) sought_offset_ = offset_;
  offset_ = sought_offset_;
}

}  // namespace lakehand::iceberg
