#include "hypervisor/boot/bare_guest.h"

namespace reprise {

Bytes identity_page_tables() {
  constexpr uint64_t kPresentWritable = 3;
  constexpr uint64_t kLargePage = 0x80;
  Bytes tables(3 * kPageBytes);
  store(tables.data(), (kIdentityTables.value + kPageBytes) | kPresentWritable);
  store(&tables[kPageBytes], (kIdentityTables.value + 2 * kPageBytes) | kPresentWritable);
  for (uint64_t i = 0; i < 512; ++i) {
    store(&tables[2 * kPageBytes + i * 8], i * 2 * kMib | kLargePage | kPresentWritable);
  }
  return tables;
}

EntryPoint load_page_toucher(GuestMemory& memory, uint32_t page_count) {
  constexpr PhysicalAddress kCode{0x8000};
  static_assert(kTouchedPages.value == 0x100000);
  constexpr uint8_t kProgram[] = {
      0xbf, 0x00, 0x00, 0x10, 0x00,        // start: mov edi, kTouchedPages
      0x89, 0xf1,                          //        mov ecx, esi
      0xfe, 0x07,                          // next:  inc byte [rdi]
      0x81, 0xc7, 0x00, 0x10, 0x00, 0x00,  //        add edi, 4096
      0xff, 0xc9,                          //        dec ecx
      0x75, 0xf4,                          //        jnz next
      0xf4,                                //        hlt
      0xeb, 0xea,                          //        jmp start
  };
  memory.write(kIdentityTables, identity_page_tables());
  memory.write(kCode, kProgram);
  return {.rip = kCode.value, .rsi = page_count, .cr3 = kIdentityTables.value};
}

}  // namespace reprise
