#include "catalog/selection.h"
#include "catalog_testing.h"

namespace lakehand {
namespace {

TEST(Names, SurviveFormattingAndParsing) {
  for (const std::string part : {"plain", "a.b", "say \"x\"", "*", "sp ace", "ü", "a:b", "/a"}) {
    const catalog::TableName name{{part, "db"}, part};
    EXPECT_EQ(Must(Must(catalog::Pattern::Parse("c:" + catalog::FormatName(name))).ExactName(catalog::NameCase::kKept)),
              name)
        << part;
  }
}

TEST(Names, RefuseWhatIsMalformed) {
  for (const char* text :
       {"", "a.b", ":a.b", "c:", "c:a", "c:a.", "c:.a", "c:a..b", "c:\"a.b", "c:a.b\"", "c:\"a\"x.b"}) {
    EXPECT_THAT(catalog::Pattern::Parse(text), FailsWith(ErrorKind::kUsage, text));
  }
}

TEST(Names, FoldByTheCatalogsRule) {
  const catalog::Pattern pattern = Must(catalog::Pattern::Parse("c:Db.\"Tt\""));
  EXPECT_EQ(catalog::FormatName(Must(pattern.ExactName(catalog::NameCase::kLower))), "db.tt");
  EXPECT_EQ(catalog::FormatName(Must(pattern.ExactName(catalog::NameCase::kUpperUnlessQuoted)),
                                catalog::NameCase::kUpperUnlessQuoted),
            "DB.\"Tt\"");
}

TEST(Names, WildcardsStayWithinAnUnquotedPart) {
  const auto matches = [](const char* pattern, const catalog::TableName& name) {
    return Must(catalog::Pattern::Parse(pattern)).Matches("c", name, catalog::NameCase::kKept);
  };
  EXPECT_TRUE(matches("c:s?les.*", {{"sales"}, "a.b"}));
  EXPECT_FALSE(matches("c:*.*", {{"sales", "eu"}, "orders"}));
  EXPECT_FALSE(matches("c:sales.\"*\"", {{"sales"}, "orders"}));
  EXPECT_FALSE(matches("d:*.*", {{"sales"}, "orders"}));
}

struct CatalogTest : testing::Test {
  World world;
  std::shared_ptr<FaultyCatalog> catalog = std::make_shared<FaultyCatalog>(SqliteCatalog(world));
  catalog::TableRef table{catalog, {{"sales"}, "orders"}};
  catalog::Pointer first{WriteMetadata(world)};
  catalog::Pointer second{WriteMetadata(world)};

