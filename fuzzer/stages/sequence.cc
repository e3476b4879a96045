#include <cmath>

#include "fuzzer/sequences/repertoire.h"
#include "fuzzer/sequences/weighted_pick.h"
#include "fuzzer/stages/stage.h"

namespace reprise {
namespace {

using Messages = std::vector<Bytes>;

constexpr size_t kNewMessages = 64;
constexpr size_t kMaxPrefixMessages = 96;
constexpr size_t kMaxPhraseMessages = 12;
constexpr size_t kMaxLandmarks = 192;
constexpr double kMostAbsent = 0.4;
/// A sequence must stay well below the timeout, or its length alone would make it a hang.
constexpr uint64_t kTimeoutsPerSequence = 8;

/// Long conversations of requests that the service understands, for bugs that lie in their order.
///
/// A refused request costs little, so a run tries many. Each run draws on only some of the requests
/// (swarm testing), since a deep state needs some to be absent as much as others to be there.
///
/// A *landmark* is the history of a run up to a request that reached a new block or drew a new kind
/// of reply. It stands for a state of the service. Later runs start from a whole landmark, or
/// repeat its last few requests as a *phrase*, each time with another request after it.
class SequenceStage : public Stage {
 public:
  explicit SequenceStage(SearchState& search)
      : Stage(search, {.name = "sequence", .is_long = true, .sees_all_runs = true}),
        model_(*search.options.model) {}

  /// Its runs are dear, so it starts with most of them and keeps only what it earns.
  bool open_round(Round& round, double merit) override {
    if (repertoire_.size() < 2) return false;
    const double odds = merit * std::max(0.15, 3000 / (1000.0 + static_cast<double>(search_.runs)));
    const double share = std::min(odds / (1 + odds), 0.8);
    for (owed_runs_ += share * static_cast<double>(search_.round_size()); owed_runs_ >= 1;
         --owed_runs_) {
      const size_t style = styles_.pick(search_.rng);
      search_.offer(round.plain, {.stage = this, .tag = style},
                    {joined(compose(static_cast<Style>(style)))});
    }
    return false;
  }

  void observe(const Trial& trial, const Testcase& testcase, const Outcome& outcome) override {
    if (outcome.verdict != Verdict::ok || trial.purpose == Purpose::study) return;
    const bool is_own = trial.stage == this;
    if (!is_own && trial.is_mutation() && outcome.new_blocks.empty()) return;
    const Messages messages = model_.messages(testcase.input);
    if (messages.empty()) return;
    const bool is_seed = trial.purpose == Purpose::seed ||
                         (trial.purpose == Purpose::load && search_.corpus[trial.parent].is_seed);
    if (is_seed || is_own) {
      message_ns_ = std::max(message_ns_ - message_ns_ / 16, outcome.busy_ns / messages.size());
    }
    if (is_seed) {
      for (const Bytes& message : messages) repertoire_.add(message, true);
      if (messages.size() > 1) add_landmark(messages, messages.size(), 1);
    }
    if (!search_.options.feedback) return;
    const size_t finds = learn_landmarks(messages, testcase, outcome);
    if (is_own)
      styles_.record(Bandit::ArmSet{1} << trial.tag,
                     static_cast<double>(std::min<size_t>(finds, 4)));
  }

 private:
  enum class Style { plain, from_landmark, phrases, mutants };

  struct Landmark {
    Messages history;
    double worth = 1;
    uint32_t uses = 0;

    double weight() const { return worth / (4 + uses); }
  };

