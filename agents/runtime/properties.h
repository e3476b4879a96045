/* What reprise.h and the library for the Antithesis SDKs share. */
#pragma once

#include "agents/abi/properties.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

/* Tells the host, once. `property` is written as agents/abi/properties.h says. */
void reprise_tell_property(const char* property, bool is_met);

/* Ends the run if that breaks it, with `details` after the message. */
void reprise_judge_property(const char* property, bool holds, const char* details);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
