#include "orc/file.h"

#include <stdexcept>
#include <unordered_map>

namespace lakehand::orc {
namespace {

constexpr std::uint64_t kMostColumns = 50'000;

class StoreInput final : public ::orc::InputStream {
 public:
  StoreInput(ObjectStore& store, std::string path, std::int64_t size_bytes, Status& failure)
      : store_(store), path_(std::move(path)), size_bytes_(size_bytes), failure_(failure) {}

  [[nodiscard]] std::uint64_t getLength() const override { return size_bytes_; }
  [[nodiscard]] std::uint64_t getNaturalReadSize() const override { return 1 << 20; }
  [[nodiscard]] const std::string& getName() const override { return path_; }
  void read(void* out, std::uint64_t length, std::uint64_t offset) override {
    if (offset > getLength() || length > getLength() - offset) throw std::out_of_range("it ends too soon");
    if (failure_)
      failure_ = store_.GetRange(path_, static_cast<std::int64_t>(offset), {static_cast<char*>(out), length});
    if (!failure_) throw std::runtime_error(failure_.error().message);
  }

 private:
  ObjectStore& store_;
  std::string path_;
  std::int64_t size_bytes_;
  Status& failure_;
};

// The ORC library allocates whatever a file claims to need. A LimitedPool puts a limit on that.
class LimitedPool final : public ::orc::MemoryPool {
 public:
  static constexpr std::uint64_t kMostBytes = 512 << 20;

  char* malloc(std::uint64_t size) override {
    if (size > kMostColumnBytes || size > kMostBytes - held_bytes_) {
      throw std::length_error(fmt::format("it takes more than {} MB to decode, or {} MB for one column",
                                          kMostBytes >> 20, kMostColumnBytes >> 20));
    }
    auto bytes = std::make_unique_for_overwrite<char[]>(size);  // NOLINT(modernize-avoid-c-arrays)
    char* start = bytes.get();
    held_bytes_ += size;
    blocks_.emplace(start, Block{std::move(bytes), size});
    return start;
  }

  void free(char* start) override {
    if (const auto block = blocks_.extract(start)) held_bytes_ -= block.mapped().size;
  }

 private:
  struct Block {
    std::unique_ptr<char[]> bytes;  // NOLINT(modernize-avoid-c-arrays)
    std::uint64_t size = 0;
  };

  std::unordered_map<char*, Block> blocks_;
  std::uint64_t held_bytes_ = 0;
};

}  // namespace

Result<std::unique_ptr<File>> File::Open(ObjectStore& store, const std::string& path, std::int64_t size_bytes) {
  auto file = std::make_unique<File>();
  file->pool_ = std::make_unique<LimitedPool>();
  LH_TRY(file->Guard([&]() -> Status {
    ::orc::ReaderOptions options;
    options.setMemoryPool(*file->pool_);
    file->reader_ =
        ::orc::createReader(std::make_unique<StoreInput>(store, path, size_bytes, file->store_failure_), options);
    const ::orc::Type& root = file->reader_->getType();
    if (root.getKind() != ::orc::STRUCT)
      return Fail(ErrorKind::kUnsupported, "the ORC file holds single values, not rows");
    if (root.getMaximumColumnId() > kMostColumns) {
      return Fail(ErrorKind::kUnsupported, "the schema has more than {} columns and groups", kMostColumns);
    }
    return {};
  }));
  return file;
}

}  // namespace lakehand::orc