  size_t learn_landmarks(const Messages& messages, const Testcase& testcase,
                         const Outcome& outcome) {
    const std::vector<Reply> replies = model_.replies(outcome.output);
    const bool has_replies = replies.size() == messages.size();
    std::set<size_t> novel;
    for (const size_t offset :
         std::set(outcome.new_block_offsets.begin(), outcome.new_block_offsets.end())) {
      if (offset > testcase.input.size()) break;
      const size_t index = model_.messages(ByteView(testcase.input).first(offset)).size();
      if (index < messages.size()) novel.insert(index);
    }
    if (has_replies) {
      for (const size_t i : repertoire_.note_replies(messages, replies)) novel.insert(i);
    }
    // What was found late is hard to reach. What only a changed request reached needs no history.
    const double lateness = std::log2(2.0 + static_cast<double>(search_.runs));
    for (const size_t i : novel) {
      const bool is_refused = has_replies && replies[i].is_refusal;
      if (repertoire_.knows(messages[i])) {
        add_landmark(messages, i + 1, lateness * lateness * (is_refused ? 0.25 : 1));
      } else if (!is_refused) {
        repertoire_.add(messages[i], false);
      }
    }
    return novel.size();
  }

  void add_landmark(const Messages& messages, size_t count, double worth) {
    if (landmarks_.size() == kMaxLandmarks) {
      landmarks_.erase(std::ranges::min_element(landmarks_, {}, &Landmark::weight));
    }
    const auto end = messages.begin() + static_cast<ptrdiff_t>(count);
    landmarks_.push_back(
        {{end - static_cast<ptrdiff_t>(std::min(count, kMaxPrefixMessages)), end}, worth});
  }

  const Messages& pick_history() {
    Landmark& chosen = pick_weighted(search_.rng, landmarks_,
                                     [](const Landmark& one) { return std::pow(one.weight(), 2); });
    ++chosen.uses;
    return chosen.history;
  }

  void add_mutant(Messages& messages, const Bytes& message) {
    Rng& rng = search_.rng;
    Bytes input = model_.join({message});
    search_.inputs.mutate(input, {{}, search_.corpus.pick_donor(rng).testcase.input}, rng);
    Messages mutants = model_.messages(input);
    std::erase(mutants, message);
    if (!mutants.empty()) messages.push_back(std::move(rng.pick(mutants)));
  }

  Messages compose(Style style) {
    Rng& rng = search_.rng;
    Repertoire::Walk walk = repertoire_.start_walk(rng.fraction() * kMostAbsent, rng);
    const bool follows_landmark = style != Style::plain && !landmarks_.empty();
    const Messages history = follows_landmark ? pick_history() : Messages();
    const size_t affordable =
        search_.options.target.timeout_ns / kTimeoutsPerSequence / (message_ns_ + 1);
    Messages messages;
    if (history.size() < affordable && (style == Style::from_landmark || rng.one_in(4)))
      messages = history;
    const size_t goal = std::clamp<size_t>(affordable, 2, messages.size() + kNewMessages);
    for (size_t tries = 0; messages.size() < goal && tries < 2 * goal; ++tries) {
      if (style == Style::phrases && follows_landmark) {
        const size_t most = std::min({history.size(), kMaxPhraseMessages, goal - messages.size()});
        messages.insert(messages.end(),
                        history.end() - static_cast<ptrdiff_t>(rng.between(1, most)),
                        history.end());
      }
      if (rng.one_in(24)) {
        std::ranges::move(model_.messages(search_.inputs.generate(rng)),
                          std::back_inserter(messages));
      } else if (style == Style::mutants && rng.one_in(2)) {
        add_mutant(messages, repertoire_.next(walk, rng));
      } else {
        messages.push_back(repertoire_.next(walk, rng));
      }
    }
    return messages;
  }

  Bytes joined(Messages messages) const {
    Bytes input = model_.join(messages);
    while (input.size() > search_.options.target.max_input_bytes && messages.size() > 1) {
      messages.resize(messages.size() * 3 / 4);
      input = model_.join(messages);
    }
    return input;
  }

  const InputModel& model_;
  Repertoire repertoire_;
  std::vector<Landmark> landmarks_;
  Bandit styles_{{3, 3, 2, 2}};  ///< By Style.
  uint64_t message_ns_ = 0;      ///< What a request has cost lately, at worst.
  double owed_runs_ = 0;
};

}  // namespace

void add_sequence_stages(SearchState& search, Stages& stages) {
  const InputModel* model = search.options.model;
  if (model == nullptr || !model->holds_conversations()) return;
  stages.push_back(std::make_unique<SequenceStage>(search));
}

}  // namespace reprise
