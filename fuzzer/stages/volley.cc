#include <bit>

#include "fuzzer/stages/stage.h"
#include "fuzzer/volleys/variants.h"
#include "fuzzer/volleys/veins.h"

namespace reprise {
namespace {

constexpr size_t kVolleyMessages = 48;
constexpr size_t kVariantsPerGroup = 8;
constexpr ptrdiff_t kMaxExemplarWords = 24;
/// Volleys that were planned and never ran are forgotten after this many more.
constexpr size_t kMaxPendingVolleys = 4096;
constexpr size_t kSeedBlocks = 64;  ///< What each request of a seed counts for.

/// Many variants of single requests in one run, for code that a request's bytes decide.
///
/// Each new block is traced to the message that reached it, so one run does the work of dozens. A
/// variant that finds one becomes an Exemplar, and opens Veins.
///
/// A run is a row of *groups*, each of a few variants of one exemplar. Some groups end with the
/// exemplar itself as a *control*: if its reply has changed, it needs more of its conversation.
class VolleyStage : public Stage {
 public:
  explicit VolleyStage(SearchState& search)
      : Stage(search, {.name = "volley", .is_long = true, .sees_all_runs = true}),
        model_(*search.options.model),
        variants_(search, exemplars_),
        veins_(model_, search.inputs) {}

  double appetite() const override { return exemplars_.empty() ? 0 : 0.15 + 12 * fruitful_share_; }

  void plan_own_run(Round& round) override {
    const TargetSettings& target = search_.options.target;
    const size_t affordable = pace_.affordable_messages(target);
    const size_t goal = std::clamp<size_t>(affordable, 1, kVolleyMessages);
    // A haul is sent whole, and each of its variants may bring its own conversation.
    const size_t haul = std::clamp<size_t>(affordable / 3, 1, kVariantsPerGroup);
    Volley volley;
    for (size_t groups = 0; volley.messages.size() < goal && groups < goal; ++groups) {
      const auto source = static_cast<Source>(sources_.pick(search_.rng));
      if (source == Source::model) {
        add_generated(volley);
      } else {
        add_group(volley, goal, source == Source::vein ? veins_.dig(haul) : std::nullopt);
      }
    }
    Bytes input = join_within(model_, volley.messages, target.max_input_bytes);
    if (volley.messages.empty()) return;
    search_.pass_known_faults(input);
    search_.offer(round.plain, {.stage = this, .tag = ++planned_}, {std::move(input)});
    pending_.emplace(planned_, std::move(volley.shots));
    if (pending_.size() > kMaxPendingVolleys) pending_.erase(pending_.begin());
  }

  void observe(const Trial& trial, const Testcase& testcase, const Outcome& outcome) override {
    const bool is_own = trial.stage == this;
    const bool is_seed = search_.is_seed(trial);
    if (!is_own && !is_seed && (outcome.new_blocks.empty() || !search_.options.feedback)) return;
    const std::vector<Exchange> exchanges = exchanges_of(model_, testcase.input, outcome);
    if ((is_own || is_seed) && !exchanges.empty()) pace_.note_run(outcome, exchanges.size());
    if (!is_own) return take_requests(exchanges, is_seed);
    const auto volley = pending_.extract(trial.tag);
    if (!volley || !search_.options.feedback) return;
    bool has_paid = false;
    for (const Shot& shot : volley.mapped()) {
      if (shot.end > exchanges.size()) break;
      const size_t blocks = judge(shot, exchanges);
      const Source source = shot.vein       ? Source::vein
                            : shot.exemplar ? Source::exemplar
                                            : Source::model;
      sources_.record(Bandit::ArmSet{1} << static_cast<int>(source), std::bit_width(blocks));
      has_paid |= blocks > 0;
    }
    fruitful_share_ += (has_paid - fruitful_share_) / 8;
  }

 private:
  using Setting = Exemplar::Setting;

  enum class Source { exemplar, vein, model };

  /// One variant or control in a volley, or some requests that the model made from nothing.
  struct Shot {
    Exemplar* exemplar = nullptr;
    Setting setting = Setting::alone;
    size_t index = 0;
    size_t end = 0;  ///< Of the messages whose blocks are its doing.
    EditTraits edit;
    std::optional<Veins::Id> vein;
    bool is_control = false;
  };

  struct Volley {
    std::vector<Bytes> messages;
    std::vector<Shot> shots;

    void add(const std::vector<Bytes>& more) {
      messages.insert(messages.end(), more.begin(), more.end());
    }
  };

  Setting setting_for(const Exemplar& exemplar) {
    Rng& rng = search_.rng;
    if (!search_.options.feedback) return static_cast<Setting>(rng.below(3));
    if (rng.one_in(12)) return exemplar.setting == Setting::own ? Setting::shared : Setting::own;
    return exemplar.setting;
  }

  void add_generated(Volley& volley) {
    for (const size_t goal = volley.messages.size() + kVariantsPerGroup / 2;
         volley.messages.size() < goal;) {
      const std::vector<Bytes> messages = model_.messages(search_.inputs.generate(search_.rng));
      if (messages.empty()) return;
      volley.shots.push_back(
          {.index = volley.messages.size(), .end = volley.messages.size() + messages.size()});
      volley.add(messages);
    }
  }

