#include "capture/postgres/rows/log_decoder.h"

#include <map>
#include <utility>

#include "capture/postgres/rows/logged_table.h"
#include "capture/postgres/rows/pgoutput_reader.h"

namespace lakehand::postgres {
namespace {

// A LogRelation is a table as the log last described it.
struct LogRelation {
  std::string description;  // This is the message that described it.
  LogTarget target;
  std::size_t column_count = 0;
  std::unique_ptr<LoggedTable> table;  // The table is null while the relation's changes are left out.
  bool is_given_up = false;
};

Error MalformedLogMessage(char kind) {
  return Fail(ErrorKind::kCorrupt,
              "the database's log has a message of the kind {:?} that is malformed or out of place", kind);
}

void TakeTuple(PgoutputReader& reader, std::size_t column_count, std::vector<Cell>& cells) {
  if (reader.Take<std::uint16_t>() != column_count) reader.Refuse();
  cells.resize(column_count);
  for (Cell& cell : cells) {
    const char kind = reader.Take<char>();
    if (kind == 't') {
      cell = {Cell::Kind::kText, reader.Bytes(reader.Take<std::uint32_t>())};
    } else {
      if (kind != 'n' && kind != 'u') reader.Refuse();
      cell = {kind == 'u' ? Cell::Kind::kUnchanged : Cell::Kind::kNull, {}};
    }
  }
}

// The types are as the log has them, and are not yet resolved.
std::vector<Column> TakeRelationColumns(PgoutputReader& reader) {
  reader.Text();    // the schema
  reader.Text();    // the name
  reader.Bytes(1);  // the kind of replica identity
  std::vector<Column> columns;
  for (int left = reader.Take<std::uint16_t>(); left > 0 && !reader.is_malformed(); --left) {
    Column& column = columns.emplace_back();
    column.is_identity = (reader.Take<std::uint8_t>() & 1U) != 0;
    column.name = reader.Text();
    column.type.oid = reader.Take<Oid>();
    column.type.modifier = reader.Take<std::int32_t>();
  }
  return columns;
}

}  // namespace

class LogDecoder::Impl {
 public:
  Impl(LogHandlers handlers, std::int64_t held_bytes) : handlers_(std::move(handlers)), most_bytes_(held_bytes / 2) {}

  Status Add(std::string_view message) {
    PgoutputReader reader(message);
    const char kind = reader.Take<char>();
    switch (kind) {
      case 'B':
        return Begin(reader);
      case 'C':
        return Commit(reader);
      case 'R':
        return Describe(reader, message);
      case 'I':
      case 'U':
      case 'D':
        return Change(reader, kind);
      case 'T':
        return Truncate(reader);
      // An origin, a type's name and a message of pg_logical_emit_message change no table.
      case 'O':
      case 'Y':
      case 'M':
        return {};
      default:
        return MalformedLogMessage(kind);
    }
  }

  Status Flush() {
    for (auto& [oid, relation] : relations_) {
      LH_TRY(PassOn(relation));
      if (relation.table) relation.table->rows().reset();
    }
    added_bytes_ = 0;
    return {};
  }

  [[nodiscard]] bool is_in_transaction() const { return is_in_transaction_; }
  [[nodiscard]] Lsn committed_until() const { return committed_until_; }

 private:
  Status Begin(PgoutputReader& reader) {
    commit_lsn_ = reader.Take<Lsn>();
    time_us_ = static_cast<std::int64_t>(reader.Take<std::uint64_t>() + kServerEpochUs);
    reader.Bytes(4);  // the transaction's id
    if (!reader.is_whole() || is_in_transaction_) return MalformedLogMessage('B');
    is_in_transaction_ = true;
    position_ = PositionAt(commit_lsn_);
    place_ = 0;
    return {};
  }

  Status Commit(PgoutputReader& reader) {
    reader.Bytes(1);  // the flags
    const Lsn start = reader.Take<Lsn>();
    const Lsn end = reader.Take<Lsn>();
    reader.Bytes(8);  // the time
    if (!reader.is_whole() || !is_in_transaction_ || start != commit_lsn_) return MalformedLogMessage('C');
    is_in_transaction_ = false;
    committed_until_ = end;
    return {};
  }

  Status Describe(PgoutputReader& reader, std::string_view message) {
    const Oid oid = reader.Take<Oid>();
    std::vector<Column> columns = TakeRelationColumns(reader);
    if (!reader.is_whole()) return MalformedLogMessage('R');
    LogRelation& relation = relations_[oid];
    if (relation.is_given_up) return {};
    const std::optional<LogTarget> target = handlers_.find_target(oid);
    // The log describes a table again after each VACUUM, and for each of its partitions.
    if (target && relation.table && target->rules == relation.target.rules && message == relation.description)
      return {};
    LH_TRY(PassOn(relation));
    relation.table.reset();
    if (!target || relation.is_given_up) return {};
    for (Column& column : columns) column.type = LH_TRY(handlers_.find_type(column.type.oid, column.type.modifier));
    relation.description = message;
    relation.target = *target;
    relation.column_count = columns.size();
    relation.table = std::make_unique<LoggedTable>(columns, target->rules->source);
    return {};
  }

