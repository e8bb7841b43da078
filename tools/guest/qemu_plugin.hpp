#pragma once

#include <cstddef>
#include <cstdint>

// What is used of QEMU 7.2's interface for plug-ins (include/qemu/qemu-plugin.h). Debian ships no header.

extern "C" {

struct qemu_plugin_tb;
struct qemu_plugin_insn;
struct qemu_plugin_hwaddr;

constexpr int QEMU_PLUGIN_CB_NO_REGS = 0;
constexpr int QEMU_PLUGIN_MEM_RW = 3;

void qemu_plugin_register_vcpu_tb_trans_cb(std::uint64_t id, void (*)(std::uint64_t id, qemu_plugin_tb*));
void qemu_plugin_register_vcpu_tb_exec_cb(qemu_plugin_tb*, void (*)(unsigned cpu, void* data), int flags,
                                          void* data);
void qemu_plugin_register_vcpu_mem_cb(qemu_plugin_insn*,
                                      void (*)(unsigned cpu, std::uint32_t access, std::uint64_t address,
                                               void* data),
                                      int flags, int directions, void* data);

std::size_t qemu_plugin_tb_n_insns(const qemu_plugin_tb*);
std::uint64_t qemu_plugin_tb_vaddr(const qemu_plugin_tb*);
qemu_plugin_insn* qemu_plugin_tb_get_insn(const qemu_plugin_tb*, std::size_t index);
const void* qemu_plugin_insn_data(const qemu_plugin_insn*);
void* qemu_plugin_insn_haddr(const qemu_plugin_insn*);

bool qemu_plugin_mem_is_store(std::uint32_t access);
unsigned qemu_plugin_mem_size_shift(std::uint32_t access);
qemu_plugin_hwaddr* qemu_plugin_get_hwaddr(std::uint32_t access, std::uint64_t address);
bool qemu_plugin_hwaddr_is_io(const qemu_plugin_hwaddr*);
std::uint64_t qemu_plugin_hwaddr_phys_addr(const qemu_plugin_hwaddr*);

}  // extern "C"
