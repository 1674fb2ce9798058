#include "cli/commands/ref_subject.h"

#include "app/catalogs/catalog_config.h"
#include "base/text.h"
#include "jobs/copy/marks.h"

namespace lakehand::cli {
namespace {

// A catalog whose settings are wrong is left out, since the command is not about it.
std::vector<std::shared_ptr<catalog::Catalog>> CatalogsBeside(app::Catalogs& catalogs, const std::string& own) {
  std::vector<std::shared_ptr<catalog::Catalog>> others;
  for (const std::string& name : app::ConfiguredCatalogs(catalogs.session()).value_or(std::set<std::string>())) {
    if (EqualsIgnoringCase(name, own)) continue;
    if (const auto opened = catalogs.Open(name)) others.push_back(*opened);
  }
  return others;
}

}  // namespace

Parameter AssumeOwnerOption() {
  return {"--assume-owner", Arity::kFlag, "", "Go on even if another entry seems to own the table's files"};
}

Result<refs::Subject> ResolveRefSubject(app::Catalogs& catalogs, const Arguments& arguments) {
  const std::string text = arguments.Get("TABLE");
  if (catalog::IsLocation(text)) {
    return Fail(ErrorKind::kUsage, "{} is a location, but a commit needs the table's catalog", text)
        .WithHint("Give catalog:namespace.table. If no catalog has the table, `lakehand register` gives it a name.");
  }
  refs::Subject subject;
  subject.table = LH_TRY(app::ResolveTable(catalogs, text));
  subject.owner.assume_owner = arguments.Has(AssumeOwnerOption().name);
  subject.owner.other_catalogs = [&catalogs, own = subject.table.catalog->name()] {
    return CatalogsBeside(catalogs, own);
  };
  subject.is_copy = copy::WasWrittenByCopy;
  return subject;
}

}  // namespace lakehand::cli
