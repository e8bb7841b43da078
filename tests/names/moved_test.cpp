// Anonymous memory where a file's code was.

#include "names/sampled.hpp"

namespace braid::test {

/// `cover` lays anonymous memory over a page, and fills it from `source`.
const std::string covering = R"(#include <dlfcn.h>
    #include <stdlib.h>
    #include <string.h>
    #include <sys/mman.h>
    #include <unistd.h>
    static void cover(void* page, const void* source) {
        static char copy[65536];
        const long size = getpagesize();
        memcpy(copy, source, size);
        if (mmap(page, size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) exit(1);
        memcpy(page, copy, size);
        if (mprotect(page, size, PROT_READ | PROT_EXEC)) exit(1);
    }
)";

const std::string lone_grind =
    R"(__attribute__((section("hot"), aligned(65536), noinline)) void grind(void) )" + spin +
    R"( __attribute__((section("hot"), aligned(65536))) void fills_the_page(void) {}
)";

TEST(MovedCode, AProgramsKeepsItsNames) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    const std::string app = sampled.build(
        covering + lone_grind + "int main(void) { cover(grind, grind); grind(); }", "-O1 -Wno-pedantic");
    EXPECT_EQ(Sampled::hottest_in(sampled.sample_with_perf({app})), "grind");
    sampled.sample({app});
    sampled.shell("rm app");
    EXPECT_THAT(sampled.folded(), HasSubstr("main;grind "));
    EXPECT_EQ(sampled.hottest(), "grind");
}

TEST(MovedCode, ALibrarysKeepsThemAndOtherCodeInItsPlaceGetsNone) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    write_file(sampled / "part.c", lone_grind);
    compile(sampled.path(), "gcc -O1 -shared -fPIC part.c -o libpart.so");
    const std::string app = sampled.build(covering + R"(
        __attribute__((aligned(65536))) void stranger(void) { for (unsigned i = 7; i < 300000001; i++) __asm__ volatile("nop"); }
        static const char padding[65536] __attribute__((used)) = {1};
        int main(int count, char** arguments) {
            void* library = dlopen(arguments[1], RTLD_NOW);
            void (*grind)(void) = dlsym(library, "grind");
            if (count > 2) dlclose(library);
            cover(grind, count > 2 ? stranger : grind);
            for (int i = 0; i < 3; i++) grind();
        })",
                                          "-O1 -Wno-pedantic");
    const Command moving{app, sampled / "libpart.so"};
    sampled.sample(moving);
    EXPECT_EQ(sampled.hottest(), "grind");
    sampled.sample(moving + Command{"replace"});
    EXPECT_EQ(sampled.shares()["grind"], 0);
    EXPECT_EQ(Sampled::shares_in(sampled.sample_with_perf(moving + Command{"replace"}))["grind"], 0);
}

TEST(MovedCode, ItMayHaveMovedBeforeTheRecording) {
    SKIP_WITHOUT_PERF_EVENTS();
    if (!can_attach()) GTEST_SKIP() << "needs ptrace";
    for (const std::string linker : {"bfd", "lld"}) {
        const Sampled sampled;
        sampled.attach({sampled.build(covering + lone_grind + R"(
            int main(void) { cover(grind, grind); if (write(1, "\n", 1)) for (;;) grind(); })",
                                      "-O1 -Wno-pedantic -fuse-ld=" + linker)});
        EXPECT_EQ(sampled.hottest(), "grind") << linker;
        EXPECT_THAT(sampled.folded(), HasSubstr("main;grind ")) << linker;
    }
}

}  // namespace braid::test
