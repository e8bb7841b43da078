#include "emulation.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "support/files.hpp"
#include "support/process.hpp"
#include "symbols/elf_file.hpp"

namespace braid::test {
namespace {

constexpr int system_tick = 15;

struct Logged : Executed {
    std::uint32_t r12 = 0;
    std::uint32_t link_register = 0;
};

std::uint32_t register_in(const std::string& line, std::string_view name) {
    return static_cast<std::uint32_t>(std::stoul(line.substr(line.find(name) + name.size(), 8), nullptr, 16));
}

/// QEMU logs the registers before each instruction, and then says if it did not run after all.
std::vector<Logged> read_log(const std::string& log) {
    std::vector<Logged> all;
    for (const std::string& line : split_lines(log)) {
        if (line.starts_with("R12=")) {
            Logged& added = all.emplace_back();
            added.r12 = register_in(line, "R12=");
            added.stack_pointer = register_in(line, "R13=");
            added.link_register = register_in(line, "R14=");
            added.address = register_in(line, "R15=");
        } else if (line.starts_with("PSR=") || line.starts_with("XPSR=")) {
            all.back().is_thumb = line.find(" T ") != line.npos;
        } else if (line.starts_with("Stopped execution") || line.starts_with("cpu_io_recompile")) {
            all.pop_back();
        } else if (line.starts_with("Taking exception 2 ")) {
            all.back().exception = supervisor_call;
        } else if (line.starts_with("Taking exception 5 ")) {
            all.back().exception = system_tick;
        } else if (line.starts_with("Taking exception 8 ")) {
            all.back().leaves_handler = true;
        } else if (line.starts_with("...taking pending")) {
            all.back().exception = std::stoi(line.substr(line.rfind(' ')));
        }
    }
    return all;
}

/// The handler's first instructions show where the exception was taken.
void find_next(std::span<Logged> rest, std::span<const Logged> all, bool is_microcontroller) {
    Logged& last = rest.front();
    last.next = rest[1].address;
    last.is_next_thumb = rest[1].is_thumb;
    if (last.exception == 0) return;
    if (!is_microcontroller) {
        last.next = rest[1].link_register - (last.exception == supervisor_call ? 0 : 4);
        const auto same = std::ranges::find(all, last.next, &Executed::address);
        last.is_next_thumb = same != all.end() ? same->is_thumb : last.is_thumb;
    } else if (last.leaves_handler) {
        last.next = 0;
    } else {
        last.next = last.exception == system_tick ? rest[3].r12 : last.address + last.instruction.size;
    }
}

}  // namespace

std::optional<Emulation> emulate(const std::string& firmware, bool is_microcontroller) {
    Emulation emulation{FIRMWARE_FOLDER "/" + firmware + ".elf", is_microcontroller};
    if (access(emulation.image.c_str(), R_OK) != 0 ||
        run({"sh", "-c", "command -v qemu-system-arm"}).status != 0)
        return std::nullopt;
    const TemporaryFolder folder;
    const Outcome outcome = run({"env",
                                 "QEMU_AUDIO_DRV=none",
                                 "timeout",
                                 "20",
                                 "qemu-system-arm",
                                 "-M",
                                 is_microcontroller ? "mps2-an385" : "versatilepb",
                                 "-cpu",
                                 is_microcontroller ? "cortex-m3" : "cortex-r5",
                                 "-nodefaults",
                                 "-display",
                                 "none",
                                 "-semihosting",
                                 "-icount",
                                 "shift=0,sleep=off",
                                 "-singlestep",
                                 "-d",
                                 "exec,cpu,int,nochain",
                                 "-D",
                                 folder / "log",
                                 "-kernel",
                                 emulation.image});
    if (outcome.status != 0) throw std::runtime_error("QEMU failed: " + outcome.errors);

    std::vector<Logged> all = read_log(read_file(folder / "log"));
    const symbols::ElfFile file(emulation.image);
    const Bytes code = file.find_section(".text")->bytes;
    for (std::size_t index = 0; index + 4 < all.size(); ++index) {
        Logged& each = all[index];
        std::uint32_t opcode = 0;
        std::memcpy(&opcode, &code[each.address], std::min(sizeof opcode, code.size() - each.address));
        each.instruction = coresight::classify(each.is_thumb ? coresight::Isa::t32 : coresight::Isa::a32,
                                               each.address, opcode);
        find_next(std::span(all).subspan(index), all, is_microcontroller);
        emulation.instructions.push_back(each);
    }
    return emulation;
}

}  // namespace braid::test
