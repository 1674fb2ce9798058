// This file parses the text of a filter:
//
//   disjunction = conjunction {OR conjunction}
//   conjunction = negation {AND negation}
//   negation    = {NOT} ("(" disjunction ")" | value [comparison (column | value)] | column [test])
//   test        = comparison value | IS [NOT] (NULL | TRUE | FALSE) | [NOT] IN "(" value {"," value} ")"
//               | [NOT] BETWEEN value AND value | [NOT] LIKE string [ESCAPE string]

#include <algorithm>
#include <array>

#include <arrow/api.h>

#include "base/text.h"
#include "rows/filter.h"
#include "rows/filter_conditions.h"
#include "rows/filter_tokens.h"

namespace lakehand {
namespace {

constexpr std::size_t kMostFilterBytes = 100'000;
constexpr int kMostFilterDepth = 100;

struct Comparison {
  std::string_view symbol;
  Filter::Op op;
  Filter::Op swapped;  // This operator means the same with the two sides exchanged.
};

constexpr std::array<Comparison, 8> kComparisons{{
    {"=", Filter::Op::kIn, Filter::Op::kIn},
    {"==", Filter::Op::kIn, Filter::Op::kIn},
    {"!=", Filter::Op::kNotIn, Filter::Op::kNotIn},
    {"<>", Filter::Op::kNotIn, Filter::Op::kNotIn},
    {"<", Filter::Op::kLess, Filter::Op::kGreater},
    {"<=", Filter::Op::kLessOrEqual, Filter::Op::kGreaterOrEqual},
    {">", Filter::Op::kGreater, Filter::Op::kLess},
    {">=", Filter::Op::kGreaterOrEqual, Filter::Op::kLessOrEqual},
}};

// Each of these words gives a kind to the string after it. Elsewhere it may be a column's name.
constexpr std::array<std::pair<std::string_view, ValueKind>, 8> kTypeWords{{
    {"date", ValueKind::kDateOrTimestamp},
    {"timestamp", ValueKind::kDateOrTimestamp},
    {"timestamptz", ValueKind::kDateOrTimestamp},
    {"timestamp_ntz", ValueKind::kDateOrTimestamp},
    {"timestamp_ns", ValueKind::kDateOrTimestamp},
    {"time", ValueKind::kTime},
    {"uuid", ValueKind::kUuid},
    {"x", ValueKind::kBytes},
}};

// A FilterParser reads tokens from left to right. Each method that takes `is_negated` returns the filter of NOT before
// what it reads, if that is set.
class FilterParser {
 public:
  FilterParser(std::vector<FilterToken> tokens, SchemaPtr schema)
      : tokens_(std::move(tokens)), schema_(std::move(schema)) {}

  Result<Filter> Parse() {
    if (Next().Is("where") && !ResolveColumn({Next().text}, schema_)) ++next_;
    Filter filter = LH_TRY(Disjunction(false));
    if (Next().Is("limit")) return Next().Wrong("expected AND or OR").WithHint("Give the limit with --limit.");
    if (Next().kind != Kind::kEnd) return Next().Wrong("expected AND or OR");
    return filter;
  }

 private:
  using Kind = FilterToken::Kind;
  using Op = Filter::Op;

  static Op Negated(Op op, bool is_negated) { return is_negated ? OppositeOf(op) : op; }

  [[nodiscard]] const FilterToken& Next(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }

  bool Take(std::string_view keyword) {
    if (!Next().Is(keyword)) return false;
    ++next_;
    return true;
  }

  Status Expect(std::string_view keyword) {
    if (Take(keyword)) return {};
    return Next().Wrong(fmt::format("expected '{}'", keyword));
  }

  const Comparison* TakeComparison() {
    for (const Comparison& comparison : kComparisons) {
      if (Take(comparison.symbol)) return &comparison;
    }
    return nullptr;
  }

  Result<Filter> Disjunction(bool is_negated) {
    std::vector<Filter> operands;
    do {
      operands.push_back(LH_TRY(Conjunction(is_negated)));
    } while (Take("or"));
    return CombineFilters(Negated(Op::kOr, is_negated), std::move(operands));
  }

  Result<Filter> Conjunction(bool is_negated) {
    std::vector<Filter> operands;
    do {
      operands.push_back(LH_TRY(Negation(is_negated)));
    } while (Take("and"));
    return CombineFilters(Negated(Op::kAnd, is_negated), std::move(operands));
  }

