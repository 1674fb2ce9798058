#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "changes/binary/feed_columns.h"
#include "changes/captured/layout.h"

namespace lakehand::changes {

// CapturedColumns takes the data columns of a captured file from the settings of its capture to the present ones.
class CapturedColumns {
 public:
  // `known` is a struct of the table's columns, or null. Fails with kUnsupported if a column holds hashes that the
  // settings would not give. Errors do not name the file.
  static Result<CapturedColumns> Of(const SchemaPtr& data, const CapturedFooter& footer, const Source& source,
                                    const TypePtr& known);

  // Returns the indexes of the data columns that are not excluded.
  [[nodiscard]] const std::vector<int>& wanted() const { return wanted_; }
  // Returns Changes::rows for a batch that starts with the wanted columns.
  [[nodiscard]] Result<BatchPtr> Convert(const BatchPtr& batch, Caveats& caveats) const;
  // These two give the columns their present names, and leave out the excluded ones.
  [[nodiscard]] Result<ArrayPtr> UpdateMarks(const ArrayPtr& unchanged) const;
  [[nodiscard]] ColumnList UpdateList(const ColumnList& list) const;

 private:
  [[nodiscard]] std::string PresentName(const std::string& name) const;
  // Messages without a schema from before and after a column's rename share a file, which then has both columns.
  [[nodiscard]] Result<BatchPtr> JoinRenamed(const BatchPtr& batch) const;

  std::vector<int> wanted_;
  std::vector<int> places_;         // Each wanted column has this index in the rows. Two that are joined have the same.
  std::unique_ptr<Source> typing_;  // These are the settings that `feed_` points to.
  std::optional<FeedColumns> feed_;
  Source hashing_;  // These settings hash only what the capture did not.
  // This maps NameInUnchanged of each column of the file to its present name, which is empty if it is left out.
  std::map<std::string, std::string, std::less<>> names_;
};

}  // namespace lakehand::changes
