#include "files/file_recording.hpp"

namespace braid::test {
namespace {

struct FileUse {
    std::int64_t read = 0;
    std::int64_t written = 0;
    std::int64_t opened = 0;

    bool operator==(const FileUse&) const = default;
    friend void PrintTo(const FileUse& use, std::ostream* out) {
        *out << use.read << "/" << use.written << "/" << use.opened;
    }
};

/// What two runs of one build have in common.
struct BuildUse {
    /// The compiler's temporary files have random names, and /proc's contents vary.
    static std::string steady(std::string path) {
        if (const auto place = path.find("/tmp-files/cc"); place != path.npos)
            path.replace(place + 13, 6, "XXXXXX");
        return path.starts_with("/proc/") || !path.starts_with('/') ? "" : path;
    }

    std::map<std::string, FileUse> files;
    /// `openat`, `access` and `mmap` as they are printed, without descriptors' numbers and addresses.
    std::multiset<std::string> lines;
};

std::string_view between(std::string_view text, std::string_view before, std::string_view after) {
    const std::size_t start = text.find(before);
    if (start == text.npos) return {};
    text.remove_prefix(start + before.size());
    return text.substr(0, text.find(after));
}

std::string without_random_name(std::string_view line) {
    return BuildUse::steady("/" + std::string(line));
}

void add_strace_line(std::string_view line, BuildUse& use) {
    const std::size_t equals = line.rfind(" = ");
    if (equals == line.npos) return;
    const std::string_view call = line.substr(0, line.find('('));
    const std::string_view result = line.substr(equals + 3);
    const std::string_view arguments = line.substr(0, line.rfind(')', equals));
    const std::int64_t number = std::max(std::atoll(std::string(result).c_str()), 0LL);
    const std::string path =
        BuildUse::steady(std::string(between(call == "openat" ? result : line, "<", ">")));
    if (call == "read" || call == "pread64" || call == "readv") use.files[path].read += number;
    if (call == "write" || call == "pwrite64" || call == "writev") use.files[path].written += number;
    if (call == "openat") ++use.files[path].opened;
    if (call == "openat" || call == "access")
        use.lines.insert(without_random_name(arguments.substr(arguments.find('"'))));
    if (call == "openat" && result.starts_with("-1 ")) use.lines.emplace(result.substr(3));
    if (call == "mmap" && !path.empty())
        use.lines.insert(std::string(between(line, "PROT_", ", MAP_")) + " " +
                         std::string(between(line, "MAP_", ",")) + " " + path);
}

void add_braid_line(std::string_view line, BuildUse& use) {
    const std::string_view event = between(line, "syscalls:sys_", " ");
    const std::string fields = std::string(line) + " ";
    const auto field = [&](const std::string& name) {
        return std::string(between(fields, " " + name + "=", " "));
    };
    const std::string path = BuildUse::steady(std::string(between(line, " path=\"", "\"")));
    if (event == "enter_openat" || event == "enter_access") {
        std::string text = field("filename");
        for (const char* name : {"flags", "mode"}) {
            if (!field(name).empty()) text += ", " + field(name);
        }
        use.lines.insert(without_random_name(text));
    }
    if (event == "enter_mmap" && !path.empty())
        use.lines.insert(field("prot").substr(5) + " " + field("flags").substr(4) + " " + path);
    if (event != "exit_openat") return;
    if (!field("ret").starts_with('-')) return void(++use.files[path].opened);
    use.lines.insert(std::string(between(line, "ret=" + field("ret") + " ", ")")) + ")");
}

void drop_unused(BuildUse& use) {
    std::erase_if(use.files, [](const auto& each) { return each.first.empty() || each.second == FileUse(); });
}

}  // namespace

TEST(Files, AParallelBuildAgreesWithStrace) {
    SKIP_WITHOUT_SYSTEM_CALLS();
    const FileRecording recording;
    write_file(recording.work + "/Makefile",
               "app: main.o one.o two.o three.o\n\tgcc -o $@ $^\n%.o: %.c\n\tgcc -c $<\n");
    write_file(recording.work + "/main.c", "int one(void);\nint main(void) { return one(); }\n");
    for (const std::string name : {"one", "two", "three"}) {
        write_file(recording.work + "/" + name + ".c",
                   "#include <stdio.h>\nint " + name + "(void) { return puts(\"\"); }\n");
    }
    std::filesystem::create_directory(recording / "tmp-files");
    std::filesystem::create_directory(recording / "strace");
    const Command build{"env", "-i", "PATH=/usr/bin:/bin", "TMPDIR=" + recording / "tmp-files", "make", "-s",
                        "-j2", "-C", recording.work};
    const auto clean = [&] { run({"sh", "-c", R"(rm "$0"/app "$0"/*.o)", recording.work}); };

    ASSERT_EQ(run(Command{"strace", "-ff", "-y", "-s", "0", "-o", recording / "strace/out"} + build).status,
              0);
    BuildUse theirs;
    for (const auto& entry : std::filesystem::directory_iterator(recording / "strace")) {
        for (const std::string& line : split_lines(read_file(entry.path()))) {
            add_strace_line(line, theirs);
        }
    }
    clean();

    recording.record_calls(build);
    ASSERT_EQ(info_number(recording.trace, "lost"), 0U);
    BuildUse ours;
    for (const std::string& line : split_lines(recording.printed())) {
        add_braid_line(line, ours);
    }
    const nlohmann::json report = recording.report();
    for (const nlohmann::json& file : report["files"]) {
        FileUse& use = ours.files[BuildUse::steady(file["path"])];
        use.read += file["read"].get<std::int64_t>();
        use.written += file["written"].get<std::int64_t>();
    }
    drop_unused(ours);
    drop_unused(theirs);
    EXPECT_GT(theirs.files.size(), 50U);
    EXPECT_GT(theirs.files[recording.work + "/two.o"].written, 0);
    EXPECT_THAT(ours.files, testing::ContainerEq(theirs.files));
    std::vector<std::string> differences;
    std::ranges::set_symmetric_difference(ours.lines, theirs.lines, std::back_inserter(differences));
    EXPECT_GT(theirs.lines.size(), 500U);
    EXPECT_THAT(differences, testing::IsEmpty());

    // Followed through the calls alone, the paths keep their links and `..`.
    recording.disown_descriptor_notes();
    auto followed = recording.files();
    for (const char* name : {"Makefile", "main.c", "two.c", "two.o", "app"}) {
        const FileUse& use = theirs.files[recording.work + "/" + name];
        EXPECT_EQ(followed[name]["read"], use.read) << name;
        EXPECT_EQ(followed[name]["written"], use.written) << name;
    }
}

}  // namespace braid::test