  Result<Filter> Negation(bool is_negated) {
    while (Take("not")) is_negated = !is_negated;
    if (!Take("(")) return IsAtValue() ? StartingWithValue(is_negated) : StartingWithColumn(is_negated);
    if (++depth_ > kMostFilterDepth) {
      return Fail(ErrorKind::kUsage, "parentheses are nested more than {} deep", kMostFilterDepth);
    }
    Filter filter = LH_TRY(Disjunction(is_negated));
    --depth_;
    if (!Take(")")) return Next().Wrong("expected AND, OR or ')'");
    return filter;
  }

  Result<Filter> StartingWithValue(bool is_negated) {
    const FilterToken& first = Next();
    const WrittenValue value = LH_TRY(Value());
    const Comparison* comparison = TakeComparison();
    if (comparison == nullptr) {
      if (value.kind == ValueKind::kBoolean) return ConstantFilter(first.Is("true") != is_negated);
      return first.Wrong("expected a column").WithHint("A column's name goes in double quotes, or in none.");
    }
    const Op op = Negated(comparison->swapped, is_negated);
    if (!IsAtValue()) return ComparisonFilter(LH_TRY(Column()), op, {&value, 1});
    // Programs that build a condition often start it with 1 = 1.
    const WrittenValue other = LH_TRY(Value());
    const auto left = value.kind == ValueKind::kNumber ? ParseInt(value.text) : std::nullopt;
    const auto right = other.kind == ValueKind::kNumber ? ParseInt(other.text) : std::nullopt;
    if (left && right && (op == Op::kIn || op == Op::kNotIn)) return ConstantFilter((left == right) == (op == Op::kIn));
    return first.Wrong("two values are compared").WithHint("A column's name goes in double quotes, or in none.");
  }

  Result<Filter> StartingWithColumn(bool is_negated) {
    const NamedColumn column = LH_TRY(Column());
    if (const Comparison* comparison = TakeComparison()) return Compared(column, Negated(comparison->op, is_negated));
    if (Take("is")) return Is(column, Take("not") != is_negated);
    const bool has_not = Take("not");
    if (Take("in")) return In(column, has_not != is_negated);
    if (Take("between")) return Between(column, has_not != is_negated);
    if (Take("like")) return Like(column, has_not != is_negated);
    if (has_not) return Next().Wrong("expected IN, BETWEEN or LIKE");
    const bool may_stand_alone = column.type->id() == arrow::Type::BOOL || column.type->id() == arrow::Type::NA;
    if (may_stand_alone) return HasTruth(column, !is_negated);
    return Next()
        .Wrong(fmt::format("expected a comparison after {}", ColumnText(column.path)))
        .WithHint("There are =, !=, <, <=, >, >=, IS NULL, IN, BETWEEN and LIKE.");
  }

  static Result<Filter> HasTruth(const NamedColumn& column, bool truth) {
    const WrittenValue value{truth ? "true" : "false", ValueKind::kBoolean};
    return ComparisonFilter(column, Op::kIn, {&value, 1});
  }

  Result<Filter> Compared(const NamedColumn& column, Op op) {
    const WrittenValue value = LH_TRY(Value());
    return ComparisonFilter(column, op, {&value, 1});
  }

  Result<Filter> Is(const NamedColumn& column, bool is_negated) {
    if (Take("null")) return Filter{.op = Negated(Op::kIsNull, is_negated), .column = column.path};
    const bool truth = Take("true");
    if (!truth && !Take("false")) return Next().Wrong("expected NULL, TRUE or FALSE");
    Filter has_truth = LH_TRY(HasTruth(column, truth != is_negated));
    if (!is_negated) return has_truth;
    return CombineFilters(Op::kOr, {std::move(has_truth), {.op = Op::kIsNull, .column = column.path}});
  }

  Result<Filter> In(const NamedColumn& column, bool is_negated) {
    LH_TRY(Expect("("));
    std::vector<WrittenValue> values;
    do {
      values.push_back(LH_TRY(Value()));
    } while (Take(","));
    if (!Take(")")) return Next().Wrong("expected ',' or ')'");
    return ComparisonFilter(column, Negated(Op::kIn, is_negated), values);
  }