  catalog::Entry Registered() {
    Must(catalog::SetPointer(table, nullptr, first).status);
    return Must(catalog->Load(table.name));
  }
};

TEST_F(CatalogTest, RejectsWritesOnAnEntryThatHasMoved) {
  const catalog::Entry base = Registered();
  Must(catalog::SetPointer(table, &base, second).status);
  const catalog::Pointer third{WriteMetadata(world)};
  for (const catalog::CommitResult& late :
       {catalog::SetPointer(table, &base, third), catalog::SetPointer(table, nullptr, third),
        catalog::DropEntry(*catalog, base)}) {
    EXPECT_EQ(late.state, catalog::CommitState::kRejected);
    EXPECT_THAT(late.status, FailsWith(ErrorKind::kConflict, "another writer"));
  }
  EXPECT_EQ(Must(catalog->Load(table.name)).metadata_location, second.file.path);
}

TEST_F(CatalogTest, RestoresADroppedEntryWhole) {
  const catalog::Entry base = Registered();
  second.mirror = catalog::MirrorMark("other:a.b", "uuid", second.file.path);
  Must(catalog::SetPointer(table, &base, second).status);
  const catalog::Entry before = Must(catalog->Load(table.name));
  Must(catalog::DropEntry(*catalog, before).status);
  EXPECT_FALSE(Must(catalog::FindEntry(*catalog, table.name)));
  Must(catalog::RestoreEntry(*catalog, before).status);
  const catalog::Entry after = Must(catalog->Load(table.name));
  EXPECT_EQ(after.native["previous_metadata_location"], first.file.path);
  EXPECT_TRUE(after.mirror && after.mirror->WasSetFor(after.metadata_location));
}

TEST_F(CatalogTest, FindsAWriteWhoseReplyWasLostOrThatConflictedWithItself) {
  for (const ErrorKind kind : {ErrorKind::kUnknown, ErrorKind::kConflict}) {
    int sent = 0;
    catalog->on_write = [&](const catalog::TableName&, const FaultyCatalog::Send& send) -> Status {
      ++sent;
      LH_TRY(send());
      return Fail(kind, "reset");
    };
    EXPECT_EQ(catalog::DropEntry(*catalog, Registered()).state, catalog::CommitState::kCommitted);
    EXPECT_EQ(sent, 2);
  }
}

TEST_F(CatalogTest, AWriteThatIsNotThereYetStaysUnknown) {
  catalog->on_write = [](const catalog::TableName&, const auto&) {
    return Status(Fail(ErrorKind::kUnknown, "timed out"));
  };
  const catalog::CommitResult result = catalog::SetPointer(table, nullptr, first);
  EXPECT_EQ(result.state, catalog::CommitState::kUnknown);
  EXPECT_THAT(result.status, FailsWith(ErrorKind::kUnknown, "timed out"));
}

TEST_F(CatalogTest, CreatesANamespaceOnlyOnceItIsMissed) {
  catalog->on_write = [&](const catalog::TableName&, const FaultyCatalog::Send& send) {
    return Must(catalog->ListNamespaces({})).empty() ? Fail(ErrorKind::kNotFound, "no database") : send();
  };
  EXPECT_EQ(Registered().metadata_location, first.file.path);
}

TEST_F(CatalogTest, AnExactNameCausesNoListing) {
  Registered();
  catalog->on_listing = [](auto&) { return Status(Fail(ErrorKind::kDenied, "may not list")); };
  EXPECT_EQ(
      Must(catalog::Select(world.env, {catalog, Must(catalog::Pattern::Parse("lake:sales.orders"))})).tables.size(), 1);
  EXPECT_THAT(catalog::Select(world.env, {catalog, Must(catalog::Pattern::Parse("lake:sales.*"))}),
              FailsWith(ErrorKind::kDenied, "list"));
}

TEST_F(CatalogTest, TwoNamesThatFoldToOneAreRefused) {
  const auto folding =
      std::make_shared<FaultyCatalog>(SqliteCatalog(world, "glue"), catalog::CatalogTraits{catalog::NameCase::kLower});
  EXPECT_THAT(catalog::PairUp(catalog, {{.name = {{"A"}, "T"}}, {.name = {{"a"}, "t"}}}, {folding}),
              FailsWith(ErrorKind::kUsage, "would both become glue:a.t"));
}

TEST(TableMetadata, KeepsWhatItDoesNotKnowAndReadsNestedTypes) {
  const std::string schema =
      R"({"type":"struct","schema-id":0,"fields":[{"id":1,"name":"m","required":true,"type":{"type":"map","key-id":2,)"
      R"("key":"string","value-id":3,"value":{"type":"list","element-id":4,"element":"novel","element-required":false},)"
      R"("value-required":true}}]})";
  const std::string text = R"({"format-version":1,"location":"/t","last-updated-ms":1,"later":[9007199254740993,0.5],)"
                           R"("schema":)" +
                           schema + "}";
  const auto metadata = Must(iceberg::TableMetadata::Parse(text));
  EXPECT_EQ(DumpJson(metadata.json()), text);
  EXPECT_EQ(DumpJson(iceberg::SchemaJson(metadata.schema())), schema);
  EXPECT_EQ(iceberg::TypeText(metadata.schema().fields[0]), "map<string, list<novel>>");
}

TEST(TableMetadata, OnlyMinusOneMeansNoSnapshot) {
  World world;
  Json tree = WriteMetadata(world, {-7}).metadata.json();
  EXPECT_EQ(Must(iceberg::TableMetadata::FromTree(tree)).current_snapshot()->id, -7);
  tree["current-snapshot-id"] = -1;
  EXPECT_EQ(Must(iceberg::TableMetadata::FromTree(tree)).current_snapshot(), nullptr);
  tree["current-snapshot-id"] = 5;
  EXPECT_THAT(iceberg::TableMetadata::FromTree(tree), FailsWith(ErrorKind::kCorrupt, "not among the snapshots"));
}

TEST(TableMetadata, EveryTruncationIsCorrupt) {
  World world;
  const std::string text = DumpJson(WriteMetadata(world, {1, 2}).metadata.json());
  for (std::size_t size = 0; size < text.size(); ++size) {
    EXPECT_THAT(iceberg::TableMetadata::Parse(text.substr(0, size)), FailsWith(ErrorKind::kCorrupt, "JSON"));
  }
}

}  // namespace
}  // namespace lakehand
