#include "base/text.h"

#include "base/json.h"
#include "base/time.h"
#include "testing.h"

namespace lakehand {
namespace {

using namespace std::chrono_literals;

TEST(Text, GlobsMatchWholeCharacters) {
  EXPECT_TRUE(MatchesGlob("dim_*", "dim_"));
  EXPECT_TRUE(MatchesGlob("*a*b", "xaxab"));
  EXPECT_TRUE(MatchesGlob("caf?", "café"));
  EXPECT_FALSE(MatchesGlob("caf??", "café"));
  EXPECT_FALSE(MatchesGlob("*a", "ab"));
}

TEST(Text, AShellWordIsQuotedUnlessEveryCharacterIsPlain) {
  EXPECT_EQ(ShellWord("shop/public.orders"), "shop/public.orders");
  EXPECT_EQ(ShellWord("glue:sales.*"), "'glue:sales.*'");
  EXPECT_EQ(ShellWord("it's $HOME"), R"('it'\''s $HOME')");
  EXPECT_EQ(ShellWord(""), "''");
}

TEST(Text, SizesTakeUsualSpellings) {
  EXPECT_EQ(Must(ParseSize("256MB")), 256 << 20);
  EXPECT_EQ(Must(ParseSize("1.5 GiB")), 1536 << 20);
  EXPECT_EQ(Must(ParseSize("12")), 12);
  EXPECT_THAT(ParseSize("12 parsecs"), FailsWith(ErrorKind::kUsage, "12 parsecs"));
}

TEST(Text, AShortWordIsNotAMisspellingOfEveryOther) {
  const std::vector<std::string> known{"ls", "sync"};
  EXPECT_EQ(Nearest("snyc", known), "sync");
  EXPECT_EQ(Nearest("rm", known), std::nullopt);
}

TEST(Json, ANumberPast64BitsIsNoInteger) {
  const Json json = Must(ParseJson(R"({"fits": 9223372036854775807, "past": 9223372036854775808})"));
  EXPECT_EQ(FindInt(json, "fits"), std::numeric_limits<std::int64_t>::max());
  EXPECT_EQ(FindInt(json, "past"), std::nullopt);
}

TEST(Time, DurationsNeedAUnit) {
  EXPECT_EQ(Must(ParseDuration("1h30m")), 90min);
  EXPECT_EQ(Must(ParseDuration("500ms")), 500ms);
  EXPECT_THAT(ParseDuration("30"), FailsWith(ErrorKind::kUsage, "'30'"));
}

TEST(Time, OffsetsAreApplied) {
  EXPECT_EQ(FormatTime(Must(ParseTime("2025-02-12 08:30:00.25+01:00"))), "2025-02-12T07:30:00.250Z");
  EXPECT_EQ(FormatTime(Must(ParseTime("2025-02-12"))), "2025-02-12T00:00:00Z");
  EXPECT_THAT(ParseDate("2025-02-30"), FailsWith(ErrorKind::kUsage, "YYYY-MM-DD"));
}

TEST(Json, AKeyGivenTwiceKeepsItsFirstPlaceAndItsLastValue) {
  for (const int keys : {3, 50'000}) {
    std::string middle;
    for (int key = 0; key < keys; ++key) middle += fmt::format(R"("k{}":[{{}},1.5,null],)", key);
    const Json json = Must(ParseJson(R"({"z":1,)" + middle + R"("z":-2,"a":"\u00e9"})"));
    EXPECT_TRUE(DumpJson(json) == R"({"z":-2,)" + middle + R"("a":"é"})") << keys;
  }
}

TEST(Json, NumbersBeyond64BitsAndAByteOrderMarkAreRead) {
  const Json json = Must(ParseJson("\xEF\xBB\xBF[-9223372036854775808, 18446744073709551615, -100000000000000000000]"));
  EXPECT_EQ(DumpJson(json), "[-9223372036854775808,18446744073709551615,-1e+20]");
}

TEST(Json, NestsExactlyAsDeepAsItsLimit) {
  const auto nested = [](int depth) { return ParseJson(std::string(depth, '[') + "1" + std::string(depth, ']')); };
  EXPECT_TRUE(nested(kMaxJsonDepth));
  EXPECT_THAT(nested(kMaxJsonDepth + 1), FailsWith(ErrorKind::kCorrupt, "nests deeper than 200"));
}

TEST(Json, ItsExtentIsCountedOutsideStrings) {
  EXPECT_TRUE(CheckJsonExtent(R"([1, "[,\",{", {"a": 2}])", 5));
  EXPECT_THAT(CheckJsonExtent(R"([1, "\\", {"a": 2}])", 4), FailsWith(ErrorKind::kUnsupported, "more than 4 values"));
  EXPECT_THAT(ParseJson(std::string(201, '[')), FailsWith(ErrorKind::kCorrupt, "nests deeper than 200"));
  for (const char* text : {"", "[1] 2", R"({"secret)", "1e999"}) {
    EXPECT_THAT(ParseJson(text), FailsWith(ErrorKind::kCorrupt, "not valid JSON")) << text;
  }
}

}  // namespace
}  // namespace lakehand
