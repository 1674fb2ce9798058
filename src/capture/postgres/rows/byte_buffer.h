#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>

namespace lakehand::postgres {

// A ByteBuffer gathers bytes. Adding to it cannot fail, and it keeps its memory when it is cleared.
class ByteBuffer {
 public:
  // Adds `count` bytes for the caller to fill.
  char* Extend(std::size_t count) {
    if (count > room_.size() - size_) [[unlikely]] {
      room_.resize(std::max(2 * room_.size(), size_ + count));
    }
    size_ += count;
    return room_.data() + size_ - count;
  }

  template <typename T>
  void Put(T value) {
    std::memcpy(Extend(sizeof(T)), &value, sizeof(T));
  }

  void Append(std::string_view bytes) { bytes.copy(Extend(bytes.size()), bytes.size()); }
  void Clear() { size_ = 0; }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string_view bytes() const { return {room_.data(), size_}; }

 private:
  std::string room_;
  std::size_t size_ = 0;
};

}  // namespace lakehand::postgres
