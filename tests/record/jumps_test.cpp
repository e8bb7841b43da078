// Spans whose ends do not come in the order of their beginnings, or never.

#include <set>

#include "record/built.hpp"

namespace braid::test {
namespace {

using testing::UnorderedElementsAre;

/// Without the thread's name and the weight.
std::set<std::string> stacks_of(const Built& built) {
    std::set<std::string> stacks;
    for (const std::string& line :
         split_lines(run_braid({"export", built.trace, "--to", "folded", "-o", "-"}).output)) {
        stacks.insert(line.substr(line.find(';') + 1, line.rfind(' ') - line.find(';') - 1));
    }
    return stacks;
}

/// Each instance has a mark just inside each of its ends, so the marks' times bound its duration.
void expect_true_durations(const Built& built, const std::string& name, std::size_t count) {
    std::map<std::int64_t, std::int64_t> inside;
    for (const Printed& mark : print_events(built.trace, "mark:*")) {
        inside[mark.number("arg1")] = mark.time - inside[mark.number("arg1")];
    }
    ASSERT_EQ(inside.size(), count);
    const auto [least, most] =
        std::ranges::minmax_element(inside, {}, [](const auto& each) { return each.second; });
    const nlohmann::json row = built.span(name);
    EXPECT_EQ(row["count"], count) << row;
    EXPECT_EQ(row["unfinished"], 0) << row;
    // Ends that were swapped would make the shortest shorter.
    EXPECT_GE(row["min"], least->second) << row;
    EXPECT_GE(row["max"], most->second) << row;
}

TEST(Jumps, FramesThatLongjmpLeavesAdoptNothing) {
    SKIP_WITHOUT_PERF_EVENTS();
    for (const std::string level : {"-O0", "-O2"}) {
        const Built built;
        built.record({"--functions"}, {built.build(R"(#include <setjmp.h>
            #define CALLED __attribute__((noipa))
            static jmp_buf back;
            CALLED void fail(int depth) { if (depth) fail(depth - 1); if (depth == 0) longjmp(back, 1); }
            CALLED void use(volatile char* bytes) { *bytes = 1; }
            CALLED void roomy(void) { volatile char bytes[900]; use(bytes); }
            static inline __attribute__((always_inline)) void inlined(void) { roomy(); }
            int main(void) {
                for (volatile int round = 0; round < 100; ++round) {
                    if (!setjmp(back)) fail(round % 3);
                    if (round % 2) roomy(); else inlined();
                }
            })",
                                                   level + " -finstrument-functions")});
        EXPECT_THAT(stacks_of(built),
                    UnorderedElementsAre("main", "main;roomy", "main;roomy;use", "main;inlined",
                                         "main;inlined;roomy", "main;inlined;roomy;use"))
            << level;
        EXPECT_EQ(built.span("fail")["unfinished"], 199);
    }
}

TEST(Jumps, ARecursionThatJumpsBackEndsAtItsOwnLevel) {
    SKIP_WITHOUT_PERF_EVENTS();
    for (const std::string level : {"-O0", "-O2"}) {
        const Built built;
        built.record({"--functions"}, {built.build(R"(#include <setjmp.h>
            #include <unistd.h>
            static jmp_buf back;
            __attribute__((noipa)) void descend(int depth) {
                if (depth == 0) { usleep(20000); if (setjmp(back)) return; }
                if (depth == 5) longjmp(back, 1);
                if (depth < 5) descend(depth + 1);
            }
            int main(void) { descend(0); })",
                                                   level + " -finstrument-functions")});
        EXPECT_EQ(built.span("descend")["count"], 1);
        EXPECT_GE(built.span("descend")["min"], 20'000'000);
    }
}

TEST(Jumps, ScopesThatLongjmpLeavesAdoptNothing) {
    for (const std::string level : {"-O0", "-O2"}) {
        const Built built;
        built.record({}, {built.build(R"(#include <braid/trace.h>
            #include <setjmp.h>
            static jmp_buf back;
            __attribute__((noipa)) void fail(void) { BRAID_SCOPE("fail"); longjmp(back, 1); }
            __attribute__((noipa)) void tidy(void) { volatile char bytes[900] = ""; BRAID_SCOPE("tidy", (u8, first, bytes[0])); BRAID_SCOPE("inner"); }
            static void nest(int depth) { BRAID_SCOPE("nest"); if (depth) nest(depth - 1); }
            int main(void) {
                BRAID_SCOPE("main");
                for (volatile int round = 0; round < 100; ++round) {
                    if (!setjmp(back)) fail();
                    if (round % 2) tidy();
                }
                nest(2);
            })",
                                      level + " -lbraid")});
        EXPECT_THAT(stacks_of(built), testing::IsSupersetOf({"main;tidy", "main;tidy;inner"})) << level;
        EXPECT_THAT(stacks_of(built), testing::Contains(testing::HasSubstr("fail")).Times(0)) << level;
        EXPECT_THAT(stacks_of(built), testing::Contains("main;nest;nest;nest")) << level;
        EXPECT_EQ(built.span("fail")["unfinished"], 100);
    }
}

