#include "simulate/intel_pt_encoder.hpp"

#include <capstone/capstone.h>
#include <elf.h>
#include <fcntl.h>
#include <intel-pt.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <unordered_map>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "simulate/perf_file.hpp"
#include "support/files.hpp"
#include "symbols/elf_file.hpp"

namespace braid::test {
namespace {

struct X86Instruction {
    enum Kind : std::uint8_t {
        plain,
        conditional,
        call,
        indirect_call,
        indirect_jump,
        function_return,
        system_call
    };

    Kind kind = plain;
    std::uint64_t end = 0;
};

std::unordered_map<std::uint64_t, X86Instruction> classify_x86(const symbols::ElfFile& file,
                                                               const NativeRun& run) {
    csh handle = 0;
    cs_open(CS_ARCH_X86, CS_MODE_64, &handle);
    cs_insn* const listed = cs_malloc(handle);
    std::unordered_map<std::uint64_t, X86Instruction> instructions;
    for (std::uint64_t address : run.addresses) {
        const auto [entry, is_new] = instructions.try_emplace(address);
        if (!is_new) continue;
        const Bytes bytes = file.bytes_at(address - run.load_address);
        const std::uint8_t* code = bytes.data();
        std::size_t size = bytes.size();
        // What Capstone does not know are vector instructions.
        if (!cs_disasm_iter(handle, &code, &size, &address, listed)) continue;
        const bool is_direct = std::string_view(listed->op_str).starts_with("0x");
        X86Instruction& instruction = entry->second = {.end = address};
        if (listed->id == X86_INS_SYSCALL) instruction.kind = X86Instruction::system_call;
        if (listed->id == X86_INS_RET) instruction.kind = X86Instruction::function_return;
        if (listed->id == X86_INS_CALL)
            instruction.kind = is_direct ? X86Instruction::call : X86Instruction::indirect_call;
        if (listed->id == X86_INS_JMP && !is_direct) instruction.kind = X86Instruction::indirect_jump;
        if (listed->id != X86_INS_JMP && listed->mnemonic[0] == 'j')
            instruction.kind = X86Instruction::conditional;
    }
    cs_free(listed, 1);
    cs_close(&handle);
    return instructions;
}

class PtEncoder {
public:
    explicit PtEncoder(const PtOptions& options) : options_(options), encoder_(nullptr, pt_free_encoder) {
        const pt_config config = {.size = sizeof config, .begin = packet_, .end = std::end(packet_)};
        encoder_.reset(pt_alloc_encoder(&config));
    }

    void encode(const NativeRun& run, const std::unordered_map<std::uint64_t, X86Instruction>& instructions) {
        synchronise(0);
        resume(ppt_tip_pge, run.addresses.front());
        for (std::size_t index = 0; index < run.addresses.size(); ++index, ++time) {
            if (index == options_.overflow_at) overflow(run.addresses.at(index += 1000));
            const std::uint64_t address = run.addresses[index];
            if (bytes.size() - last_sync_ >= 1024) synchronise(address);
            if (index % 997 == 996) {
                put_address(ppt_fup, address);
                visit_kernel(address);
            }
            const bool is_last = index + 1 == run.addresses.size();
            if (is_last) return put_address(ppt_tip_pgd, 0);
            execute(instructions.at(address), run.addresses[index + 1]);
        }
    }

    std::vector<std::uint8_t> bytes;
    std::uint64_t time = 1'000'000;

private:
    void execute(const X86Instruction& instruction, std::uint64_t next) {
        const X86Instruction::Kind kind = instruction.kind;
        if (kind == X86Instruction::system_call) visit_kernel(next);
        if (kind == X86Instruction::conditional) add_outcome(next != instruction.end);
        if (kind == X86Instruction::call || kind == X86Instruction::indirect_call)
            returns_.push_back(instruction.end);
        if (returns_.size() > 64) returns_.erase(returns_.begin());
        if (kind == X86Instruction::indirect_call || kind == X86Instruction::indirect_jump)
            put_address(ppt_tip, next);
        if (kind != X86Instruction::function_return) return;
        const bool is_compressed = !returns_.empty() && returns_.back() == next;
        if (!returns_.empty()) returns_.pop_back();
        is_compressed ? add_outcome(true) : put_address(ppt_tip, next);
    }

    void visit_kernel(std::uint64_t next) {
        if (!options_.traces_kernel) {
            put_address(ppt_tip_pgd, 0);
            returns_.clear();
            return resume(ppt_tip_pge, next);
        }
        for (const std::uint64_t address : {0xffffffff81000000, 0xffffffff81234560}) {
            put_address(ppt_tip, address);
            add_outcome(true);
            add_outcome(false);
        }
        resume(ppt_tip, next);
    }

    void overflow(std::uint64_t next) {
        put({.type = ppt_ovf});
        returns_.clear();
        last_address_ = 0;
        resume(ppt_fup, next);
    }

    void resume(pt_packet_type type, std::uint64_t address) {
        put_time();
        put_address(type, address);
    }

