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

TEST(Inlined, LambdasAreNamedAfterTheirFunctions) {
    SKIP_WITHOUT_PERF_EVENTS();
    const std::string lambda = "{ [&]() __attribute__((always_inline)) " + spin + "(); }\n";
    const std::string source = "namespace shop { __attribute__((noipa)) void parse(long) " + lambda +
                               "static inline __attribute__((always_inline)) void render() " + lambda +
                               "} int main() { shop::parse(1); shop::render(); }";
    for (const std::string flags : {"-g", "-g -flto", "-g1"}) {
        const Sampled sampled;
        sampled.sample({sampled.build(source, "-O1 " + flags, "g++")});
        const nlohmann::json report = sampled.report();
        std::vector<std::string> names;
        for (const nlohmann::json& row : report["profiles"][0]["functions"]) {
            if (row["name"].get<std::string>().ends_with("operator()")) names.push_back(row["name"]);
        }
        EXPECT_EQ(names.size(), 2U) << flags;
        if (flags == "-g1") continue;
        EXPECT_THAT(names,
                    testing::UnorderedElementsAre(testing::StartsWith("shop::parse(long)::{lambda at 1:"),
                                                  HasSubstr("shop::render::{lambda at 2:")))
            << flags;
    }
}

TEST(Inlined, StaticFunctionsAreOneIfTheirSourceIs) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    const std::string inlined = "static inline __attribute__((always_inline)) void ";
    const std::string start = "#include \"shared.h\"\n" + inlined + "twin(void) " + spin;
    write_file(sampled / "shared.h", inlined + "shared(void) " + spin);
    write_file(sampled / "other.c", start + " void other(void) { twin(); shared(); }");
    sampled.sample({sampled.build(start + " void other(void); int main(void) { twin(); shared(); other(); }",
                                  "-O1 -g other.c")});
    std::map<std::string, int> rows;
    const nlohmann::json report = sampled.report();
    for (const nlohmann::json& row : report["profiles"][0]["functions"]) {
        ++rows[row["name"]];
    }
    EXPECT_EQ(rows["shared"], 1);
    EXPECT_EQ(rows["twin"], 2);
}

}  // namespace braid::test
