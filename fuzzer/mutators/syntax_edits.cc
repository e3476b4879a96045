#include "fuzzer/mutators/edits.h"
#include "fuzzer/mutators/operands.h"

namespace reprise {
namespace {

/// The whole run of `belongs` bytes at or after `from`, wrapping round. Empty if none is near.
template <bool (*belongs)(uint8_t)>
Extent run_near(ByteView data, size_t from) {
  constexpr size_t kReach = 256;
  size_t start = from;
  for (size_t left = std::min(data.size(), kReach); left > 0; --left, ++start) {
    if (start >= data.size()) start = 0;
    if (!belongs(data[start])) continue;
    size_t end = start;
    while (start > 0 && belongs(data[start - 1])) --start;
    while (end < data.size() && belongs(data[end])) ++end;
    return {start, end - start};
  }
  return {};
}

bool is_separator(uint8_t byte) {
  return byte == '\n' || byte == ';' || byte == ',' || byte == ' ' || byte == 0 || byte == '&' ||
         byte == '|' || byte == '/' || byte == '>';
}

char main_separator(ByteView data) {
  const std::string_view text = text_of(data);
  return text.find('\n') == std::string_view::npos && text.find(';') != std::string_view::npos
             ? ';'
             : '\n';
}

/// A byte that may end records in `data`: the main one as a rule.
char record_separator(ByteView data, Rng& rng) {
  if (has_records(data) && !rng.one_in(6)) return main_separator(data);
  const Extent found = run_near<is_separator>(data, rng.below(data.size()));
  return found.size == 0 || rng.one_in(8) ? '\n' : static_cast<char>(data[found.start]);
}

/// The record that holds offset `at`, with its separator if it has one.
Extent record_at(ByteView data, size_t at, char separator) {
  const std::string_view text = text_of(data);
  const size_t start = at == 0 ? 0 : text.rfind(separator, at - 1) + 1;
  const size_t last = std::min(text.find(separator, at), text.size() - 1);
  return {start, last + 1 - start};
}

/// `data` must not be empty.
Extent random_record(ByteView data, char separator, Rng& rng) {
  return record_at(data, rng.below(data.size()), separator);
}

/// Often the record that made the parent new, or the last one. The data must not be empty.
Extent notable_record(const Workpiece& work, char separator) {
  const size_t last = work.data.size() - 1;
  const size_t offsets[] = {std::min(work.focus + 1, last), last, work.offset(), work.offset()};
  return record_at(work.data, work.rng.pick(offsets), separator);
}

/// Puts `record` between two records, or after the last.
void insert_record(const Workpiece& work, Bytes record, char separator) {
  const auto ends_record = [&](const Bytes& bytes) { return text_of(bytes).ends_with(separator); };
  if (!ends_record(record)) record.push_back(separator);
  if (!work.data.empty() && !work.rng.one_in(3)) {
    work.insert(random_record(work.data, separator, work.rng).start, record);
    return;
  }
  if (!work.data.empty() && !ends_record(work.data)) work.data.push_back(separator);
  work.insert(work.data.size(), record);
}

Bytes random_number_text(Rng& rng) {
  const int64_t value = rng.one_in(3) ? rng.pick(kBoundaryValues)
                                      : static_cast<int64_t>(rng.below(rng.one_in(2) ? 4 : 300));
  return to_bytes(std::to_string(value));
}

/// A token, a word that the parent or the donor uses, or a number.
Bytes random_word(const Workpiece& work) {
  Bytes word;
  if (work.rng.one_in(3)) {
    word = work.tokens.pick(work.rng);
  } else if (work.rng.one_in(2)) {
    const ByteView source = work.rng.one_in(3) ? work.donor : ByteView(work.data);
    word = copy_of(source, run_near<is_word_byte>(source, work.rng.below(source.size())));
  }
  return word.empty() ? random_number_text(work.rng) : word;
}

bool insert_token(const Workpiece& work) {
  const Bytes token = work.tokens.pick(work.rng);
  work.insert(work.gap(), token);
  return !token.empty();
}

bool overwrite_with_token(const Workpiece& work) {
  const Bytes token = work.tokens.pick(work.rng);
  overwrite_at(work.data, work.offset(0), token);
  return !token.empty();
}

/// An edit of its own, so that its share can grow in a target where it pays.
bool place_program_string(const Workpiece& work) {
  if (work.tokens.program_strings().empty()) return false;
  const Bytes& text = work.rng.pick(work.tokens.program_strings());
  const size_t at = work.rng.one_in(4) ? 0 : work.gap();
  const Extent places[] = {{at, 0},
                           {at, std::min(text.size(), work.data.size() - at)},
                           run_near<is_word_byte>(work.data, at)};
  replace_extent(work.data, work.rng.pick(places), text);
  return true;
}

bool replace_word(const Workpiece& work) {
  const Extent word = run_near<is_word_byte>(work.data, work.offset(0));
  if (word.size == 0) return false;
  replace_extent(work.data, word, random_word(work));
  return true;
}

bool add_word(const Workpiece& work) {
  const Extent word = run_near<is_word_byte>(work.data, work.offset(0));
  if (word.size == 0) return false;
  Bytes added = random_word(work);
  added.insert(added.begin(), work.rng.one_in(2) ? ' ' : work.tokens.pick_byte(work.rng));
  work.insert(word.end(), added);
  return true;
}

bool change_number(const Workpiece& work) {
  const Extent digits = run_near<is_decimal_digit>(work.data, work.offset(0));
  if (digits.size == 0) return false;
  uint64_t value = 0;
  for (size_t i = digits.start; i < digits.end(); ++i) value = value * 10 + (work.data[i] - '0');
  const uint64_t near[] = {value + 1, value - 1, value * 2, value / 2, value * 10 + 9, -value};
  const Bytes text = work.rng.one_in(2)
                         ? random_number_text(work.rng)
                         : to_bytes(std::to_string(static_cast<int64_t>(work.rng.pick(near))));
  replace_extent(work.data, digits, text);
  return true;
}

bool replace_operand(const Workpiece& work) {
  if (work.comparisons.empty()) return false;
  std::vector<Replacement> found;
  found.reserve(16);
  for (int attempt = 0; attempt < 4 && found.empty(); ++attempt) {
    const OperandSearch search{work.data, work.offset(0)};
    find_replacements(work.rng.pick(work.comparisons), search, found);
    std::erase_if(found, [&](const Replacement& item) { return item.padding > work.room(); });
  }
  if (found.empty()) return false;
  const Replacement& any = work.rng.pick(found);
  const Replacement& surest = *std::ranges::min_element(found, {}, &Replacement::doubt);
  (work.rng.one_in(3) ? any : surest).apply(work.data);
  return true;
}

/// A command made of a token and up to two arguments.
bool add_record(const Workpiece& work) {
  Bytes record = work.tokens.pick(work.rng);
  if (record.empty()) return false;
  for (size_t arguments = work.rng.below(3); arguments > 0; --arguments) {
    if (record.back() != ' ') record.push_back(' ');
    replace_extent(record, {record.size(), 0}, random_word(work));
  }
  insert_record(work, std::move(record), record_separator(work.data, work.rng));
  return true;
}

bool copy_record_from(const Workpiece& work, ByteView source) {
  if (source.empty()) return false;
  const char separator = record_separator(source, work.rng);
  insert_record(work, copy_of(source, random_record(source, separator, work.rng)), separator);
  return true;
}

bool duplicate_record(const Workpiece& work) { return copy_record_from(work, work.data); }

bool splice_record(const Workpiece& work) { return copy_record_from(work, work.donor); }

bool insert_known_record(const Workpiece& work) {
  Bytes record = work.tokens.pick_record(work.rng);
  if (record.empty()) return false;
  insert_record(work, std::move(record), main_separator(work.data));
  return true;
}

/// A copy of a record with one word changed: often the same arguments under another command.
bool vary_record(const Workpiece& work) {
  const Bytes token = work.tokens.pick(work.rng);
  if (token.empty() || work.data.empty()) return false;
  const char separator = record_separator(work.data, work.rng);
  Bytes record = copy_of(work.data, notable_record(work, separator));
  const size_t near = work.rng.one_in(2) ? 0 : work.rng.below(record.size());
  replace_extent(record, run_near<is_word_byte>(record, near), token);
  insert_record(work, std::move(record), separator);
  return true;
}

bool repeat_record(const Workpiece& work) {
  if (work.data.empty()) return false;
  const char separator = record_separator(work.data, work.rng);
  const Extent extent = notable_record(work, separator);
  Bytes record = copy_of(work.data, extent);
  if (!text_of(record).ends_with(separator)) record.push_back(separator);
  const Bytes copies = repeated(record, work.length(work.room() / record.size()));
  work.insert(extent.start, copies);
  return !copies.empty();
}

bool move_or_erase_record(const Workpiece& work) {
  if (work.data.empty()) return false;
  const char separator = record_separator(work.data, work.rng);
  const Extent extent = notable_record(work, separator);
  if (extent.size == work.data.size()) return false;
  Bytes record = copy_of(work.data, extent);
  replace_extent(work.data, extent, {});
  if (work.rng.one_in(2)) insert_record(work, std::move(record), separator);
  return true;
}

}  // namespace

std::span<const Edit> syntax_edits() {
  static constexpr Edit kEdits[] = {
      {insert_token, 2},         {overwrite_with_token, 1.5},
      {replace_word, 1.5},       {add_word, 1},
      {change_number, 1.5},      {replace_operand, 4},
      {add_record, 2},           {duplicate_record, 1.5},
      {splice_record, 2},        {vary_record, 1.5},
      {repeat_record, 1.2},      {move_or_erase_record, 1},
      {place_program_string, 1},
  };
  return kEdits;
}

std::span<const Edit> record_edits() {
  static constexpr Edit kEdits[] = {
      {insert_known_record, 10}, {vary_record, 3},     {splice_record, 1},
      {duplicate_record, 0.5},   {repeat_record, 0.5}, {move_or_erase_record, 1.5},
      {add_record, 1},
  };
  return kEdits;
}

bool has_records(ByteView input) {
  return text_of(input).find(main_separator(input)) != std::string_view::npos;
}

void learn_records(ByteView input, std::optional<size_t> focus, Tokens& tokens, Rng& rng) {
  constexpr size_t kMaxSeedBytes = 4096;
  if (input.empty()) return;
  const char separator = main_separator(input);
  const auto learn_at = [&](size_t at) {
    const Extent extent = record_at(input, at, separator);
    const bool is_ended = text_of(input)[extent.end() - 1] == separator;
    tokens.learn_record(input.subspan(extent.start, extent.size - is_ended), !focus, rng);
    return extent.end();
  };
  if (focus) {
    learn_at(std::min(*focus + 1, input.size() - 1));
    return;
  }
  for (size_t at = 0; at < std::min(input.size(), kMaxSeedBytes);) at = learn_at(at);
}

void cut_something(Bytes& data, Rng& rng) {
  const size_t size = std::max<size_t>(1, data.size() * 3 / 4 >> rng.below(4));
  Extent cut{rng.between(0, data.size() - size), size};
  if (rng.one_in(3)) {
    cut.start = data.size() - size;
  } else if (rng.one_in(2)) {
    const char separator = record_separator(data, rng);
    const Extent first = random_record(data, separator, rng);
    const Extent second = random_record(data, separator, rng);
    const size_t start = std::min(first.start, second.start);
    const Extent records{start, std::max(first.end(), second.end()) - start};
    if (records.size < data.size()) cut = records;
  }
  replace_extent(data, cut, {});
}

}  // namespace reprise
