#include "install/workplace.hpp"

namespace braid::test {
namespace {

constexpr const char* decoder_source = R"(
    #include <braid/coresight.hpp>
    #include <cstdio>
    int main() {
        using namespace braid::coresight;
        std::puts(name_of(*find_protocol("ptm")) == name_of(Protocol::ptm) ? "linked" : "wrong");
    })";

/// Installs this build, and then moves it.
class Installed : public Workplace {
protected:
    Installed() { shell(R"(cmake --install "$BUILD" --prefix elsewhere; mv elsewhere prefix)"); }
};

TEST_F(Installed, WorksThroughPkgConfig) {
    shell(R"sh(export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
        gcc app.c -o shared $(pkg-config --cflags --libs braid) -Wl,-rpath,"$PWD/prefix/lib"
        gcc app.c -o static -static -Wl,--fatal-warnings $(pkg-config --static --cflags --libs braid)
        g++ -std=c++17 "$SOURCE"/examples/read_timeline/*.cpp -o read $(pkg-config --cflags --libs braid-timeline)
        g++ -std=c++20 -c "$SOURCE"/examples/decode/decode.cpp $(pkg-config --cflags braid-coresight)
        g++ decode.o -o decode $(pkg-config --libs braid-coresight)
        g++ decode.o -o decode -static $(pkg-config --static --libs braid-coresight))sh");
    expect_recorded("shared");
    expect_recorded("static");
}

TEST_F(Installed, WorksThroughCMakeInACProject) {
    write_file(*this / "CMakeLists.txt", R"(
        cmake_minimum_required(VERSION 3.16)
        project(user C)
        find_package(braid 0.1 REQUIRED COMPONENTS trace timeline coresight coresight_static)
        foreach(library trace trace_static)
            add_executable(${library} app.c)
            target_link_libraries(${library} braid::${library})
        endforeach())");
    shell(R"(cmake -G Ninja -B build -DCMAKE_PREFIX_PATH="$PWD/prefix" && cmake --build build)");
    expect_recorded("build/trace");
    expect_recorded("build/trace_static");
}

TEST_F(Installed, HoldsEveryPublicHeader) {
    shell(R"(diff -r "$SOURCE/include/braid" prefix/include/braid)");
}

/// A project that takes braid from a git URL, on a machine where CMake can find no package or library.
class Fetched : public Workplace {
protected:
    void build(const std::string& language, const std::string& targets, const std::string& options = "") {
        write_file(*this / "CMakeLists.txt", R"(
            cmake_minimum_required(VERSION 3.25)
            project(user )" + language + R"()
            include(FetchContent)
            FetchContent_Declare(braid GIT_REPOSITORY file://${CMAKE_SOURCE_DIR}/upstream GIT_TAG main)
            FetchContent_MakeAvailable(braid)
            )" + targets);
        shell(R"sh(git init -q -b main upstream
            cp -r "$SOURCE"/{CMakeLists.txt,cmake,compat,include,src} upstream
            git -C upstream add .
            git -C upstream -c user.name=test -c user.email= -c commit.gpgsign=false commit -q -m sources
            cmake -G Ninja -B build -DCMAKE_FIND_ROOT_PATH=/nowhere \
                -DCMAKE_FIND_ROOT_PATH_MODE_{PACKAGE,LIBRARY,INCLUDE}=ONLY )sh" +
              options + "\ncmake --build build -j 2");

        using testing::ContainsRegex, testing::Not;
        EXPECT_THAT(shell("ninja -C build -t deps"), Not(ContainsRegex("/(fmt|CLI|nlohmann)/")));
        EXPECT_THAT(shell("ninja -C build -t commands | grep -e '-o CMakeFiles/'"),
                    Not(ContainsRegex(" -(W|O|f|D|pthread)|ccache|braid-src/src")));
        EXPECT_EQ(shell("sed -n 's/^CMAKE_BUILD_TYPE:STRING=//p' build/CMakeCache.txt"), "\n");
        EXPECT_EQ(shell("cmake --install build --prefix prefix >&2; ls -d build/{*.json,CPack*} prefix || :"),
                  "");
    }

    std::string built_libraries() { return shell("ls build/_deps/braid-build/lib"); }
};

TEST_F(Fetched, TheTracerAloneGoesIntoACProject) {
    build("C", R"(
        foreach(library trace trace_static)
            add_executable(${library} app.c)
            target_link_libraries(${library} braid::${library})
        endforeach())");
    EXPECT_THAT(built_libraries(), testing::MatchesRegex("(libbraid\\.[a-z0-9.]+\n)+"));
    EXPECT_EQ(shell("ldd build/trace build/trace_static | grep -c 'c++' || :"), "0\n");
    expect_recorded("build/trace");
    expect_recorded("build/trace_static");
}

TEST_F(Fetched, TheCoreSightLibraryAloneGoesIntoACppProject) {
    write_file(*this / "decode.cpp", decoder_source);
    build("CXX", "add_executable(decode decode.cpp)\ntarget_link_libraries(decode braid::coresight)",
          "-DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=12");
    EXPECT_THAT(built_libraries(), testing::MatchesRegex("(libbraid-coresight\\.[a-z0-9.]+\n)+"));
    EXPECT_EQ(shell("build/decode"), "linked\n");
}

}  // namespace
}  // namespace braid::test
