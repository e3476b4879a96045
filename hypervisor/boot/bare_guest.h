#pragma once

#include "hypervisor/guest_memory.h"
#include "hypervisor/kvm/cpu_state.h"

namespace reprise {

/// Three pages of tables that map the first GiB to itself.
inline constexpr PhysicalAddress kIdentityTables{0x1000};
Bytes identity_page_tables();

inline constexpr PhysicalAddress kTouchedPages{0x100000};

/// The smallest useful guest: it adds one to a byte in each of `page_count` pages from
/// kTouchedPages, halts, and does so again when resumed.
EntryPoint load_page_toucher(GuestMemory& memory, uint32_t page_count);

/// In that guest, an instruction that writes to a port.
inline constexpr PhysicalAddress kBarePortWrite{0x7000};

/// The same guest, but it also flips `kFlippedCr3Bit` just before each halt.
EntryPoint load_halt_prober(GuestMemory& memory, uint32_t page_count);
inline constexpr uint64_t kFlippedCr3Bit = 8;

}  // namespace reprise
