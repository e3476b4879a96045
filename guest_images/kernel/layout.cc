#include "guest_images/kernel/layout.h"

#include <bpf/btf.h>

#include <memory>
#include <optional>

#include "base/error.h"

namespace reprise {
namespace {

/// Looks inside anonymous structures and unions too.
std::optional<uint32_t> member_offset(const btf& types, uint32_t type_id, std::string_view name) {
  const btf_type* type = btf__type_by_id(&types, type_id);
  if (type == nullptr || !btf_is_composite(type)) return std::nullopt;
  for (uint32_t i = 0; i < btf_vlen(type); ++i) {
    const btf_member& member = btf_members(type)[i];
    const uint32_t offset = btf_member_bit_offset(type, i) / 8;
    if (btf__name_by_offset(&types, member.name_off) == name) return offset;
    if (member.name_off != 0) continue;
    if (const auto inner = member_offset(types, member.type, name)) return offset + *inner;
  }
  return std::nullopt;
}

uint32_t required_offset(const btf& types, const char* structure, const char* member) {
  const int type_id = btf__find_by_name_kind(&types, structure, BTF_KIND_STRUCT);
  const auto offset = type_id < 0 ? std::nullopt : member_offset(types, type_id, member);
  if (!offset) {
    throw HostError(std::string("this kernel is not supported: struct ") + structure + " has no " +
                    member);
  }
  return *offset;
}

}  // namespace

reprise_kernel_layout read_kernel_layout(ByteView btf_section, const Kallsyms& symbols) {
  const std::unique_ptr<btf, void (*)(btf*)> types(btf__new(btf_section.data(), btf_section.size()),
                                                   btf__free);
  if (!types) throw_errno("cannot read the kernel's BTF");
  reprise_kernel_layout layout;
  std::memset(&layout, 0, sizeof layout);  // Padding too: it ends up in guest RAM.
  layout.init_task = symbols.address_of("init_task");
  layout.init_top_pgt = symbols.address_of("init_top_pgt");
  layout.vmemmap_base = symbols.address_of("vmemmap_base");
  layout.modules = symbols.address_of("modules");
#define REPRISE_FIND_FIELD(type, member) \
  layout.type##_##member = required_offset(*types, #type, #member);
  REPRISE_KERNEL_FIELDS(REPRISE_FIND_FIELD)
#undef REPRISE_FIND_FIELD
  return layout;
}

}  // namespace reprise
