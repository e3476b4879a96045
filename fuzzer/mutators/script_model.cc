#include "fuzzer/mutators/script_model.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "model/records.h"
#include "protocols/encoding.h"
#include "protocols/models/script_grammar.h"

namespace reprise {
namespace {

/// A run's cost grows with its lines. A seed may be longer.
constexpr size_t kMaxGrownLines = 24;
constexpr size_t kMaxOwnWordBytes = 96;

/// Changes one script, in which every line matches the grammar.
class ScriptEditor {
 public:
  ScriptEditor(const ScriptGrammar& grammar, const MutationTools& tools, ByteView input)
      : grammar_(grammar), tools_(tools), rng_(tools.rng), lines_(valid_lines(input)) {
    max_lines_ = std::max(kMaxGrownLines, lines_.size());
  }

  /// Leaves the start of the input as it is. Its words are still drawn on.
  void keep(ByteView start) {
    kept_text_ = text_of(start);
    kept_lines_ = valid_lines(start);
    const size_t count = std::min(kept_lines_.size(), lines_.size());
    lines_.erase(lines_.begin(), lines_.begin() + count);
    max_lines_ -= count;
  }

  void add_new_lines(size_t count) {
    for (size_t at = some_gap(); count > 0; --count) {
      ScriptLine line = new_line();
      line.overlaps = count > 1 && grammar_.pattern_of(line)->overlaps && rng_.one_in(3);
      insert(at++, std::move(line));
    }
  }

  void edit() {
    if (lines_.empty()) return add_new_lines(rng_.between(1, 4));
    const size_t at = rng_.below(lines_.size());
    const uint64_t choice = rng_.below(20);
    if (choice < 8) {
      add_new_lines(rng_.one_in(2) ? 1 : rng_.between(2, 4));
    } else if (choice < 12) {
      vary(lines_[at]);
    } else if (choice < 14) {
      repeat(at);
    } else if (choice < 18) {
      overlap(at);
    } else if (choice < 19) {
      std::swap(lines_[at], rng_.pick(lines_));
    } else if (lines_.size() > 1) {
      lines_.erase(lines_.begin() + at);
    }
  }

  void splice(ByteView other) {
    const Script donor = valid_lines(other);
    if (donor.empty()) return edit();
    const size_t first = rng_.one_in(2) ? 0 : rng_.below(donor.size());
    const size_t end =
        rng_.one_in(4) ? donor.size() : std::min<size_t>(first + rng_.between(1, 3), donor.size());
    size_t at = some_gap();
    for (size_t i = first; i < end; ++i) insert(at++, donor[i]);
  }

  /// Scripts would otherwise only grow, with lines that do nothing but take time.
  void maybe_cut_short() {
    if (lines_.size() > 3 && rng_.one_in(3)) lines_.resize(rng_.between(1, lines_.size() - 1));
  }

  Bytes finish() {
    while (lines_.size() > max_lines_) lines_.erase(lines_.begin() + rng_.below(lines_.size()));
    std::string text = kept_text_ + write_script(lines_);
    if (text.size() > tools_.max_input_bytes) {
      text.resize(text.rfind('\n', tools_.max_input_bytes - 1) + 1);
    }
    return to_bytes(text);
  }

 private:
  Script valid_lines(ByteView input) const {
    Script lines = parse_script(text_of(input));
    std::erase_if(lines, [&](const ScriptLine& line) { return !grammar_.pattern_of(line); });
    return lines;
  }

  /// Often the end, where the state that the script has built is there to be used.
  size_t some_gap() { return rng_.one_in(2) ? lines_.size() : rng_.between(0, lines_.size()); }

  void insert(size_t at, ScriptLine line) { lines_.insert(lines_.begin() + at, std::move(line)); }

