/* A signed message is "NONCE PATH SHA256(BODY)", and is good for that one request, once. */
#pragma once

#include "plumbing/service.h"

void load_spent_messages(void);

/* These give the signer's address and return 0, or else write a refusal and return its status. */

/* Authorization: Signature SIGNATURE.RECOVERY_ID.MESSAGE, with the message hashed twice. */
int check_authorization(struct request* request, char signer[kAddressTextBytes]);
/* X-Signature, X-Recovery-Id and X-Message, with the message hashed once. */
int check_signature_headers(struct request* request, char signer[kAddressTextBytes]);
