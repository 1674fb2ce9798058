#include "iceberg/spec/name_mapping.h"

namespace lakehand::iceberg {
namespace {

// The recursion is bounded by ParseJson's limit on depth.
Result<NameMapping> MappingOfList(const Json& list) {
  if (!list.is_array()) return Fail(ErrorKind::kCorrupt, "it must be a list of fields");
  NameMapping mapping;
  for (const Json& entry : list) {
    if (!entry.is_object()) return Fail(ErrorKind::kCorrupt, "each field must be an object");
    NameMapping child;
    if (const Json* fields = FindMember(entry, "fields")) child = LH_TRY(MappingOfList(*fields));
    child.id = FindInt(entry, "field-id");
    if (const Json* names = FindMember(entry, "names")) {
      for (std::string& name : LH_TRY(FromJson<std::vector<std::string>>(*names))) {
        mapping.child_by_name.emplace(std::move(name), mapping.children.size());
      }
    }
    mapping.children.push_back(std::move(child));
  }
  return mapping;
}

}  // namespace

const NameMapping* NameMapping::Find(std::string_view name) const {
  const auto found = child_by_name.find(name);
  return found == child_by_name.end() ? nullptr : &children[found->second];
}

Result<NameMapping> ParseNameMapping(std::string_view text) { return MappingOfList(LH_TRY(ParseJson(text))); }

NameMapping NameMappingOf(std::span<const Field> fields) {
  NameMapping mapping;
  for (const Field& field : fields) {
    mapping.child_by_name.emplace(field.name, mapping.children.size());
    mapping.children.push_back(NameMappingOf(field.children));
    mapping.children.back().id = field.id;
  }
  return mapping;
}

}  // namespace lakehand::iceberg
