// What the kernel describes: the tracepoints of Linux 6.19, which copy paths and buffers, and its types.

#include <gmock/gmock.h>

#include "formats/recording/call_files.hpp"
#include "formats/tracepoint/decoder.hpp"
#include "kernel_abi/btf.hpp"
#include "output/print/call_line.hpp"
#include "output/print/line_plan.hpp"
#include "record/kernel/selection.hpp"
#include "timeline/thread.hpp"

namespace braid::test {
namespace {

record::Tracepoint call_tracepoint(const std::string& name, const std::vector<std::string>& arguments,
                                   const std::vector<std::string>& copied = {}) {
    std::string format =
        "name: " + name + "\nID: 1\nformat:\n\tfield:int __syscall_nr;\toffset:8;\tsize:4;\tsigned:1;\n";
    std::size_t offset = 16;
    const auto add = [&](const std::string& declaration, std::size_t size) {
        format += "\tfield:" + declaration +
                  ";\toffset:" + std::to_string(std::exchange(offset, offset + size)) +
                  ";\tsize:" + std::to_string(size) + ";\tsigned:0;\n";
    };
    for (const std::string& argument : arguments) {
        add("unsigned long " + argument, 8);
    }
    for (const std::string& argument : copied) {
        add("__data_loc char[] __" + argument + "_val", 4);
    }
    return {"syscalls:" + name, format, 1};
}

/// Passes calls through the reader and the printer.
class CopyingKernel {
public:
    std::string call(const record::Tracepoint& tracepoint, const std::vector<std::uint64_t>& arguments,
                     const std::string& text = "") {
        std::string bytes(16, '\0');
        for (const std::uint64_t argument : arguments) {
            bytes.append(reinterpret_cast<const char*>(&argument), sizeof argument);
        }
        const auto place = static_cast<std::uint32_t>((text.size() + 1) << 16 | (bytes.size() + 4));
        bytes.append(reinterpret_cast<const char*>(&place), sizeof place).append(text).push_back('\0');

        const tracepoint::Decoder decoder(kernel_abi::parse_format("syscalls", tracepoint.format, 8).value(),
                                          kernel_);
        const recording::CallClass shown(
            tracepoint.name, decoder.fields(),
            kernel_abi::signature_of(kernel_abi::function_of_event(tracepoint.name)), knowledge, catalog_);
        timeline::Value* stored = arena_.values(1);
        const auto* record = reinterpret_cast<const std::uint8_t*>(bytes.data());
        decoder.decode({record, bytes.size()}, stored, arena_);
        timeline::Event event{.time = ++time_,
                              .event_class = shown.shown,
                              .record = record,
                              .stored = stored,
                              .pid = 1,
                              .tid = 1};
        files_.see_call(shown, event, arena_);

        TextBuffer buffer;
        const auto line = output::CallLine::of(*shown.shown, output::LinePlan(*shown.shown, {}).fields);
        char* const end = line ? line->write(buffer, buffer.begin(), event, output::x86) : buffer.begin();
        return {buffer.begin(), end};
    }

private:
    static constexpr auto knowledge = recording::CallClass::Knowledge::calls;

    timeline::Catalog catalog_;
    kernel_abi::TracingData data_;
    tracepoint::Kernel kernel_{data_, nullptr, catalog_};
    recording::CallFiles files_{knowledge, timeline::end_of_time, catalog_};
    timeline::Arena arena_;
    timeline::Time time_ = 0;
};

}  // namespace

TEST(CopyingTracepoints, OnlyPathsMayBeRecorded) {
    using enum record::Copied;
    using record::what_is_copied;
    EXPECT_EQ(what_is_copied(call_tracepoint("sys_enter_write", {"fd", "buf", "count"})), nothing);
    EXPECT_EQ(what_is_copied(call_tracepoint("sys_enter_write", {"fd", "buf", "count"}, {"buf"})), buffers);
    EXPECT_EQ(
        what_is_copied(call_tracepoint("sys_enter_rename", {"oldname", "newname"}, {"oldname", "newname"})),
        paths);
    EXPECT_EQ(what_is_copied(
                  call_tracepoint("sys_enter_execve", {"filename", "argv", "envp"}, {"filename", "envp"})),
              buffers);
    EXPECT_EQ(
        what_is_copied(call_tracepoint("sys_enter_add_key", {"_type", "_description"}, {"_description"})),
        buffers);
}

TEST(CopyingTracepoints, TheirPathsAreShownAndFollowed) {
    const auto open = call_tracepoint("sys_enter_openat", {"dfd", "filename", "flags", "mode"}, {"filename"});
    const auto opened = call_tracepoint("sys_exit_openat", {"ret"});
    const auto sync = call_tracepoint("sys_enter_fsync", {"fd"});
    CopyingKernel kernel;
    EXPECT_EQ(kernel.call(open, {0xffffff9c, 0x1000, 02000000, 0}, "/srv"),
              R"( dfd=AT_FDCWD filename="/srv" flags=O_RDONLY|O_CLOEXEC)");
    EXPECT_EQ(kernel.call(opened, {3}), R"( ret=3 path="/srv")");
    EXPECT_EQ(kernel.call(open, {3, 0x1000, 0101, 0644}, "a.db"),
              R"( dfd=3 filename="a.db" flags=O_WRONLY|O_CREAT mode=0644 path="/srv/a.db")");
    kernel.call(opened, {4});
    EXPECT_EQ(kernel.call(sync, {4}), R"( fd=4 path="/srv/a.db")");
    // A path that the kernel cut short names no file.
    kernel.call(open, {3, 0x1000, 0, 0}, std::string(508, 'a') + "...");
    kernel.call(opened, {4});
    EXPECT_EQ(kernel.call(sync, {4}), " fd=4");
}

TEST(Btf, FindsMembersAndToleratesAnyBytes) {
    // `struct outer { int first; union { int inner; }; }`, with the integer first.
    const std::vector<std::uint32_t> types = {
        0, 1U << 24, 4, 32, 0, 5U << 24 | 1, 4, 13, 1, 0, 1, 4U << 24 | 2, 8, 7, 1, 0, 0, 2, 32};
    const std::string names("\0outer\0first\0inner\0", 19);
    const auto size = static_cast<std::uint32_t>(4 * types.size());
    std::vector<std::uint32_t> words = {0x0001eb9f, 24, 0, size, size, 19};
    words.insert(words.end(), types.begin(), types.end());
    const std::string whole =
        std::string(reinterpret_cast<const char*>(words.data()), 4 * words.size()) + names;
    EXPECT_EQ(kernel_abi::Btf(whole).offset_of("outer", "inner"), 4U);
    EXPECT_EQ(kernel_abi::Btf(whole).offset_of("outer", "other"), std::nullopt);

    for (std::size_t place = 0; place < whole.size(); ++place) {
        for (const char byte : {'\0', '\3', '\xff'}) {
            std::string damaged = whole;
            damaged[place] = byte;
            EXPECT_EQ(kernel_abi::Btf(damaged).offset_of("outer", "other"), std::nullopt);
        }
        EXPECT_EQ(kernel_abi::Btf(whole.substr(0, place)).tracepoint("outer"), std::nullopt);
    }
}

}  // namespace braid::test
