#include "config/setting.h"

#include <cstdlib>

#include "testing.h"

namespace lakehand::cli {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Pair;

Result<config::Setting> Parse(std::string_view yaml) { return config::Setting::Parse(yaml, "/conf/lakehand.yaml"); }
auto IsRefused(const std::string& words) { return FailsWith(ErrorKind::kUsage, words); }

TEST(Setting, ReadsTypedValuesAndFallbacks) {
  const config::Setting root =
      Must(Parse("n: 3\nb: Yes\nsize: 2MB\nspan: 3d\nformat: DMS\nat: ../raw\nkey: id\nblank:"));
  EXPECT_EQ(Must(root["n"].Integer()), 3);
  EXPECT_TRUE(Must(root["b"].Boolean()));
  EXPECT_EQ(Must(root["size"].SizeBytes()), 2 << 20);
  EXPECT_EQ(Must(root["span"].AsDuration()), 72h);
  EXPECT_EQ(Must(root["format"].OneOf({"plain", "dms"})), "dms");
  EXPECT_EQ(Must(root["at"].Location()), "/raw");
  EXPECT_THAT(Must(root["key"].Texts()), ElementsAre("id"));
  EXPECT_EQ(Must(root["blank"].OneOf({"plain", "dms"})), "plain");
  EXPECT_EQ(Must(config::Setting()["a"]["b"].Integer(7)), 7);
}

TEST(Setting, ErrorsNameTheFileLineAndSetting) {
  const config::Setting bronze =
      Must(Parse("# note\nbronze:\n  keep: many\n  locaton: ~/x\n  key: [a, [b]]"))["bronze"];
  EXPECT_THAT(bronze["keep"].Integer(1), IsRefused("/conf/lakehand.yaml, line 3: bronze.keep: 'many' is not a whole"));
  EXPECT_THAT(bronze["location"].Text(), IsRefused("line 2: bronze.location: a value is required"));
  EXPECT_THAT(bronze.AllowOnly({"keep", "key", "location"}),
              IsRefused("line 4: bronze.locaton: unknown setting; did you mean 'location'?"));
  EXPECT_THAT(bronze["locaton"].Location(), IsRefused("'~' is not expanded"));
  EXPECT_THAT(bronze["key"].Texts(), IsRefused("bronze.key[1]: expected one value, not a list"));
  EXPECT_THAT(bronze["keep"].Keys(), IsRefused("key: value"));
}

TEST(Setting, AKeyWithAColonLacksASpaceOnlyIfItHasNoValue) {
  const config::Setting root = Must(Parse("tight: {tables:a}\nquoted: {'lake:sales.*': 1h}"));
  EXPECT_THAT(root["tight"].AllowOnly({"tables"}), IsRefused("'tables:' needs a space after it"));
  EXPECT_THAT(root["quoted"].AllowOnly({"tables"}), IsRefused("unknown setting 'lake:...'"));
}

TEST(Setting, VariablesAreExpandedOnceAndNeverQuoted) {
  setenv("LAKEHAND_TEST_SECRET", "hunter2${HOME}", 1);
  const config::Setting root =
      Must(Parse("a: ${LAKEHAND_TEST_SECRET}\nb: ${LAKEHAND_TEST_UNSET}\nc: $${x} $5\nd: ${x"));
  EXPECT_EQ(Must(root["a"].Text()), "hunter2${HOME}");
  EXPECT_THAT(root["a"].AsDuration(), IsRefused("'${LAKEHAND_TEST_SECRET}' is not a duration"));
  EXPECT_THAT(root["b"].Text("fallback"), IsRefused("LAKEHAND_TEST_UNSET is not set"));
  EXPECT_EQ(Must(root["c"].Text()), "${x} $5");
  EXPECT_THAT(root["d"].Text(), IsRefused("no closing"));
}

TEST(Setting, NestedKeysBecomeDottedProperties) {
  const config::Setting root = Must(Parse("type: glue\ns3: {endpoint: 'http://x', unset: }\nglue.id: 007"));
  EXPECT_THAT(Must(root.Properties()),
              ElementsAre(Pair("glue.id", "007"), Pair("s3.endpoint", "http://x"), Pair("type", "glue")));
}

TEST(Setting, DefaultsLieUnderEveryDepth) {
  const config::Setting root = Must(Parse(R"(defaults:
  key: [id, region]
  bronze: {location: "./bronze/{name}", keep: lots, table: glue:a.b}
orders:
  key: [code]
  bronze: {table: null}
users:
)"));
  const config::Setting orders = root["orders"].Over(root["defaults"], "orders");
  EXPECT_THAT(Must(orders["key"].Texts()), ElementsAre("code"));
  EXPECT_EQ(Must(orders["bronze"]["location"].Location()), "/conf/bronze/orders");
  EXPECT_FALSE(orders["bronze"]["table"].present());
  EXPECT_THAT(orders["bronze"]["keep"].Integer(), IsRefused("line 3: orders.bronze.keep"));
  EXPECT_THAT(Must(root["users"].Over(root["defaults"], "users")["key"].Texts()), ElementsAre("id", "region"));
}

TEST(Setting, WhatAPlaceholderStandsForIsNotExpandedAgain) {
  const config::Setting root = Must(Parse("shop: {place: '{name}/{schema}/{table}', tables: {a: b}}"));
  const config::Setting shop = root["shop"].Over(root["defaults"], "shop").Without("tables");
  EXPECT_THAT(Must(shop.Keys()), ElementsAre("place"));
  EXPECT_EQ(Must(shop.With("{table}", "{name}${HOME}")["place"].Text()), "shop/{schema}/{name}${HOME}");
}

TEST(Setting, MergeKeysGiveWayToOwnKeys) {
  const config::Setting root = Must(Parse("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}"));
  EXPECT_THAT(Must(root["b"].Properties()), ElementsAre(Pair("x", "1"), Pair("y", "3")));
}

TEST(Setting, AWindowsFileReadsTheSame) {
  const config::Setting root =
      Must(Parse("\xEF\xBB\xBF"
                 "a: x\r\nb: y\r\n"));
  EXPECT_THAT(Must(root.Properties()), ElementsAre(Pair("a", "x"), Pair("b", "y")));
}

TEST(Setting, AmbiguousAndEndlessFilesAreRefused) {
  EXPECT_THAT(Parse("a: 1\na: 2"), IsRefused("line 2: 'a' is set twice"));
  EXPECT_THAT(Parse("a: 1\n---\nb: 2"), IsRefused("second YAML document"));
  EXPECT_THAT(Parse("a: [1"), IsRefused("not valid YAML"));
  EXPECT_THAT(Parse("a: &a [*a]"), IsRefused("nests deeper"));
  std::string doubling = "k0: &k0 [x, x]\n";
  for (int i = 1; i < 40; ++i) doubling += fmt::format("k{0}: &k{0} [*k{1}, *k{1}]\n", i, i - 1);
  EXPECT_THAT(Parse(doubling), IsRefused("more than"));
}

TEST(Setting, AStrayCommaOrRepeatedTextCannotFillTheMemory) {
  for (const char* text : {",", "{a: 1},", "a: 1\n---\n, b"})
    EXPECT_THAT(Parse(text), IsRefused("not valid YAML")) << text;
  std::string repeated = "a: &a " + std::string(100'000, 'x') + "\nb:\n";
  for (int i = 0; i < 200; ++i) repeated += "- *a\n";
  EXPECT_THAT(Parse(repeated), IsRefused("more than 16 MB of text"));
  EXPECT_THAT(Parse(std::string((1 << 20) + 1, '#')), IsRefused("at most 1 MB"));
}

}  // namespace
}  // namespace lakehand::cli
