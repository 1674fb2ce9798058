#pragma once

// These functions read values as the sessions of a Server spell them. Any other text is kBad, or false.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace lakehand::postgres {

// A Reading says how a text was read. A value is kBeyond if it is infinite, or lies outside the years 1 to 9999 or the
// day. The result is then the nearest one within them.
enum class Reading : std::uint8_t { kBad, kExact, kBeyond };

Reading ReadDateText(std::string_view text, std::int32_t& days);
// The timestamp has no offset, or that of UTC.
Reading ReadTimestampText(std::string_view text, std::int64_t& time_us);
Reading ReadTimeText(std::string_view text, std::int64_t& time_us);
// NaN and the infinities are kBeyond, and have no result.
Reading ReadDecimalText(std::string_view text, int precision, int scale, __int128& unscaled);

// Writes a byte for each two of `digits`.
bool ReadHexText(std::string_view digits, char* bytes);
// Writes 16 bytes.
bool ReadUuidText(std::string_view text, char* bytes);

// An ArrayText gives the elements of an array, such as {{1,NULL},{"a b",2}}, in the order in which they are written.
class ArrayText {
 public:
  enum class Step : std::uint8_t { kElement, kNull, kEnd, kBad };

  // `text` and `room` must outlive the reader. `room` holds an element that had escapes.
  ArrayText(std::string_view text, char delimiter, std::string& room);

  // Sets `element` if it returns kElement. The element lasts until the next call.
  Step Next(std::string_view& element);
  // Returns whether a second dimension has been seen.
  [[nodiscard]] bool is_nested() const { return is_nested_; }

 private:
  Step TakeQuoted(std::string_view& element);

  std::string_view rest_;
  char delimiter_;
  std::string& room_;
  std::int64_t depth_ = 0;
  bool is_nested_ = false;
};

}  // namespace lakehand::postgres