  Result<Filter> Between(const NamedColumn& column, bool is_negated) {
    Filter lower = LH_TRY(Compared(column, Negated(Op::kGreaterOrEqual, is_negated)));
    LH_TRY(Expect("AND"));
    Filter upper = LH_TRY(Compared(column, Negated(Op::kLessOrEqual, is_negated)));
    return CombineFilters(Negated(Op::kAnd, is_negated), {std::move(lower), std::move(upper)});
  }

  Result<Filter> Like(const NamedColumn& column, bool is_negated) {
    if (Next().kind != Kind::kString) return Next().Wrong("expected a pattern in single quotes");
    const std::string& pattern = tokens_[next_++].text;
    std::optional<char> escape;
    if (Take("escape")) {
      if (Next().kind != Kind::kString || Next().text.size() != 1) {
        return Next().Wrong("expected one character in single quotes");
      }
      escape = tokens_[next_++].text.front();
    }
    return LikeFilter(column, pattern, escape, is_negated);
  }

  Status RefuseFunction() const {
    if (Next().kind != Kind::kWord || !Next(1).Is("(")) return {};
    return Next().Wrong("functions are not supported").WithHint("A condition compares a column with a value.");
  }

  Result<NamedColumn> Column() {
    LH_TRY(RefuseFunction());
    ColumnPath typed;
    do {
      if (Next().kind != Kind::kWord && Next().kind != Kind::kQuotedName) return Next().Wrong("expected a column");
      typed.push_back(tokens_[next_++].text);
    } while (Take("."));
    return ResolveColumn(typed, schema_);
  }

  // Returns the kind that the next words give to the string after them, and how many they are. There may be none.
  [[nodiscard]] std::pair<std::optional<ValueKind>, std::size_t> TypeWords() const {
    const bool names_zone = (Next(1).Is("with") || Next(1).Is("without")) && Next(2).Is("time") && Next(3).Is("zone");
    const std::size_t count = names_zone ? 4 : 1;
    for (const auto& [word, kind] : kTypeWords) {
      if (Next().Is(word) && Next(count).kind == Kind::kString) return {kind, count};
    }
    return {std::nullopt, 0};
  }

  [[nodiscard]] bool IsAtValue() const {
    return Next().kind == Kind::kString || Next().kind == Kind::kNumber || Next().Is("true") || Next().Is("false") ||
           Next().Is("null") || TypeWords().first;
  }

  [[nodiscard]] Error NotAValue() const {
    const FilterToken& token = Next();
    if (token.kind != Kind::kWord && token.kind != Kind::kQuotedName) return token.Wrong("expected a value");
    if (token.Is("current_date") || token.Is("current_timestamp")) {
      return token.Wrong("functions are not supported").WithHint("Write the date or time out, as in '2025-02-12'.");
    }
    return token.Wrong(ResolveColumn({token.text}, schema_) ? "two columns cannot be compared" : "expected a value")
        .WithHint(fmt::format("Text goes in single quotes, as in '{:.80}'. In a shell, put double quotes round the "
                              "whole condition.",
                              token.text));
  }

  Result<WrittenValue> Value() {
    LH_TRY(RefuseFunction());
    if (Next().Is("null")) {
      return Next().Wrong("a comparison with NULL holds for no row").WithHint("Write IS NULL or IS NOT NULL.");
    }
    if (!IsAtValue()) return NotAValue();
    const auto [kind, words] = TypeWords();
    const FilterToken& token = Next(words);
    next_ += words + 1;
    if (token.kind == Kind::kWord) return WrittenValue{token.text, ValueKind::kBoolean};
    if (token.kind == Kind::kNumber) return WrittenValue{token.text, ValueKind::kNumber};
    std::string text = kind == ValueKind::kBytes ? LH_TRY(ParseHexBytes(token.text)) : token.text;
    return WrittenValue{std::move(text), kind};
  }

  std::vector<FilterToken> tokens_;
  SchemaPtr schema_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace

Result<Filter> ParseFilter(std::string_view text, const SchemaPtr& schema) {
  if (text.size() > kMostFilterBytes) {
    return Fail(ErrorKind::kUsage, "the condition is longer than {} bytes", fmt::group_digits(kMostFilterBytes));
  }
  return FilterParser(LH_TRY(TokenizeFilter(text)), schema).Parse();
}

}  // namespace lakehand
