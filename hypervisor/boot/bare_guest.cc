#include "hypervisor/boot/bare_guest.h"

namespace reprise {
namespace {

EntryPoint load_bare_guest(GuestMemory& memory, uint32_t page_count, ByteView before_halt) {
  constexpr PhysicalAddress kCode{0x8000};
  static_assert(kTouchedPages.value == 0x100000);
  Bytes program = {
      0xbf, 0x00, 0x00, 0x10, 0x00,        // start: mov edi, kTouchedPages
      0x89, 0xf1,                          //        mov ecx, esi
      0xfe, 0x07,                          // next:  inc byte [rdi]
      0x81, 0xc7, 0x00, 0x10, 0x00, 0x00,  //        add edi, 4096
      0xff, 0xc9,                          //        dec ecx
      0x75, 0xf4,                          //        jnz next
  };
  program.insert(program.end(), before_halt.begin(), before_halt.end());
  const auto back = static_cast<uint8_t>(-(program.size() + 3));
  program.insert(program.end(), {0xf4, 0xeb, back});  // hlt; jmp start
  memory.write(kIdentityTables, identity_page_tables());
  memory.write(kCode, program);
  memory.write(kBarePortWrite, Bytes{0xe7, 0x00});  // out 0, eax
  return {.rip = kCode.value, .rsi = page_count, .cr3 = kIdentityTables.value};
}

}  // namespace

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
  return load_bare_guest(memory, page_count, {});
}

EntryPoint load_halt_prober(GuestMemory& memory, uint32_t page_count) {
  constexpr uint8_t kFlip[] = {
      0x0f, 0x20,           0xd8,  // mov rax, cr3
      0x34, kFlippedCr3Bit,        // xor al, kFlippedCr3Bit
      0x0f, 0x22,           0xd8,  // mov cr3, rax
  };
  return load_bare_guest(memory, page_count, kFlip);
}

}  // namespace reprise
