#pragma once

#include <functional>

#include "base/bytes.h"
#include "base/extent.h"
#include "base/rng.h"

namespace reprise {

/// What the fuzz loop lends to an InputModel for one call.
struct MutationTools {
  Rng& rng;
  /// The largest input that the target takes. The loop discards a longer result.
  size_t max_input_bytes;
  /// Applies a few byte-level mutations to one field, which ends up no longer than `max_bytes`.
  /// They draw on the dictionaries and on the comparisons that the parent's run made.
  std::function<void(Bytes& field, size_t max_bytes)> mutate_field;
  /// A word from the dictionaries, or one that the target was seen to use. Empty if none is known.
  std::function<Bytes()> pick_keyword = [] { return Bytes(); };
  /// Where the input first differs from its parent, which is likely why it was kept. Else 0.
  size_t focus = 0;
  /// If the target uses `word`, another that it was seen to use close by. Else empty.
  std::function<Bytes(ByteView word)> pick_alternative = [](ByteView) { return Bytes(); };
};

/// What a service said to one message.
struct Reply {
  std::string code;  ///< A status, where the protocol has one.
  std::string text;  ///< Its start.
  bool is_refusal = false;
};

/// Knows the structure of a target's inputs. With a model, nothing else makes or changes them.
///
/// Results depend on the arguments alone. One thread calls at a time. An `input` is usually one
/// that the model made, but a user may have edited the queue, so any bytes must be tolerated.
class InputModel {
 public:
  virtual ~InputModel() = default;

  /// The inputs that one seed file holds. The file may already be an input, from another queue.
  /// Throws UsageError with the cause if it is unusable; the caller names the file.
  virtual std::vector<Bytes> import_seed(ByteView file) const = 0;

  /// An input from nothing. Called when there are no seeds, and now and then afterwards.
  virtual Bytes generate(const MutationTools& tools) const = 0;

  /// Inputs that go through what the model knows of the target, to be run once each.
  virtual std::vector<Bytes> tour(const MutationTools& /*tools*/) const { return {}; }

  virtual void mutate(Bytes& input, const MutationTools& tools) const = 0;

  /// Brings parts of `other`, another entry of the corpus, into `input`.
  virtual void splice(Bytes& input, ByteView other, const MutationTools& tools) const = 0;

  /// As mutate or splice, for the part of `input` after its first `kept` bytes, which end at a
  /// boundary between messages. The loop discards a result that does not start with those bytes.
  ///
  /// This version tries until a mutation happens to spare them. A model that can should do better.
  virtual void mutate_rest(Bytes& input, size_t kept, ByteView other,
                           const MutationTools& tools) const;

  /// What the target is sent, without how it is sent.
  virtual std::vector<Bytes> messages(ByteView input) const {
    return {{input.begin(), input.end()}};
  }

  /// Whether an input is a series of messages that may come in any order. If so, `join` is the
  /// inverse of `messages`.
  virtual bool holds_conversations() const { return false; }
  virtual Bytes join(const std::vector<Bytes>& /*messages*/) const { return {}; }

  /// For such a model: changes one field of a message, perhaps to one of `donor`.
  virtual void mutate_message(Bytes& /*message*/, ByteView /*donor*/,
                              const MutationTools& /*tools*/) const {}
  /// The message with other bytes for `part`, and its lengths and checksums mended.
  virtual Bytes replaced(ByteView /*message*/, Extent /*part*/, ByteView /*with*/) const {
    return {};
  }

  /// The input, changed so that it goes on past these failed checks, where the model can do that.
  virtual void pass_over(Bytes& /*input*/, const std::vector<std::string>& /*faults*/) const {}

  /// How many endings are worth trying on one prefix before other entries get their turn.
  virtual size_t most_endings() const { return SIZE_MAX; }

  /// False if reaching a counter more often is no progress, as when it takes only a repeated line.
  virtual bool values_hit_counts() const { return true; }

  /// Smaller variants of `input`, such as each with one message left out. The loop keeps one that
  /// reaches the same coverage, and asks again.
  virtual std::vector<Bytes> reductions(ByteView /*input*/) const { return {}; }
};

}  // namespace reprise
