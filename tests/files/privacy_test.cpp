#include <linux/bpf.h>
#include <sys/syscall.h>

#include <csignal>

#include "files/file_recording.hpp"
#include "support/compiler.hpp"

namespace braid::test {
namespace {

std::string all_bytes_in(const std::string& folder) {
    std::string bytes;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (entry.is_regular_file()) bytes += read_file(entry.path());
    }
    return bytes;
}

bool is_program_loaded(std::uint32_t id) {
    bpf_attr request;
    std::memset(&request, 0, sizeof request);
    request.prog_id = id;
    return static_cast<bool>(
        Descriptor(static_cast<int>(syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &request, sizeof request))));
}

}  // namespace

TEST(Files, NoBufferAndNoVariableIsInTheRecording) {
    SKIP_WITHOUT_SYSTEM_CALLS();
    const std::string secret = "hunter2-correct-horse";
    for (const bool has_bpf : {true, false}) {
        for (const char* glob :
             {"*syscalls:*", "syscalls:sys_enter_write", "syscalls:sys_enter_[ps][wer][rnt]*"}) {
            const FileRecording recording;
            const Outcome outcome = run(Command{"env", "SECRET=" + secret} +
                                        (has_bpf ? Command() : recording.scenario("without-bpf")) +
                                        recording.command({"-k", glob}, recording.scenario("secret")));
            ASSERT_EQ(outcome.status, 0) << outcome.errors;
            ASSERT_THAT(read_file(recording.work + "/plain"), testing::StartsWith(secret));
            EXPECT_THAT(recording.printed(), testing::HasSubstr("count=" + std::to_string(secret.size())));
            const std::string bytes = all_bytes_in(recording.trace);
            EXPECT_TRUE(!has_bpf || bytes.find("/work/plain") != bytes.npos) << glob;
            EXPECT_EQ(bytes.find(secret.substr(0, 7)), bytes.npos) << glob;
        }
    }
}

#ifdef __x86_64__
TEST(Files, ABufferOfA32BitProgramIsNotTakenForAPath) {
    SKIP_WITHOUT_SYSTEM_CALLS();
    const FileRecording recording;
    // Its `getgroups` has the number of the 64-bit `chdir`.
    write_file(recording / "old.s", R"(.globl _start
        _start: mov text, %al
                mov $80, %eax; mov $text, %ebx; xor %ecx, %ecx; int $0x80
                mov $1, %eax; xor %ebx, %ebx; int $0x80
        text: .asciz "hunter2"
    )");
    compile(recording / "", "gcc -m32 -nostdlib -static old.s -o old");
    if (run({recording / "old"}).status != 0) GTEST_SKIP() << "this kernel runs no 32-bit programs";
    recording.record_calls({recording / "old"});
    EXPECT_THAT(recording.printed(), testing::HasSubstr("sys_enter_getgroups"));
    EXPECT_EQ(all_bytes_in(recording.trace).find("hunter2"), std::string::npos);
}
#endif

TEST(Files, ThePathsOfOtherProcessesAreNotRecorded) {
    SKIP_WITHOUT_SYSTEM_CALLS();
    const FileRecording recording;
    const std::string wait = R"(: >"$0/started"; until [ -e "$0/done" ]; do sleep 0.01; done)";
    Process recorder(recording.command({"-k", "syscalls:*"}, {"sh", "-c", wait, recording.work}));
    ASSERT_TRUE(eventually([&] { return std::filesystem::exists(recording.work + "/started"); }));
    ASSERT_EQ(run({"touch", recording.work + "/bystander", recording.work + "/done"}).status, 0);
    ASSERT_EQ(recorder.wait().status, 0);
    const std::string bytes = all_bytes_in(recording.trace);
    EXPECT_NE(bytes.find("/work/started"), bytes.npos);
    EXPECT_EQ(bytes.find("bystander"), bytes.npos);
}

TEST(Files, AKilledRecorderLeavesNothingInTheKernel) {
    SKIP_WITHOUT_SYSTEM_CALLS();
    const FileRecording recording;
    const std::string wait = R"(: >"$0/started"; while [ -e "$0/started" ]; do sleep 0.05; done)";
    Process recorder(recording.command({"-k", "syscalls:*"}, {"sh", "-c", wait, recording.work}));
    ASSERT_TRUE(eventually([&] { return std::filesystem::exists(recording.work + "/started"); }));
    std::set<std::uint32_t> programs;
    for (const std::string& line :
         split_lines(run({"sh", "-c", R"(cat /proc/$0/fdinfo/*)", std::to_string(recorder.id())}).output)) {
        if (line.starts_with("prog_id:"))
            programs.insert(static_cast<std::uint32_t>(std::stoul(line.substr(8))));
    }
    ASSERT_GE(programs.size(), 3U);
    ASSERT_TRUE(std::ranges::all_of(programs, is_program_loaded));
    kill(recorder.id(), SIGKILL);
    recorder.wait();
    EXPECT_TRUE(eventually([&] { return std::ranges::none_of(programs, is_program_loaded); }));
}

}  // namespace braid::test
