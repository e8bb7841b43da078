// Functions that the compiler has put into their callers.

#include "names/sampled.hpp"

namespace braid::test {

const std::string nested_inlines =
    "#define INLINE static inline __attribute__((always_inline))\n"
    "INLINE void leaf(void) " +
    spin + R"(
    INLINE void branch(void) { leaf(); }
    __attribute__((noinline)) void callee(void) { branch(); }
    INLINE void wrapper(void) { callee(); }
    int main(void) { wrapper(); __asm__ volatile("nop"); return 0; })";

TEST(Inlined, EachIsAFrameOfTheStack) {
    SKIP_WITHOUT_PERF_EVENTS();
    for (const auto& [compiler, flags] : {std::pair("gcc", "-g"),
                                          {"gcc", "-g -gz -flto"},
                                          {"gcc", "-g -gsplit-dwarf"},
                                          {"clang-19", "-gdwarf-4"}}) {
        const Sampled sampled;
        sampled.sample({sampled.build(nested_inlines, std::string("-O1 ") + flags, compiler)});
        sampled.build("int main(void) {}", "");
        EXPECT_THAT(sampled.folded(), HasSubstr("main;wrapper;callee;branch;leaf ")) << compiler << flags;
        EXPECT_EQ(sampled.hottest(), "leaf") << compiler << flags;
    }
}

TEST(Inlined, PerfsFilesAndExportsHaveThemToo) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    const std::string data =
        sampled.sample_with_perf({sampled.build(nested_inlines, "-O1 -g")}, {"--call-graph", "dwarf"});
    const std::string folded = Sampled::folded_of(data);
    EXPECT_THAT(folded, HasSubstr("main;wrapper;callee;branch;leaf "));
    ASSERT_EQ(run_braid({"export", data, "--to", "ctf", "-o", sampled / "exported"}).status, 0);
    EXPECT_EQ(Sampled::folded_of(sampled / "exported"), folded);
}

TEST(Inlined, CopiesAreOneFunctionAndNamesakesAreNot) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    write_file(sampled / "other.c",
               "static __attribute__((noinline)) void twin(void) " + spin + " void other(void) { twin(); }");
    sampled.sample({sampled.build(
        "void other(void);\nstatic inline __attribute__((always_inline)) void both(void) " + spin +
            "\nstatic inline __attribute__((always_inline)) void twin(void) " + spin + R"(
        void (*volatile pointer)(void) = both;
        int main(void) { both(); pointer(); twin(); other(); })",
        "-O1 -g other.c")});
    std::map<std::string, int> rows;
    const nlohmann::json report = sampled.report();
    for (const nlohmann::json& row : report["profiles"][0]["functions"]) {
        ++rows[row["name"]];
    }
    EXPECT_EQ(rows["both"], 1);
    EXPECT_EQ(rows["twin"], 2);
}

TEST(Inlined, CppNamesAreQualified) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    sampled.sample(
        {sampled.build("#define INLINE inline __attribute__((always_inline))\n"
                       "namespace shop { namespace { struct Till { INLINE void count() " +
                           spin + R"( }; }
        INLINE void close(int) { Till().count(); } }
        int main() { shop::close(1); })",
                       "-O1 -g", "g++")});
    EXPECT_THAT(sampled.folded(),
                HasSubstr("main;shop::close(int);shop::(anonymous namespace)::Till::count "));
}

}  // namespace braid::test