  int64_t number_in(const ScriptGrammar::Choice& range) {
    const auto low = static_cast<uint64_t>(range.low);
    const uint64_t span = static_cast<uint64_t>(range.high) - low;
    if (span < 16) return static_cast<int64_t>(low + rng_.between(0, span));
    if (rng_.one_in(8)) return rng_.one_in(2) ? range.low : range.high;
    if (rng_.one_in(3)) return static_cast<int64_t>(low + rng_.below(span));
    // Near a power of two, or of any magnitude, on either side of zero.
    const uint64_t power = uint64_t{1} << rng_.below(std::min<int>(std::bit_width(span), 63));
    const auto size =
        static_cast<int64_t>(rng_.one_in(2) ? power + rng_.below(3) - 1 : rng_.below(power));
    const int64_t value = range.low < 0 && rng_.one_in(2) ? -size : size;
    if (value >= range.low && value <= range.high) return value;
    return static_cast<int64_t>(low + std::min<uint64_t>(size, span));
  }

  std::string own_word(const std::string& example) {
    if (rng_.one_in(10)) {
      const uint64_t copies = (uint64_t{1} << rng_.between(4, 12)) + rng_.below(3) - 1;
      return example.substr(0, example.find("\\{")) + "\\{" + std::to_string(copies) + "}";
    }
    Bytes bytes = to_bytes(example);
    tools_.mutate_field(bytes, std::max(kMaxOwnWordBytes, bytes.size()));
    std::string word;
    for (const uint8_t byte : bytes) {
      const bool is_plain = byte > ' ' && byte <= '~' && (byte != '&' || bytes.size() > 1);
      word += is_plain ? std::string(1, byte) : "\\x" + hex_byte(byte);
    }
    return word.empty() ? "\\e" : word;
  }

  /// The words that the script has for a placeholder so far.
  std::vector<std::string> words_in_use(const std::string& placeholder) const {
    std::vector<std::string> words;
    for (const Script* part : {&kept_lines_, &lines_}) {
      for (const ScriptLine& line : *part) {
        const ScriptLine& pattern = *grammar_.pattern_of(line);
        for (size_t i = 0; i < line.words.size(); ++i) {
          if (pattern.words[i] == placeholder) words.push_back(line.words[i]);
        }
      }
    }
    return words;
  }

  std::string word_for(const std::string& pattern_word) {
    const ScriptGrammar::Choice* choice = grammar_.choice(pattern_word);
    if (choice == nullptr) return pattern_word;
    // Operations meet only if they name the same things.
    if (rng_.one_in(2)) {
      const std::vector<std::string> used = words_in_use(pattern_word);
      if (!used.empty()) return rng_.pick(used);
    }
    if (choice->words.empty()) return std::to_string(number_in(*choice));
    const std::string& word = rng_.pick(choice->words);
    return choice->is_open && rng_.one_in(4) ? own_word(word) : word;
  }

  ScriptLine new_line() {
    ScriptLine line;
    for (const std::string& word : rng_.pick(grammar_.patterns()).words) {
      line.words.push_back(word_for(word));
    }
    return line;
  }

  void vary(ScriptLine& line) {
    const ScriptLine& pattern = *grammar_.pattern_of(line);
    std::vector<size_t> places;
    for (size_t i = 0; i < pattern.words.size(); ++i) {
      if (grammar_.choice(pattern.words[i]) != nullptr) places.push_back(i);
    }
    if (places.empty()) return;
    const size_t place = rng_.pick(places);
    const std::string old = line.words[place];
    const bool edits_bytes = grammar_.choice(pattern.words[place])->is_open && rng_.one_in(2);
    for (int tries = 0; tries < 4 && line.words[place] == old; ++tries) {
      line.words[place] = edits_bytes ? own_word(old) : word_for(pattern.words[place]);
    }
  }

  /// Repeats up to three lines, as they are or a little changed.
  void repeat(size_t first) {
    const size_t count = rng_.one_in(2) ? 1 : rng_.between(1, 3);
    Script copies(lines_.begin() + first, lines_.begin() + std::min(first + count, lines_.size()));
    if (rng_.one_in(2)) vary(rng_.pick(copies));
    size_t at = rng_.one_in(2) ? first + copies.size() : some_gap();
    for (size_t times = rng_.one_in(6) ? rng_.between(2, 5) : 1; times > 0; --times) {
      for (const ScriptLine& copy : copies) insert(at++, copy);
    }
  }