    void synchronise(std::uint64_t address) {
        put({.type = ppt_psb});
        last_sync_ = bytes.size();
        last_address_ = 0;
        returns_.clear();
        put_time();
        put({.type = ppt_mode, .payload = {.mode = {pt_mol_exec, {.exec = pt_set_exec_mode(ptem_64bit)}}}});
        if (address != 0) put_address(ppt_fup, address);
        put({.type = ppt_psbend});
    }

    void put_time() {
        if (!options_.per_thread) put({.type = ppt_tsc, .payload = {.tsc = {time}}});
    }

    void put_address(pt_packet_type type, std::uint64_t address) {
        const std::uint64_t changed = address ^ last_address_;
        const pt_ip_compression form = address == 0    ? pt_ipc_suppressed
                                       : changed >> 32 ? pt_ipc_sext_48
                                       : changed >> 16 ? pt_ipc_update_32
                                                       : pt_ipc_update_16;
        put({.type = type, .payload = {.ip = {form, address}}});
        if (address != 0) last_address_ = address;
    }

    void add_outcome(bool taken) {
        if (outcomes_.bit_size == 6) put({.type = ppt_pad});
        outcomes_ = {std::uint8_t(outcomes_.bit_size + 1), outcomes_.payload << 1 | taken};
    }

    void put(const pt_packet& packet) {
        if (outcomes_.bit_size != 0)
            put({.type = ppt_tnt_8, .payload = {.tnt = std::exchange(outcomes_, {})}});
        pt_enc_sync_set(encoder_.get(), 0);
        const int size = pt_enc_next(encoder_.get(), &packet);
        if (size < 0) throw Error(pt_errstr(pt_errcode(size)));
        bytes.insert(bytes.end(), packet_, packet_ + size);
    }

    PtOptions options_;
    std::uint8_t packet_[32]{};
    std::unique_ptr<pt_encoder, void (*)(pt_encoder*)> encoder_;
    pt_packet_tnt outcomes_{};
    std::vector<std::uint64_t> returns_;
    std::uint64_t last_address_ = 0;
    std::size_t last_sync_ = 0;
};

}  // namespace

NativeRun::NativeRun(std::string program) : path(std::move(program)) {
    const TemporaryFolder folder;
    const Descriptor printed(open((folder / "output").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    const pid_t child = fork();
    if (child == 0) {
        dup2(printed.get(), STDOUT_FILENO);
        // So that every run takes the same path, where the system allows it.
        personality(ADDR_NO_RANDOMIZE);
        char* const none[] = {nullptr};
        if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0)
            execle(path.c_str(), path.c_str(), nullptr, none);
        _exit(127);
    }
    for (int status = 0; waitpid(child, &status, 0) == child && WIFSTOPPED(status);) {
        const std::uint64_t address =
            ptrace(PTRACE_PEEKUSER, child, offsetof(user_regs_struct, rip), nullptr);
        // A string instruction stops once for each repetition.
        if (addresses.empty() || addresses.back() != address) addresses.push_back(address);
        ptrace(PTRACE_SINGLESTEP, child, nullptr, nullptr);
    }
    if (addresses.empty()) throw Error("cannot step through " + path);
    output = read_file(folder / "output");
    load_address =
        addresses.front() - load<Elf64_Addr>(&symbols::ElfFile(path).bytes()[offsetof(Elf64_Ehdr, e_entry)]);
}

void write_intel_pt(const std::string& path, const NativeRun& run, const PtOptions& options) {
    constexpr std::uint64_t tsc_bit = 0x400;
    const symbols::ElfFile program(run.path);
    const auto instructions = classify_x86(program, run);
    simulate::PerfFile file({.pmu = "intel_pt",
                             .config = options.per_thread ? 0x2001 : 0x2001 | tsc_bit,
                             .architecture = "x86_64",
                             .per_thread = options.per_thread,
                             .cpu_id = "GenuineIntel,6,106,6"});
    file.add_trace_info(1, {simulate::PerfFile::pmu_type, 0, 1, 0, 1, tsc_bit, 0x800,
                            options.per_thread ? 0U : 2U, options.in_snapshots, !options.per_thread});
    PtEncoder encoder(options);
    for (std::uint32_t process = 100; process < 100 + options.runs; ++process) {
        const auto now = [&] { return simulate::PerfFile::Moment{process, process, encoder.time += 10}; };
        file.add_process(now(), "native");
        for (const symbols::Segment& segment : program.segments()) {
            if (segment.executable)
                file.add_mapping(now(), {run.path, program.build_id(), run.load_address + segment.address,
                                         segment.memory_size, segment.file_offset});
        }
        file.add_switch(now(), false);
        encoder.time += 10;
        encoder.encode(run, instructions);
        const std::vector<std::uint8_t> bytes = std::exchange(encoder.bytes, {});
        if (options.in_snapshots) {
            const std::size_t sync = as_text(bytes).find(
                "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82", bytes.size() / 2);
            file.add_snapshot(now(), Bytes(bytes).first(sync + options.snapshot_tail));
            file.add_snapshot(now(), Bytes(bytes).subspan(sync - options.snapshot_overlap));
        } else {
            file.add_trace(now(), bytes);
        }
        file.add_switch(now(), true);
    }
    file.save(path);
}

}  // namespace braid::test