  Status Change(PgoutputReader& reader, char kind) {
    LogRelation* relation = FindRelation(reader);
    if (relation == nullptr) return MalformedLogMessage(kind);
    ++place_;
    if (!Counts(*relation)) return {};
    LoggedChange change;
    change.op = kind == 'I' ? changes::Op::kInsert : kind == 'U' ? changes::Op::kUpdate : changes::Op::kDelete;
    char mark = reader.Take<char>();
    const bool has_old_row = kind != 'I' && (mark == 'K' || mark == 'O');
    if (has_old_row) {
      TakeTuple(reader, relation->column_count, old_cells_);
      change.old_row = old_cells_;
      change.is_old_row_full = mark == 'O';
      if (kind == 'U') mark = reader.Take<char>();
    }
    if (kind != 'D') {
      TakeTuple(reader, relation->column_count, new_cells_);
      change.new_row = new_cells_;
    }
    if (!reader.is_whole() || (kind == 'D' ? !has_old_row : mark != 'N')) return MalformedLogMessage(kind);
    return Record(*relation, change);
  }

  Status Truncate(PgoutputReader& reader) {
    const auto count = reader.Take<std::uint32_t>();
    reader.Bytes(1);  // the options
    ++place_;
    for (std::uint32_t index = 0; index < count; ++index) {
      LogRelation* relation = FindRelation(reader);
      if (relation == nullptr) return MalformedLogMessage('T');
      LoggedChange change{.op = changes::Op::kTruncate};
      if (Counts(*relation)) LH_TRY(Record(*relation, change));
    }
    if (!reader.is_whole()) return MalformedLogMessage('T');
    return {};
  }

  // Takes the oid that a change names. Returns null if no change of it can come now.
  LogRelation* FindRelation(PgoutputReader& reader) {
    const auto found = relations_.find(reader.Take<Oid>());
    return found == relations_.end() || reader.is_malformed() || !is_in_transaction_ ? nullptr : &found->second;
  }

  [[nodiscard]] bool Counts(const LogRelation& relation) const {
    return relation.table && commit_lsn_ >= relation.target.from;
  }

  Status Record(LogRelation& relation, LoggedChange& change) {
    SetPlace(position_, place_);
    change.time_us = time_us_;
    change.position = position_;
    std::optional<RowBuilder>& rows = relation.table->rows();
    const std::int64_t bytes_before = rows ? rows->size_bytes() : 0;
    if (const Status added = relation.table->Add(change); !added) {
      GiveUp(relation, added.error());
      return {};
    }
    added_bytes_ += rows->size_bytes() - bytes_before;
    if (added_bytes_ >= most_bytes_) return Flush();
    return rows->is_full() ? PassOn(relation) : Status();
  }

  Status PassOn(LogRelation& relation) {
    if (!relation.table) return {};
    std::optional<RowBuilder>& rows = relation.table->rows();
    if (!rows || rows->empty()) return {};
    Result<changes::CapturedRows> taken = rows->Take();
    if (taken) return handlers_.add(relation.target.rules, *std::move(taken));
    GiveUp(relation, taken.error());
    return {};
  }

  // The rows that are held go too, since the table is no longer whole with or without them.
  void GiveUp(LogRelation& relation, const Error& why) const {
    relation.table.reset();
    relation.is_given_up = true;
    handlers_.give_up(*relation.target.rules, why);
  }

  LogHandlers handlers_;
  // A builder keeps its memory until Flush, and that may be twice its rows. So all that was added since then counts.
  std::int64_t most_bytes_;
  std::int64_t added_bytes_ = 0;
  std::map<Oid, LogRelation> relations_;

  bool is_in_transaction_ = false;
  Lsn commit_lsn_ = 0;
  Lsn committed_until_ = 0;
  std::int64_t time_us_ = 0;
  std::uint64_t place_ = 0;
  std::string position_;
  std::vector<Cell> old_cells_;
  std::vector<Cell> new_cells_;
};

LogDecoder::LogDecoder(LogHandlers handlers, std::int64_t held_bytes)
    : impl_(std::make_unique<Impl>(std::move(handlers), held_bytes)) {}
LogDecoder::~LogDecoder() = default;

Status LogDecoder::Add(std::string_view message) { return impl_->Add(message); }
Status LogDecoder::Flush() { return impl_->Flush(); }
bool LogDecoder::is_in_transaction() const { return impl_->is_in_transaction(); }
Lsn LogDecoder::committed_until() const { return impl_->committed_until(); }

}  // namespace lakehand::postgres
