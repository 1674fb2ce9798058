#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <string_view>

namespace lakehand::postgres {

// A PgoutputReader takes the fields of a message in turn. After one that the message is too short for, every field is
// zero or empty.
class PgoutputReader {
 public:
  explicit PgoutputReader(std::string_view message) : rest_(message) {}

  std::string_view Bytes(std::size_t count) {
    if (count > rest_.size()) {
      Refuse();
      return {};
    }
    const std::string_view bytes(rest_.data(), count);
    rest_.remove_prefix(count);
    return bytes;
  }

  template <typename Integer>
  Integer Take() {
    Integer number = 0;
    const std::string_view bytes = Bytes(sizeof(Integer));
    if (!bytes.empty()) std::memcpy(&number, bytes.data(), sizeof(Integer));
    return std::endian::native == std::endian::little ? std::byteswap(number) : number;
  }

  // Takes text that ends with a zero byte.
  std::string_view Text() {
    const std::string_view text = Bytes(rest_.find('\0'));
    Bytes(1);
    return text;
  }

  // Marks the message as malformed.
  void Refuse() {
    is_malformed_ = true;
    rest_ = {};
  }

  [[nodiscard]] bool is_malformed() const { return is_malformed_; }
  // Returns whether the fields that were taken are exactly the message.
  [[nodiscard]] bool is_whole() const { return !is_malformed_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool is_malformed_ = false;
};

}  // namespace lakehand::postgres
