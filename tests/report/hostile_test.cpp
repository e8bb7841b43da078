// Input that is made to drive the terminal, or to use up memory and time.

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include "script.hpp"
#include "support/ctf_sample.hpp"

namespace braid::test {
namespace {

/// C0, DEL, C1 as a byte and in UTF-8, and a right-to-left override with its end. It fits a thread's name.
const std::string controls = "\x1b\r\a\x7f\x9b\xc2\x9b\xe2\x80\xae\xe2\x80\xac";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
    for (std::size_t place = 0; (place = text.find(from, place)) != std::string::npos; place += to.size()) {
        text.replace(place, from.size(), to);
    }
    return text;
}

void write_program(const std::string& path) {
    const std::string binary = read_file(build_path("tests/report/hostile"));
    write_file(path, replaced(replaced(binary, "thirteen_long", controls), "wxyz", "\x1b[2J"));
    chmod(path.c_str(), 0700);
}

/// Only CTF 2 lets the names of fields and labels be any text.
void write_ctf2(const std::string& folder) {
    const std::string metadata = R"(|{"type":"preamble","version":2}
        |{"type":"trace-class","environment":{"hostname":"^","^":"^"}}
        |{"type":"data-stream-class"}
        |{"type":"event-record-class","name":"^","payload-field-class":{"type":"structure","member-classes":[
            {"name":"^","field-class":{"type":"structure","member-classes":[{"name":"^","field-class":
                {"type":"fixed-length-unsigned-integer","length":8,"byte-order":"little-endian",
                 "mappings":{"^":[[1,1]]}}}]}}]}})";
    write_file(folder + "/metadata",
               replaced(replaced(metadata, "|", "\x1e"), "^", R"(\u001b\r\u0007\u007f\u009b\u202e\u202c)"));
    write_file(folder + "/stream", "\1");
}

/// The example capture, with controls in the names of its thread, binary, source file and a function.
void write_capture(const TemporaryFolder& folder) {
    const auto renamed = [](const char* name) {
        return replaced(read_file(source_path("examples/calls/") + name), "tea", "\x1b\xc2\x9b");
    };
    write_file(folder / "capture", renamed("simulated.data"));
    write_file(folder / "root/\x1b\xc2\x9b", renamed("tea"));
}

TEST(Hostile, NoTextCanDriveTheTerminal) {
    const TemporaryFolder folder;
    write_program(folder / "program");
    write_ctf2(folder / "ctf2" + controls);
    write_capture(folder);
    write_file(folder / "junk" + controls, controls);
    write_file(folder / "empty.json", R"({"braid_abi":1,"events":[]})");
    write_file(folder / "wrong.json", R"({"braid_abi":1,"events":[],"\u001b":1})");

    std::vector<std::string> lines = {"record -o ^ -- ./missing^",
                                      "list program",
                                      "list junk^",
                                      "abi dump program",
                                      "abi dump ctf2^",
                                      "abi dump wrong.json",
                                      "abi check program empty.json",
                                      "print junk^",
                                      "print trace --where ^",
                                      "print trace -e ^",
                                      "print trace --^",
                                      "print capture",
                                      "view junk^",
                                      "recover junk^",
                                      "ctl junk^ status",
                                      "etm status junk^ --dry-run",
                                      "decode junk^",
                                      "export trace --to ctf -o junk^",
                                      "export capture --sysroot root --to lcov --binary none -o -",
                                      "info ctf2^",
                                      "info ctf2^ --json"};
    for (const std::string command : {"print", "print --format jsonl", "print --format csv -e *"}) {
        for (const char* trace : {" trace", " ctf2^", " capture --sysroot root"}) {
            lines.push_back(command + trace);
        }
    }
    for (const std::string command :
         {"report", "report --json", "export --to chrome -o -", "export --to folded -o -"}) {
        lines.insert(lines.end(), {command + " trace", command + " capture --sysroot root"});
    }
    for (const std::string command :
         {"export --to lcov -o -", "export --to autofdo -o -", "decode", "decode --format jsonl",
          "decode --calls", "decode --calls --format jsonl", "decode --calls --format summary",
          "decode --disassemble", "decode --disassemble --format jsonl"}) {
        lines.push_back(command + " capture --sysroot root");
    }
    lines.insert(lines.end(), {"info trace", "info trace --json"});

    const Command braid = {"env", "-C", folder.path(), build_path("bin/braid")};
    output_of(braid + Command{"record", "--functions", "-o", "trace", "--", "./program", controls});
    for (const std::string& line : lines) {
        Command command = braid;
        for (const std::string& word : split_lines(replaced(line, " ", "\n"))) {
            command.push_back(replaced(word, "^", controls));
        }
        const Outcome outcome = run(command);
        const std::string shown = outcome.output + outcome.errors;
        EXPECT_TRUE(shown.find("\\x1b") != std::string::npos || shown.find("\\u001b") != std::string::npos)
            << line << " does not show the text: " << shown.substr(0, 300);
        const std::string plain = replaced(replaced(shown, "\n", ""), "\t", "");
        EXPECT_TRUE(std::ranges::none_of(plain, [](unsigned char byte) {
            return byte < ' ' || byte == 0x7f;
        })) << line;
        EXPECT_EQ(plain.find('\x9b'), std::string::npos) << line;
        EXPECT_EQ(plain.find("\xe2\x80"), std::string::npos) << line;
    }
}

