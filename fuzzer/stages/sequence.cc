#include <cmath>

#include "fuzzer/sequences/repertoire.h"
#include "fuzzer/sequences/weighted_pick.h"
#include "fuzzer/stages/stage.h"

namespace reprise {
namespace {

using Messages = std::vector<Bytes>;

/// A sequence adds what takes this much virtual time, within these bounds.
constexpr uint64_t kSequenceNs = 8'000'000;
constexpr size_t kLeastNewMessages = 32;
constexpr size_t kMostNewMessages = 128;
constexpr size_t kMaxPrefixMessages = 96;
constexpr size_t kMaxPhraseMessages = 12;
constexpr size_t kMaxLandmarks = 192;
constexpr double kMostAbsent = 0.4;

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
  double appetite() const override {
    if (repertoire_.size() < 2) return 0;
    return std::max(0.15, 3000 / (1000.0 + static_cast<double>(search_.runs)));
  }

  void plan_own_run(Round& round) override {
    const size_t style = styles_.pick(search_.rng);
    Messages messages = compose(static_cast<Style>(style));
    Bytes input = join_within(model_, messages, search_.options.target.max_input_bytes);
    search_.pass_known_faults(input);
    search_.offer(round.plain, {.stage = this, .tag = style}, {std::move(input)});
  }

  void observe(const Trial& trial, const Testcase& testcase, const Outcome& outcome) override {
    if (outcome.verdict != Verdict::ok || trial.purpose == Purpose::study) return;
    const bool is_own = trial.stage == this;
    if (!is_own && trial.is_mutation() && outcome.new_blocks.empty()) return;
    const std::vector<Exchange> exchanges = exchanges_of(model_, testcase.input, outcome);
    if (exchanges.empty()) return;
    const bool is_seed = search_.is_seed(trial);
    if (is_seed || is_own) pace_.note_run(outcome, exchanges.size());
    if (is_seed) {
      for (const Exchange& exchange : exchanges) repertoire_.add(exchange.message, true);
      if (exchanges.size() > 1) add_landmark(exchanges, exchanges.size(), 1);
    }
    if (!search_.options.feedback) return;
    const size_t finds = learn_landmarks(exchanges);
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

  size_t learn_landmarks(const std::vector<Exchange>& exchanges) {
    std::set<size_t> novel;
    for (size_t i = 0; i < exchanges.size(); ++i) {
      if (!exchanges[i].new_blocks.empty()) novel.insert(i);
    }
    for (const size_t i : repertoire_.note_replies(exchanges)) novel.insert(i);
    // What was found late is hard to reach. What only a changed request reached needs no history.
    const double lateness = std::log2(2.0 + static_cast<double>(search_.runs));
    for (const size_t i : novel) {
      const auto& [message, reply, new_blocks] = exchanges[i];
      const bool is_refused = reply && reply->is_refusal;
      if (repertoire_.knows(message)) {
        add_landmark(exchanges, i + 1, lateness * lateness * (is_refused ? 0.25 : 1));
      } else if (!is_refused) {
        repertoire_.add(message, false);
      }
    }
    return novel.size();
  }

  void add_landmark(const std::vector<Exchange>& exchanges, size_t count, double worth) {
    if (landmarks_.size() == kMaxLandmarks) {
      landmarks_.erase(std::ranges::min_element(landmarks_, {}, &Landmark::weight));
    }
    Landmark& landmark = landmarks_.emplace_back(Landmark{.worth = worth});
    for (size_t i = count - std::min(count, kMaxPrefixMessages); i < count; ++i) {
      landmark.history.push_back(exchanges[i].message);
    }
  }

  const Messages& pick_history() {
    Landmark& chosen = pick_weighted(search_.rng, landmarks_,
                                     [](const Landmark& one) { return std::pow(one.weight(), 2); });
    ++chosen.uses;
    return chosen.history;
  }

  Bytes mutant_of(Bytes message, const Bytes& donor) {
    search_.inputs.mutate_message(message, {.donor = donor}, search_.rng);
    return message;
  }

  Messages compose(Style style) {
    Rng& rng = search_.rng;
    Repertoire::Walk walk = repertoire_.start_walk(rng.fraction() * kMostAbsent, rng);
    const bool follows_landmark = style != Style::plain && !landmarks_.empty();
    const Messages history = follows_landmark ? pick_history() : Messages();
    const size_t affordable = pace_.affordable_messages(search_.options.target);
    Messages messages;
    if (history.size() < affordable && (style == Style::from_landmark || rng.one_in(4)))
      messages = history;
    const size_t goal =
        std::clamp<size_t>(affordable, 2,
                           messages.size() + std::clamp(pace_.messages_in(kSequenceNs),
                                                        kLeastNewMessages, kMostNewMessages));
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
        const Bytes& request = repertoire_.next(walk, rng);
        messages.push_back(mutant_of(request, messages.empty() ? request : rng.pick(messages)));
      } else {
        messages.push_back(repertoire_.next(walk, rng));
      }
    }
    return messages;
  }

  const InputModel& model_;
  Repertoire repertoire_;
  std::vector<Landmark> landmarks_;
  Bandit styles_{{3, 3, 2, 2}};  ///< By Style.
  Pace pace_;
};

}  // namespace

void add_sequence_stages(SearchState& search, Stages& stages) {
  const InputModel* model = search.options.model;
  if (model == nullptr || !model->holds_conversations()) return;
  stages.push_back(std::make_unique<SequenceStage>(search));
}

}  // namespace reprise
