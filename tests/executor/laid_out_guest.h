#pragma once

#include "executor/guest.h"
#include "executor/guest_task.h"
#include "snapshot/saved_ram.h"

namespace reprise {

/// The memory of a stopped guest, with as much of a kernel in it as the executor reads: page
/// tables, tasks, files and modules. Every process sees RAM at kUserBase.
class LaidOutGuest {
 public:
  static constexpr uint64_t kKernelBase = 0xffffffff80000000;
  static constexpr uint64_t kUserBase = 0x40000000;
  static constexpr uint64_t kPageStructs = 0xffffea0000000000;

  LaidOutGuest() {
    // Every member of every structure gets a place of its own.
    uint32_t offset = 0;
#define REPRISE_PLACE_FIELD(type, member) layout.type##_##member = offset += 32;
    REPRISE_KERNEL_FIELDS(REPRISE_PLACE_FIELD)
#undef REPRISE_PLACE_FIELD
    layout.qstr_name = layout.path_dentry = layout.xarray_xa_head = 8;
    layout.init_top_pgt = allocate();
    map_gibibyte(kKernelBase);
    map_gibibyte(kUserBase);
    layout.init_task = allocate();
    layout.modules = allocate();
    layout.vmemmap_base = allocate();
    put(layout.vmemmap_base, kPageStructs);
    const KernelPointer fs = allocate();
    put(layout.init_task + layout.task_struct_fs, fs);
    put(fs + layout.fs_struct_root + layout.path_dentry, root_ = allocate());
    set(REPRISE_IN_CONTROL(layout), layout);
  }

  static PhysicalAddress physical(KernelPointer address) { return {address - kKernelBase}; }
  static uint64_t in_process(KernelPointer address) { return address - kKernelBase + kUserBase; }

  KernelView kernel() const { return KernelView(memory); }
  KernelPointer allocate(uint64_t pages = 1) {
    return std::exchange(next_, next_ + pages * kPageBytes);
  }

  template <typename T>
  void set(PhysicalAddress address, const T& value) {
    memory.write(address, object_bytes(value));
  }
  template <typename T>
  void put(KernelPointer address, const T& value) {
    set(physical(address), value);
  }
  void put_text(KernelPointer address, std::string_view text) {
    memory.write(physical(address), bytes_of(text));
  }

  /// Puts `link` last in the list at `head`.
  void append(KernelPointer head, KernelPointer link) {
    KernelPointer last = head;
    for (KernelPointer next = 0; (next = memory.read<uint64_t>(physical(last))) && next != head;)
      last = next;
    put(last, link);
    put(link, head);
  }

  KernelPointer add_task(uint32_t tid, uint8_t role, const reprise_user_frame& frame = {},
                         bool is_blocked = false) {
    const KernelPointer task = allocate();
    const KernelPointer stack = allocate(4);
    const KernelPointer mm = allocate();
    put(task + layout.task_struct_pid, tid);
    put(task + layout.task_struct_tgid, tid);
    put(task + layout.task_struct___state, uint32_t{is_blocked});
    put(task + layout.task_struct_stack, stack);
    put(task + layout.task_struct_mm, mm);
    put(mm + layout.mm_struct_pgd, layout.init_top_pgt);
    put(stack + REPRISE_USER_FRAME_OFFSET, frame);
    set(REPRISE_IN_CONTROL(roles) + tid, role);
    append(layout.init_task + layout.task_struct_tasks, task + layout.task_struct_tasks);
    return task;
  }

  /// A file of one page, in the root folder. Returns that page.
  KernelPointer add_file(std::string_view name, std::string_view contents) {
    const KernelPointer entry = allocate();
    const KernelPointer text = allocate();
    const KernelPointer inode = allocate();
    const KernelPointer mapping = allocate();
    const KernelPointer page = allocate();
    put_text(text, name);
    put_text(page, contents);
    put(entry + layout.dentry_d_name + layout.qstr_name, text);
    put(entry + layout.dentry_d_inode, inode);
    put(inode + layout.inode_i_mapping, mapping);
    put(mapping + layout.address_space_i_pages + layout.xarray_xa_head,
        kPageStructs + physical(page).value / kPageBytes * 64);
    append(root_ + layout.dentry_d_subdirs, entry + layout.dentry_d_child);
    return page;
  }

  /// Returns its text.
  KernelPointer add_module(std::string_view name, std::string_view code) {
    const KernelPointer module = allocate();
    const KernelPointer text = allocate();
    put_text(module + layout.module_name, name);
    put_text(text, code);
    put(module + layout.module_core_layout, text);
    append(layout.modules, module + layout.module_list);
    return text;
  }

  SavedRam saved{16 * kMib};
  GuestMemory memory{saved.size(), saved.file()};
  reprise_kernel_layout layout{};

 private:
  void map_gibibyte(uint64_t address) {
    constexpr uint64_t kPresent = 1;
    constexpr uint64_t kLarge = 0x80;
    const KernelPointer table = allocate();
    put(layout.init_top_pgt + (address >> 39) % 512 * 8, physical(table).value | kPresent);
    put(table + (address >> 30) % 512 * 8, kLarge | kPresent);
  }

  KernelPointer next_ = kKernelBase + 8 * kMib;
  KernelPointer root_ = 0;
};

}  // namespace reprise
