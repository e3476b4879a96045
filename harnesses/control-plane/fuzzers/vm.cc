// The operations of the four VM management fuzzers.
#include "vm_judge.h"

namespace plane {
namespace {

using kit::Choice;
using kit::Operation;
using kit::Step;

const Choice kUsers("user", "alice bob carol");
/// `owner` is whoever owns the line's VM, which makes most lines of a script permitted.
const Choice kActors("actor", "owner owner alice bob carol");
const Choice kVms("vm", "web web db");
const Choice kLevels("level", "None ReadOnly Operator Manager Owner");
const Choice kVerbs("verb", "create boot start stop delete transfer");

template <Verb verb>
void act(const Step& step) {
  perform(step, {verb, user_named(step[0], step[1]), step[1]});
}

const Operation kCreate(kVmFuzzers, "create <user> <vm> &", act<Verb::create>);
const Operation kDelete(kVmFuzzers, "delete <actor> <vm> &", act<Verb::remove>);
const Operation kBoot("vm-lifecycle", "boot <actor> <vm> &", act<Verb::boot>);
const Operation kStart("vm-signatures vm-permissions vm-lifecycle", "start <actor> <vm> &",
                       act<Verb::start>);
const Operation kStop("vm-signatures vm-permissions vm-lifecycle", "stop <actor> <vm> &",
                      act<Verb::stop>);
const Operation kGet("vm-lifecycle", "get <actor> <vm> &", act<Verb::get>);

const Operation kTransfer("vm-signatures vm-permissions vm-transfer",
                          "transfer <actor> <user> <vm> &", [](const Step& step) {
                            perform(step, {Verb::transfer, user_named(step[0], step[2]), step[2],
                                           user_named(step[1])});
                          });

const Operation kGrant("vm-permissions vm-transfer", "grant <actor> <vm> <user> <level> &",
                       [](const Step& step) {
                         Action action{Verb::grant, user_named(step[0], step[1]), step[1],
                                       user_named(step[2])};
                         while (step[3] != kLevelNames[action.level])
                           action.level = Level(action.level + 1);
                         perform(step, action);
                       });

const Operation kOpen("vm-permissions", "open <user> &",
                      [](const Step& step) { perform(step, {Verb::open, user_named(step[0])}); });
const Operation kClose("vm-permissions vm-transfer", "close <user> &",
                       [](const Step& step) { perform(step, {Verb::close, user_named(step[0])}); });

/// A transfer goes to the next user.
Action action_of(const std::string& user, const std::string& verb, const std::string& vm) {
  const User actor = user_named(user, vm);
  return {verb_named(verb), actor, vm, User((actor + 1) % kUserCount)};
}

const Choice kDamages("damage", "bit recovery-id zero short absent");

/// The first two often recover to some other key, whose holder may do what anyone may.
const Operation kDamage(
    "vm-signatures", "damage <damage> <actor> <verb> <vm>", [](const Step& step) {
      Action action = action_of(step[1], step[2], step[3]);
      Call call = call_for(action);
      sign(call, action.actor);
      action.actor = kStranger;
      if (step[0] == "bit") {
        call.signature[40] ^= 1;
      } else if (step[0] == "recovery-id") {
        call.recovery_id ^= 1;
      } else {
        call.signature.assign(step[0] == "zero" ? 64 : step[0] == "short" ? 31 : 0, '\0');
        action.flaw = Denial::forged;
      }
      perform(step, action, call);
    });

const Choice kParts("part", "payload route");

/// Sends an action under the signature of another, which differs in the VM or in the verb.
const Operation kSwap("vm-signatures", "swap <part> <actor> <verb> <vm>", [](const Step& step) {
  Action action = action_of(step[1], step[2], step[3]);
  Action signed_action = action;
  if (step[0] == "payload") {
    signed_action.vm = "other";
  } else {
    signed_action.verb = Verb::get;
  }
  Call call = call_for(action);
  const kit::Request sent = call.request;
  call.request = call_for(signed_action).request;
  sign(call, action.actor);
  call.request = sent;
  action.flaw = Denial::forged;
  perform(step, action, call);
});

const Choice kForms("form", "same twin");

/// Sends the Nth last request again.
const Operation kReplay("vm-signatures", "replay <1..3> <form> &", [](const Step& step) {
  const std::vector<PastCall>& past = past_calls();
  if (past.empty()) return;
  auto [action, call, is_spent] = past[past.size() - std::min<size_t>(step.number(0), past.size())];
  if (step[1] == "twin") make_twin(call);
  if (is_spent) action.flaw = Denial::replayed;
  perform(step, action, call);
});

const Choice kBodies("body",
                     R"({"id":"web","name":"web"} {"id":1,"name":null} {"id":"../web","name":""} )"
                     R"({"id":"db","id":"web","name":"a\{23}"} [[[]]] {"id": \e ...)");
const Choice kVmmVerbs("vmm-verb", "create boot start stop delete");

/// A correctly signed request to the VM manager with any body.
const Operation kMalformed("vm-lifecycle", "malformed <actor> <vmm-verb> <body>",
                           [](const Step& step) {
                             if (!has_vmm()) return;
                             Action action = action_of(step[0], step[1],
                                                       vm_named_in(verb_named(step[1]), step[2]));
                             Call call = call_for(action);
                             call.request.body = step[2];
                             sign(call, action.actor);
                             perform(step, action, call);
                           });

}  // namespace
}  // namespace plane
