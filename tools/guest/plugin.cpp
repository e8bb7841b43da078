// Joins the components to QEMU. A plug-in sees blocks and memory accesses but no registers, so what it needs
// of those it takes from the kernel's own loads and stores. Both processors must share one thread.

#include <deque>
#include <memory>
#include <string_view>

#include "base/bits.hpp"
#include "guest/etm.hpp"
#include "guest/qemu_plugin.hpp"
#include "guest/sinks.hpp"

namespace braid::guest {
namespace {

/// As board.dtsi has them.
struct Board {
    static constexpr std::uint64_t first_address = 0x7f000000;
    static constexpr std::uint64_t spacing = 0x10000;
    static constexpr std::uint64_t address(unsigned index) { return first_address + index * spacing; }

    explicit Board(std::uint8_t* memory) : ram{memory} {
        etms[0].connect(funnel, 0);
        etms[1].connect(funnel, 1);
        funnel.connect(etf);
        etf.connect(replicator);
        replicator.connect(etr);
        replicator.connect(etb);
    }

    Ram ram;
    Etm etms[2] = {{ram, address(0)}, {ram, address(1)}};
    Funnel funnel{ram, address(2)};
    Tmc etf{ram, address(3), 1 << 20};
    Replicator replicator{ram, address(4)};
    Tmc etr{ram, address(5), 0};
    Etb etb{ram, address(6), 8 << 10};
    std::array<Component*, 7> components{&etms[0], &etms[1], &funnel, &etf, &replicator, &etr, &etb};
};

std::unique_ptr<Board> board;
std::deque<Translation> translations;
/// Watching every access of user code is slow, and only `braid etm` needs it.
bool watches_user_code = false;
std::uint64_t vector_table = 0;

/// Nothing for QEMU's own devices.
std::optional<std::uint64_t> physical_address(std::uint32_t access, std::uint64_t address) {
    const qemu_plugin_hwaddr* place = qemu_plugin_get_hwaddr(access, address);
    if (!place || qemu_plugin_hwaddr_is_io(place)) return std::nullopt;
    return qemu_plugin_hwaddr_phys_addr(place);
}

template <typename Value>
Value value_at(std::uint32_t access, std::uint64_t address) {
    return load<Value>(board->ram.at(physical_address(access, address).value_or(Ram::base)));
}

void on_access(unsigned /*cpu*/, std::uint32_t access, std::uint64_t address, void* /*data*/) {
    const std::uint64_t distance = physical_address(access, address).value_or(0) - Board::first_address;
    const auto offset = static_cast<std::uint32_t>(distance % Board::spacing);
    if (distance / Board::spacing >= board->components.size() || offset >= Component::size) return;
    Component& component = *board->components[distance / Board::spacing];
    if (!qemu_plugin_mem_is_store(access)) return component.after_read(offset);
    for (std::uint32_t word = 0; word < (1U << qemu_plugin_mem_size_shift(access)) / 4; ++word) {
        component.after_write(offset + 4 * word);
    }
}

void on_context_id(unsigned cpu, std::uint32_t access, std::uint64_t address, void* /*data*/) {
    board->etms[cpu].set_context_id(value_at<std::uint32_t>(access, address));
}

void on_return_address(unsigned cpu, std::uint32_t access, std::uint64_t address, void* /*data*/) {
    if (board->etms[cpu].is_enabled())
        board->etms[cpu].learn_return_address(value_at<std::uint64_t>(access, address));
}

void on_block(unsigned cpu, void* data) {
    const Translation& block = *static_cast<const Translation*>(data);
    if (!board->etms[cpu].is_enabled()) return;
    const std::uint64_t place = block.start().address - vector_table;
    board->etms[cpu].enter(block, place < 0x800 && place % 0x80 == 0);
}

/// By the encodings of the Arm ARM's C4.1, "Branches, exception generating and system instructions".
void classify(std::uint32_t last, Translation& block) {
    if (bits(last, 30, 26) == 0b00101) {
        block.ending = simulate::Ending::direct_branch;
        block.links = bit(last, 31);
    } else if (bits(last, 31, 24) == 0x54 || bits(last, 30, 26) == 0b01101) {
        block.ending = simulate::Ending::direct_branch;
        block.conditional = true;
    } else if (bits(last, 31, 25) == 0b1101011) {
        block.ending = simulate::Ending::indirect_branch;
        block.links = bits(last, 24, 21) == 1;
        block.returns_from_exception = bits(last, 24, 21) == 4;
    } else if ((last & 0xFFFFF0FF) == 0xD50330DF) {
        block.ending = simulate::Ending::barrier;
    } else if ((last & 0xFFE0001F) == 0xD4000001) {
        block.ending = simulate::Ending::system_call;
    }
}

void on_translation(std::uint64_t /*id*/, qemu_plugin_tb* code) {
    const simulate::Place start{qemu_plugin_tb_vaddr(code)};
    const std::size_t count = qemu_plugin_tb_n_insns(code);
    const auto word = [&](std::size_t index) {
        return load<std::uint32_t>(qemu_plugin_insn_data(qemu_plugin_tb_get_insn(code, index)));
    };
    const auto watch = [&](std::size_t index, auto callback) {
        qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(code, index), callback,
                                         QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_RW, nullptr);
    };
    // QEMU's boot code is the first to run, from the start of RAM.
    if (!board)
        board = std::make_unique<Board>(
            static_cast<std::uint8_t*>(qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(code, 0))));

    Translation& block = translations.emplace_back(
        Translation{{.instructions = {start.address}, .end = start.address + 4 * count}});
    classify(word(count - 1), block);
    qemu_plugin_register_vcpu_tb_exec_cb(code, on_block, QEMU_PLUGIN_CB_NO_REGS, &block);

    // Without KASLR, modules lie below the kernel's image.
    constexpr std::uint64_t kernel_image = 0xffff800080000000;
    constexpr std::uint32_t checks_stack = 0x8B2063FF;          // add sp, sp, x0, as only a vector does
    constexpr std::uint32_t saves_return_address = 0xA9105FF6;  // stp x22, x23, [sp, #S_PC]
    constexpr std::uint32_t writes_context_id = 0xD518D020;     // msr contextidr_el1, xN
    constexpr std::uint32_t loads_word = 0xB9000000;            // ldr wN or ldrsw xN, with an offset
    bool seeks_context_id = (word(count - 1) & ~31U) == writes_context_id;
    for (std::size_t index = count; index-- > 0;) {
        if (!vector_table && start.is_in_kernel() && word(index) == checks_stack)
            vector_table = start.address / 0x800 * 0x800;
        if (start.is_in_kernel() ? start.address < kernel_image : watches_user_code) {
            watch(index, on_access);
        } else if (start.is_in_kernel() && word(index) == saves_return_address) {
            watch(index, on_return_address);
        } else if (seeks_context_id && (word(index) & 0xFF00001F) == (loads_word | (word(count - 1) & 31))) {
            watch(index, on_context_id);
            seeks_context_id = false;
        }
    }
}

}  // namespace
}  // namespace braid::guest

extern "C" {

[[gnu::visibility("default")]] extern const int qemu_plugin_version = 1;

[[gnu::visibility("default")]] int qemu_plugin_install(std::uint64_t id, const void* /*info*/, int count,
                                                       char** arguments) {
    braid::guest::watches_user_code = count > 0 && std::string_view(arguments[0]) == "user=on";
    qemu_plugin_register_vcpu_tb_trans_cb(id, braid::guest::on_translation);
    return 0;
}

}  // extern "C"