  void add_group(Volley& volley, size_t goal, const std::optional<Veins::Haul>& haul) {
    Rng& rng = search_.rng;
    Exemplar& exemplar = haul ? *haul->exemplar : exemplars_.select(rng);
    const Setting setting = setting_for(exemplar);
    const size_t first = volley.messages.size();
    const auto add_shot = [&](Bytes message, Shot shot) {
      const bool is_first = volley.messages.size() == first;
      if (setting == Setting::own || (setting == Setting::shared && is_first))
        volley.add(exemplar.before);
      shot.index = volley.messages.size();
      volley.messages.push_back(std::move(message));
      if (setting == Setting::own) volley.add(exemplar.after);
      shot.end = volley.messages.size();
      volley.shots.push_back(shot);
    };
    const size_t count = haul ? haul->variants.size() : kVariantsPerGroup;
    for (size_t i = 0; i < count && (haul || volley.messages.size() < goal); ++i) {
      std::optional<Variant> variant = haul ? Variant{haul->variants[i]} : variants_.make(exemplar);
      if (!variant || !tried_.insert(hash64(variant->message))) continue;
      add_shot(std::move(variant->message),
               {.exemplar = &exemplar,
                .setting = setting,
                .edit = variant->edit,
                .vein = haul ? std::optional(haul->vein) : std::nullopt});
    }
    const bool is_unsure = setting != exemplar.setting || exemplar.spent_messages < 32;
    if (!haul && exemplar.reply_kind && setting != Setting::own && !exemplar.before.empty() &&
        (is_unsure || rng.one_in(4))) {
      add_shot(exemplar.message, {.exemplar = &exemplar, .setting = setting, .is_control = true});
    }
    if (!haul) exemplar.spent_messages += std::max(volley.messages.size() - first, count);
  }

  /// Returns how many new blocks are its doing.
  size_t judge(const Shot& shot, std::span<const Exchange> exchanges) {
    exchanges = exchanges.subspan(shot.index, shot.end - shot.index);
    std::vector<uint32_t> blocks;
    for (const Exchange& exchange : exchanges) {
      std::ranges::copy(exchange.new_blocks, std::back_inserter(blocks));
    }
    if (shot.exemplar == nullptr) {
      take_requests(exchanges, false);
    } else if (!shot.is_control) {
      variants_.record(shot.edit, blocks.size());
      if (!blocks.empty()) take_variant(shot, exchanges.front(), blocks);
    } else if (const std::optional<Reply>& reply = exchanges.front().reply) {
      const auto more = static_cast<Setting>(static_cast<int>(shot.setting) + 1);
      shot.exemplar->setting = kind_of(*reply) == shot.exemplar->reply_kind ? shot.setting : more;
    }
    return blocks.size();
  }

  void take_variant(const Shot& shot, const Exchange& own, const std::vector<uint32_t>& blocks) {
    Exemplar& parent = *shot.exemplar;
    Exemplar find{.before = parent.before, .after = parent.after};
    find.take(own);
    find.setting = own.new_blocks.empty() ? Setting::own : parent.setting;
    Exemplar* kept = keep(std::move(find), blocks, blocks.size());
    if (shot.vein) {
      veins_.reward(*shot.vein);
    } else {
      parent.worth += std::bit_width(blocks.size());
      if (kept != nullptr) veins_.open_at_change(*kept, parent.message);
    }
  }

  void take_requests(std::span<const Exchange> exchanges, bool is_seed) {
    for (size_t i = 0; i < exchanges.size(); ++i) {
      const std::vector<uint32_t>& blocks = exchanges[i].new_blocks;
      if (!is_seed && blocks.empty()) continue;
      Exemplar* kept =
          keep(Exemplars::cut_from(exchanges, i), blocks, is_seed ? kSeedBlocks : blocks.size());
      if (kept != nullptr && is_seed) veins_.open_at_words(*kept);
    }
  }

  Exemplar* keep(Exemplar exemplar, const std::vector<uint32_t>& blocks, size_t counted_blocks) {
    exemplar.worth = Exemplars::worth_of(counted_blocks);
    exemplar.words = search_.words_of(blocks);
    // The comparison that stopped it is among the last that it reached.
    if (std::ssize(exemplar.words) > kMaxExemplarWords)
      exemplar.words.erase(exemplar.words.begin(), exemplar.words.end() - kMaxExemplarWords);
    return exemplars_.add(std::move(exemplar));
  }

  const InputModel& model_;
  Exemplars exemplars_;
  VariantMaker variants_;
  Veins veins_;
  Bandit sources_{{5, 4, 1.5}};  ///< By Source.
  Pace pace_;
  RecentSet tried_;
  std::map<size_t, std::vector<Shot>> pending_;  ///< By Trial::tag.
  size_t planned_ = 0;
  double fruitful_share_ = 0.1;  ///< Of recent volleys.
};

}  // namespace

void add_volley_stages(SearchState& search, Stages& stages) {
  const InputModel* model = search.options.model;
  // Only blocks can be traced to a message.
  if (model == nullptr || !model->holds_conversations() || !search.options.watches_programs) return;
  stages.push_back(std::make_unique<VolleyStage>(search));
}

}  // namespace reprise