TEST(Jumps, AHandlerOnAHigherStackLeavesNothing) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Built built;
    built.record({"--functions"}, {built.build(R"(#include <pthread.h>
        #include <signal.h>
        static _Alignas(65536) char stacks[2][1 << 18];
        void handler(int number) { (void)number; }
        void inner(void) {}
        void* outer(void* unused) {
            sigaltstack(&(stack_t){.ss_sp = stacks[1], .ss_size = sizeof stacks[1]}, 0);
            sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, 0);
            raise(SIGUSR1);
            inner();
            return unused;
        }
        int main(void) {
            pthread_attr_t attributes;
            pthread_t thread;
            pthread_attr_init(&attributes);
            pthread_attr_setstack(&attributes, stacks[0], sizeof stacks[0]);
            return pthread_create(&thread, &attributes, outer, 0) || pthread_join(thread, 0);
        })",
                                               "-finstrument-functions")});
    EXPECT_THAT(stacks_of(built), UnorderedElementsAre("main", "outer", "outer;handler", "outer;inner"));
}

TEST(Jumps, AnInlinedRecursionThatMovesItsStackIsNone) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Built built;
    built.record({"--functions"}, {built.build(R"(
        int grow(int depth) { volatile char bytes[depth * 3000 + 1]; bytes[0] = 0; return depth ? grow(depth - 1) + bytes[0] : 0; }
        int main(void) { return grow(8); })",
                                               "-O3 -finstrument-functions")});
    EXPECT_THAT(stacks_of(built), testing::SizeIs(10));
}

TEST(Jumps, CoroutinesEndTheirOwnScopesOnAnyThread) {
    for (const std::string level : {"-O0", "-O2"}) {
        const Built built;
        built.record({}, {built.build(R"(#include <braid/trace.h>
            #include <unistd.h>
            #include <coroutine>
            #include <thread>
            struct Task {
                struct promise_type {
                    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
                    std::suspend_never initial_suspend() { return {}; }
                    std::suspend_never final_suspend() noexcept { return {}; }
                    void return_void() {}
                    void unhandled_exception() {}
                };
                std::coroutine_handle<> handle;
            };
            Task serve(int id) { BRAID_SCOPE("request"); BRAID_MARK("%d", id); co_await std::suspend_always{}; BRAID_MARK("%d", id); }
            int main() {
                Task tasks[6];
                for (int id = 0; id < 5; ++id) { tasks[id] = serve(id); usleep(3000); }
                std::thread([&] { tasks[5] = serve(5); }).join();
                for (int id = 0; id < 6; ++id) {
                    usleep(3000);
                    if (id % 2) tasks[id].handle.resume(); else std::thread([&] { tasks[id].handle.resume(); }).join();
                }
            })",
                                      level + " -std=c++20 -lbraid", "g++")});
        expect_true_durations(built, "request", 6);
        const nlohmann::json chrome =
            nlohmann::json::parse(run_braid({"export", built.trace, "--to", "chrome", "-o", "-"}).output);
        EXPECT_GE(std::ranges::count_if(chrome["traceEvents"],
                                        [](const nlohmann::json& event) { return event["ph"] == "b"; }),
                  5);
    }
}

TEST(Jumps, FibersEndTheirOwnScopesAndCalls) {
    SKIP_WITHOUT_PERF_EVENTS();
    for (const std::string level : {"-O0", "-O2"}) {
        const Built built;
        built.record({"--functions"}, {built.build(R"(#include <braid/trace.h>
            #include <ucontext.h>
            #include <unistd.h>
            static ucontext_t scheduler, fibers[4];
            __attribute__((noipa)) void serve(int id) {
                BRAID_SCOPE("request");
                BRAID_MARK("%d", id);
                swapcontext(&fibers[id], &scheduler);
                BRAID_MARK("%d", id);
            }
            int main(void) {
                static char far[2][32768];
                char near[2][32768];
                for (volatile int id = 0; id < 4; ++id) {
                    getcontext(&fibers[id]);
                    fibers[id].uc_stack = (stack_t){.ss_sp = id % 2 ? far[id / 2] : near[id / 2], .ss_size = 32768};
                    fibers[id].uc_link = &scheduler;
                    makecontext(&fibers[id], (void (*)(void))serve, 1, id);
                }
                for (volatile int turn = 0; turn < 8; ++turn) { swapcontext(&scheduler, &fibers[turn % 4]); usleep(3000); }
            })",
                                                   level + " -finstrument-functions -lbraid")});
        expect_true_durations(built, "request", 4);
        expect_true_durations(built, "serve", 4);
        EXPECT_EQ(built.span("main")["count"], 1);
    }
}

}  // namespace
}  // namespace braid::test