TEST(Hostile, ABinaryExportIsNotWrittenToATerminal) {
    const Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    if (!terminal || unlockpt(terminal.get()) != 0) GTEST_SKIP() << "there are no pseudo-terminals";
    Script script;
    script.span(1, 2, 101, "work");
    for (const char* output : {"-", "/dev/stdout"}) {
        const Outcome outcome =
            run(Command{"sh", "-c", "exec \"$@\" >\"$0\"", ptsname(terminal.get())} +
                braid_command({"export", script.write(), "--to", "perfetto", "-o", output}));
        EXPECT_EQ(outcome.status, 2) << output;
        EXPECT_NE(outcome.errors.find("to a terminal"), std::string::npos) << outcome.errors;
    }
}

Json capped_report(const CtfSample& sample, const std::string& stream) {
    const TemporaryFolder folder;
    const Outcome outcome = run_braid_capped({"report", "--json", sample.write(folder.path(), {stream})});
    EXPECT_EQ(outcome.errors, "");
    return Json::parse(outcome.output);
}

TEST(Hostile, ManyThreadsAndManyNamesDoNotMultiply) {
    CtfSample sample;
    sample.declare("function:begin", "string function;", "braid:function_begin");
    sample.declare("function:end", "string function;", "braid:function_end");
    std::uint64_t time = 0;
    const auto call = [&](int number) {
        const std::string name = "f" + std::to_string(number) + '\0';
        time += 2;
        return sample.event(0, time, name) + sample.event(1, time + 1, name);
    };
    std::string events;
    for (int number = 1; number <= 10'000; ++number) {
        events += call(number);
    }
    std::string stream = sample.packet(0, events);
    for (std::uint32_t tid = 1000; tid < 6000; ++tid) {
        const std::uint64_t begin = time + 1;
        stream += sample.packet(begin, call(10'000), tid);
    }
    const Json busiest = capped_report(sample, stream)["spans"][0];
    EXPECT_EQ(busiest["name"], "f10000");
    EXPECT_EQ(busiest["total"], 5001);
}

TEST(Hostile, SpansPastTheLimitsCountAsUnfinished) {
    for (const auto& [model, limit] : {std::pair{"braid:span_", 1U << 20}, {"braid:async_", 1'000'000U}}) {
        CtfSample sample;
        sample.declare("span:work:begin", "u64 id;", model + std::string("begin"));
        sample.declare("span:work:end", "u64 id;", model + std::string("end"));
        std::string events;
        std::string event = sample.event(0, 1, sample.number(0, 8));
        for (std::uint32_t id = 0; id <= limit; ++id) {
            event.replace(CtfSample::event_header_size, sizeof id, reinterpret_cast<const char*>(&id),
                          sizeof id);
            events += event;
        }
        // Only the first span of all would pair with the second end.
        events += sample.event(1, 2, event.substr(CtfSample::event_header_size));
        events += sample.event(1, 3, sample.number(0, 8));
        const Json spans = capped_report(sample, sample.packet(0, events))["spans"][0];
        EXPECT_EQ(spans["count"], 1) << model;
        EXPECT_EQ(spans["unfinished"], limit) << model;
    }
}

TEST(Hostile, AHugeProcessorNumberCostsNothingAndItsThreadKeepsItsStates) {
    Script script;
    script.add(1000, {101, INT32_MAX}, "braid:switch", {{"direction", "in"}});
    script.add(4000, {101, INT32_MAX}, "braid:switch", {{"direction", "out"}});
    const Outcome outcome = run_braid_capped({"export", script.write(), "--to", "chrome", "-o", "-"});
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_NE(outcome.output.find(R"("ph":"B","name":"running")"), std::string::npos) << outcome.output;
    EXPECT_EQ(outcome.output.find("CPU 2147483647"), std::string::npos) << outcome.output;
}

TEST(Hostile, TooManyMachinesAreRefused) {
    const TemporaryFolder folder;
    for (int machine = 0; machine <= 200; ++machine) {
        CtfSample sample("hostname = \"m" + std::to_string(machine) + "\";");
        sample.declare("tick", "u8 n;");
        sample.write(folder / "fleet/" + std::to_string(machine),
                     {sample.packet(0, sample.event(0, 1, "n"))});
    }
    const Outcome outcome = run_braid_capped({"export", folder / "fleet", "--to", "chrome", "-o", "-"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_NE(outcome.errors.find("up to 200 machines"), std::string::npos) << outcome.errors.substr(0, 500);
}

TEST(Hostile, ATracepointsFormatIsReadInLinearTimeOrRefused) {
    const TemporaryFolder folder;
    std::string format =
        "name: e\nID: 1\nformat:\n\tfield:int x;\toffset:8;\tsize:4;\tsigned:1;\n\nprint fmt: \"\", ";
    for (const int status : {0, 2}) {
        for (int count = 0; count < 60'000; ++count) {
            format += "__print_flags(";
        }
        write_file(folder / "events/system/e/format", format);
        const Outcome outcome = run_braid_capped({"abi", "dump", folder / "events"});
        EXPECT_EQ(outcome.status, status) << outcome.errors;
        EXPECT_EQ(outcome.errors.find("over 1 MiB") != std::string::npos, status != 0) << outcome.errors;
    }
}

}  // namespace
}  // namespace braid::test
