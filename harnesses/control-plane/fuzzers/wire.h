// Every route, body and header of the VM services. The fuzzer's options say whom it talks to:
//
//   --state=HOST:PORT     the state store
//   --vmm=HOST:PORT|none  the VM manager; without one, instances are changed in the state store
//   --dialect=formation   Formation's own shapes, where they differ from the reference services'
#pragma once

#include "kit.h"
#include "vm_model.h"

namespace plane {

bool has_vmm();

/// 40 hexadecimal digits.
const std::string& address_of(User user);

/// A request, and the parts of its signature.
struct Call {
  bool to_vmm = false;
  kit::Request request;
  std::string message;
  std::string signature;  ///< 64 bytes, or none for an unsigned request.
  int recovery_id = 0;
};

/// Not signed yet.
Call call_for(const Action& action);
/// The VM that a body sent to the VM manager names.
std::string vm_named_in(Verb verb, const std::string& body);

/// Signs the path and the body, with a new nonce.
void sign(Call& call, User signer);
/// Makes the other signature that is valid for the same key and message.
void make_twin(Call& call);

kit::Http& service_for(const Call& call);
kit::Request with_signature(const Call& call);

/// Does what the platform's other services would do once `action` has been accepted. In Formation,
/// it is the packaging service that enters a new instance in its owner's account.
void follow_up(const Action& action);

/// What the services say that they hold.
struct Records {
  struct Instance {
    std::string id, owner, status;
  };
  struct Holding {
    std::string address, id;
    std::string level;  ///< Empty in the list of what an account owns.
  };
  std::vector<Instance> instances;
  std::vector<Holding> holdings;
  std::vector<Instance> machines;  ///< The VM manager's, without owners.
};

void connect_to_vm_services();
/// Reads as a local administrator, on the loopback interface. False if a service fails.
bool read_records(Records& records);

}  // namespace plane
