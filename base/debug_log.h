#pragma once

namespace reprise {

/// Whether REPRISE_LOG=debug, for messages that are dear to put together.
bool is_debug_log_on();

}  // namespace reprise
