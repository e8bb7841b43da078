#include <gmock/gmock.h>

#include <filesystem>

#include "support/recording.hpp"

namespace braid::test {

/// Installs this build, and then moves it.
class Installed : public testing::Test, public Recording {
protected:
    void SetUp() override {
        ASSERT_EQ(run({"cmake", "--install", build_path(""), "--prefix", *this / "elsewhere"}).status, 0);
        std::filesystem::rename(*this / "elsewhere", prefix_);
        write_file(*this / "app.c",
                   "#include <braid/trace.h>\nint main(void) { BRAID_COUNTER(\"installed\", 1); }\n");
    }

    void expect_recorded(const std::string& application) {
        run({prefix_ + "/bin/braid", "record", "--force", "-o", trace, "--", *this / application});
        EXPECT_THAT(describe_events(trace), testing::ElementsAre(R"(counter:installed {"value":1})"))
            << application;
    }

    void build(const std::string& script) {
        const Outcome outcome =
            run({"env", "-C", path(), "PREFIX=" + prefix_, "PKG_CONFIG_PATH=" + prefix_ + "/lib/pkgconfig",
                 "SOURCE=" + source_path(""), "sh", "-ec", script});
        ASSERT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
    }

    std::string prefix_ = *this / "moved";
};

TEST_F(Installed, WorksThroughPkgConfig) {
    build(R"(gcc app.c -o shared $(pkg-config --cflags --libs braid) -Wl,-rpath,"$PREFIX/lib"
             gcc app.c -o static -static -Wl,--fatal-warnings $(pkg-config --static --cflags --libs braid)
             g++ -std=c++20 "$SOURCE"/examples/read_timeline/*.cpp -o read $(pkg-config --cflags --libs braid-timeline)
             g++ -std=c++20 "$SOURCE"/examples/decode*/*.cpp -o decode $(pkg-config --cflags --libs braid-coresight))");
    expect_recorded("shared");
    expect_recorded("static");
}

TEST_F(Installed, WorksThroughCMakeInACProject) {
    write_file(*this / "CMakeLists.txt", R"(
        cmake_minimum_required(VERSION 3.16)
        project(user C)
        find_package(braid 0.1 REQUIRED)
        foreach(library trace trace_static)
            add_executable(${library} app.c)
            target_link_libraries(${library} braid::${library})
        endforeach()
        if(NOT TARGET braid::timeline OR NOT TARGET braid::coresight)
            message(FATAL_ERROR "a library is missing")
        endif())");
    build(R"(cmake -G Ninja -B build -DCMAKE_PREFIX_PATH="$PREFIX" && cmake --build build)");
    expect_recorded("build/trace");
    expect_recorded("build/trace_static");
}

}  // namespace braid::test
