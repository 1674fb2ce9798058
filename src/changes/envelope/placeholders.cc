#include "changes/envelope/placeholders.h"

#include <algorithm>
#include <array>
#include <span>

#include <arrow/util/base64.h>
#include <openssl/evp.h>

#include "base/numbers.h"
#include "base/text.h"
#include "changes/typing/text_values.h"

namespace lakehand::changes {
namespace {

// An array of UUIDs holds the name-based UUID of the word, as Java makes it.
std::string NameBasedUuid(std::string_view word) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  EVP_Digest(word.data(), word.size(), digest.data(), nullptr, EVP_md5(), nullptr);
  digest[6] = (digest[6] & 0x0fU) | 0x30U;
  digest[8] = (digest[8] & 0x3fU) | 0x80U;
  return UuidText({reinterpret_cast<const char*>(digest.data()), kUuidBytes});
}

}  // namespace

Placeholders::Placeholders(std::string_view word)
    : word_(word),
      spellings_{word_, arrow::util::base64_encode(word), Hex(word), NameBasedUuid(word),
                 fmt::format(R"({{"{0}":"{0}"}})", word)} {
  // Bytes that hold the word's Base64 or hexadecimal digits are coded once more in JSON.
  spellings_.push_back(arrow::util::base64_encode(spellings_[1]));
  spellings_.push_back(arrow::util::base64_encode(spellings_[2]));
  std::string url_safe = spellings_[1];
  std::ranges::replace(url_safe, '+', '-');
  std::ranges::replace(url_safe, '/', '_');
  if (url_safe != spellings_[1]) spellings_.push_back(std::move(url_safe));
}

bool Placeholders::MatchSlowly(const Value& value) const {
  if (value.kind == Kind::kObject) return value.size == 2 && (&value)[1].name == word_;
  if (value.kind != Kind::kArray) return std::ranges::contains(spellings_, value.text);
  if (value.size == 2) return Match((&value)[1]);
  // An array of numbers has the word's bytes.
  return std::ranges::equal(std::span(&value + 1, value.size - 1), word_,
                            [](const Value& element, char c) { return ParseLong(element.text) == c; });
}

}  // namespace lakehand::changes
