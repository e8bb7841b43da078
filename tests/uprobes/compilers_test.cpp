// Shapes of code that particular compilers make. Those of rustc are written in C.

#include "uprobes/probed.hpp"

namespace braid::test {

class ProbingShapes : public Probing {
protected:
    std::string build(const std::string& source, const std::string& compiler = "gcc -O2") const {
        write_file(*this / "shape.c", source);
        compile(path(), compiler + " -o shape shape.c");
        return *this / "shape";
    }

    /// The fields of each span's beginning, without the braces.
    std::vector<std::string> arguments() const {
        std::vector<std::string> found;
        for (const Printed& event : print_events(trace, "span:*:begin")) {
            found.push_back(event.fields.substr(1, event.fields.size() - 2));
        }
        return found;
    }
};

#ifdef __x86_64__
TEST_F(ProbingShapes, ATailCallThroughTheGlobalOffsetTableIsFollowed) {
    const std::string source = R"c(
        __attribute__((noipa)) void mark(void) {}
        int inner(void) { mark(); return 0; }
        int outer(void);
        __asm__(".text\n.type outer, @function\nouter: jmp *inner@GOTPCREL(%rip)\n.size outer, . - outer");
        int main(void) { return outer(); })c";
    for (const std::string linking : {"-pie", "-no-pie", "-pie -Wl,-z,pack-relative-relocs"}) {
        record(probing({"outer", "mark"}) + Command{"--force"},
               {build(source, "gcc -O2 -Wa,-mrelax-relocations=no -Wl,--no-relax " + linking)});
        EXPECT_EQ(outline(), "outer(mark())") << linking;
    }
}
#endif

TEST_F(ProbingShapes, ARustStringEndsAtItsLength) {
    const std::string shape = build(R"c(
        void older(const char*, long, int) __asm__("_ZN1k5older17ha3d2fe45556412f3E");
        void newer(const char*, long, int) __asm__("_RNvC1k5newer");
        __attribute__((noipa)) void older(const char* name, long size, int age) {}
        __attribute__((noipa)) void newer(const char* name, long size, int age) {}
        int main(void) { older("bob:password", 3, 41); newer("eve:password", 3, 42); })c",
                                    "gcc -O2 -Wno-unused-parameter");
    record(probing({"k::*(str name, i32 age)"}), {shape});
    EXPECT_THAT(arguments(),
                ElementsAre(HasSubstr(R"("name":"bob","age":41)"), HasSubstr(R"("name":"eve","age":42)")));
}

TEST_F(ProbingShapes, ArgumentsThatClangChangedAreLeftOutOrDoubted) {
    const std::string source = R"c(
        volatile int sink;
        static __attribute__((noinline)) void pay(void* unused, int cents) { (void)unused; sink = cents; }
        static __attribute__((noinline)) void keep(int cents) { sink = cents; }
        static __attribute__((noinline)) int load(const int* cents) { return *cents * 3; }
        int main(int count, char** words) { pay(words, count + 6); keep(count + 7); sink = load(&count); })c";
    const Command options =
        probing({"pay(ptr unused, i32 cents)", "keep(i32 cents)", "load(ptr cents)"}) + Command{"--force"};
    const std::string errors = record(options, {build(source, "clang-19 -O2 -g")}).errors;
    EXPECT_THAT(errors,
                HasSubstr("'cents' is left out, since the compiler may have changed the arguments of pay"));
    EXPECT_THAT(errors, Not(HasSubstr("arguments of keep")));
    EXPECT_THAT(arguments(), ElementsAre(Not(HasSubstr("cents")), HasSubstr(R"("cents":8)"), testing::_));

    // This passes `load` the number in place of the pointer, and leaves no mark.
    EXPECT_THAT(record(options, {build(source, "clang-19 -O3 -g")}).errors,
                HasSubstr("the arguments of load may be wrong"));
    EXPECT_THAT(record(options, {build(source, "clang-19 -O2")}).errors,
                HasSubstr("the arguments of pay may be wrong"));
    EXPECT_THAT(record(options, {build(source, "gcc -O0")}).errors, Not(HasSubstr("arguments of")));
}

TEST_F(ProbingShapes, TextBeforeAnUnreadablePageIsWholeOrMarkedAsCut) {
    record(probing({"take(str text, i32 after)"}), {build(R"c(
        #include <string.h>
        #include <sys/mman.h>
        #include <unistd.h>
        __attribute__((noipa)) int take(const char* text, int after) { return *text + after; }
        int main(void) {
            const long page = getpagesize();
            char* start = mmap(0, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            char* end = start + page;
            memset(start, 'x', page - 1);
            mprotect(end, page, PROT_NONE);
            take(end - 4, 1), take(end - 127, 2), take(end - 204, 3), take(end - 208, 4), take(start, 5);
        })c")});
    const auto text = [](std::size_t size, const std::string& rest) {
        return HasSubstr(R"("text":")" + std::string(size, 'x') + rest);
    };
    EXPECT_THAT(arguments(), ElementsAre(text(3, R"(","after":1)"), text(126, R"(","after":2)"),
                                         text(200, R"(…","after":3)"), text(207, R"(","after":4)"),
                                         text(1024, R"(…","after":5)")));
}

TEST_F(ProbingShapes, EachCallOfMutualTailRecursionCounts) {
    const std::string shape = build(R"c(
        int odd(int);
        __attribute__((noipa)) int even(int number) { return number ? odd(number - 1) : 0; }
        __attribute__((noipa)) int odd(int number) { return number ? even(number - 1) : 1; }
        int main(void) { return even(4); })c");
    record(probing({"even", "odd"}), {shape});
    EXPECT_EQ(outline(), "even(odd(even(odd(even()))))");
    EXPECT_EQ(totals_of("even").at("count"), 3);
    record(probing({"even"}) + Command{"--force"}, {shape});
    EXPECT_EQ(outline(), "even(even(even()))");
}

TEST_F(ProbingShapes, CallOperatorsAndAbiTagsCanBeNamed) {
    const std::string shape = build(R"c(
        struct A { __attribute__((noipa)) void operator()() {} };
        __attribute__((noipa, abi_tag("cxx11"))) void name() {}
        int main() { A()(); name(); })c",
                                    "g++ -O2");
    record(probing({"A::operator()", "name[abi:cxx11]"}), {shape});
    EXPECT_EQ(outline(), "A::operator()()()name[abi:cxx11]()()");
}

TEST_F(ProbingShapes, AProbeThatNeverFiredIsNamedAndSoIsAReplacedFile) {
    const std::string shape =
        build("void idle(void) {} void is_busy(void) {} int main(void) { is_busy(); }", "gcc");
    const std::string errors = record(probing({"idle", "is_b*"}), {shape}).errors;
    EXPECT_THAT(errors, HasSubstr("--probe 'idle': it never fired in " + shape));
    EXPECT_THAT(errors, Not(HasSubstr("is_b*")));
    EXPECT_THAT(record(probing({shape + ":is_busy"}) + Command{"--force"},
                       {"sh", "-c", R"(cp "$0" "$0.new" && mv "$0.new" "$0" && "$0")", shape})
                    .errors,
                HasSubstr("it never fired, and " + shape + " is no longer the file that was probed"));
}

}  // namespace braid::test