  /// Makes a line race with the next, with a new one, or with a variant of itself.
  void overlap(size_t at) {
    if (!grammar_.pattern_of(lines_[at])->overlaps) return vary(lines_[at]);
    ScriptLine twin = lines_[at];
    lines_[at].overlaps = !lines_[at].overlaps;
    if (!lines_[at].overlaps || (at + 1 < lines_.size() && rng_.one_in(3))) return;
    if (rng_.one_in(2)) vary(twin);
    insert(at + 1, rng_.one_in(2) ? twin : new_line());
  }

  const ScriptGrammar& grammar_;
  const MutationTools& tools_;
  Rng& rng_;
  std::string kept_text_;
  Script kept_lines_;
  Script lines_;
  size_t max_lines_;
};

class ScriptModel : public InputModel {
 public:
  explicit ScriptModel(std::string_view grammar) : grammar_(grammar) {}

  std::vector<Bytes> import_seed(ByteView file) const override {
    for (const ScriptLine& line : parse_script(text_of(file))) {
      if (grammar_.pattern_of(line) != nullptr) continue;
      const std::string text(trimmed(write_script({line})).substr(0, 80));
      throw UsageError("no operation matches `" + escaped(text) + "`; the input `help` lists them");
    }
    return {Bytes(file.begin(), file.end())};
  }

  Bytes generate(const MutationTools& tools) const override {
    ScriptEditor editor(grammar_, tools, {});
    editor.add_new_lines(tools.rng.between(2, 5));
    return editor.finish();
  }

  void mutate(Bytes& input, const MutationTools& tools) const override {
    ScriptEditor editor(grammar_, tools, input);
    editor.maybe_cut_short();
    do editor.edit();
    while (tools.rng.one_in(3));
    input = editor.finish();
  }

  void splice(Bytes& input, ByteView other, const MutationTools& tools) const override {
    ScriptEditor editor(grammar_, tools, input);
    editor.splice(other);
    if (tools.rng.one_in(2)) editor.edit();
    input = editor.finish();
  }

  void mutate_rest(Bytes& input, size_t kept, ByteView other,
                   const MutationTools& tools) const override {
    ScriptEditor editor(grammar_, tools, input);
    editor.keep(ByteView(input).first(std::min(kept, input.size())));
    if (tools.rng.one_in(4)) editor.splice(other);
    do editor.edit();
    while (tools.rng.one_in(3));
    input = editor.finish();
  }

  /// Progress is mostly one more line on the newest entries, of which there are many.
  size_t most_endings() const override { return 12; }

  bool values_hit_counts() const override { return false; }

  std::vector<Bytes> reductions(ByteView input) const override {
    const Script lines = parse_script(text_of(input));
    std::vector<Bytes> smaller;
    for (size_t count = 1; count < lines.size(); count *= 3) {
      for (size_t first = 0; first + count <= lines.size(); first += count) {
        Script fewer = lines;
        fewer.erase(fewer.begin() + first, fewer.begin() + first + count);
        smaller.push_back(to_bytes(write_script(fewer)));
      }
    }
    return smaller;
  }

 private:
  ScriptGrammar grammar_;
};

}  // namespace

std::unique_ptr<InputModel> make_script_model(std::string_view grammar) {
  return std::make_unique<ScriptModel>(grammar);
}

std::string ask_for_grammar(Executor& executor) {
  const Outcome outcome = executor.run({.input = to_bytes("help\n")});
  const std::vector<std::string_view> answers = records_in(outcome, REPRISE_RECORD_GRAMMAR);
  if (answers.empty()) {
    throw UsageError("the harness did not answer the input `help` with its grammar");
  }
  return std::string(answers[0]);
}

}  // namespace reprise
