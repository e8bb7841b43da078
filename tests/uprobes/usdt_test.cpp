#include "probes/processor.hpp"
#include "uprobes/probed.hpp"

namespace braid::test {

TEST_F(Probing, UsdtProbesAreEventsAndRaiseTheirSemaphores) {
    record(probing({"usdt:shop:*", "usdt:shop:sold(i32 count, str item, f64 price)"}),
           {build_probed(*this), "sell"});
    EXPECT_THAT(describe_events(trace), ElementsAre(R"(shop:sold {"count":-2,"item":"tea","price":2.5})",
                                                    R"(shop:stock {"arg1":-7,"arg2":42})"));
}

TEST(Usdt, ListShowsProbesWithTheirArguments) {
    const TemporaryFolder folder;
    const Outcome listed = run_braid({"list", build_probed(folder)});
    EXPECT_THAT(split_lines(listed.output),
                ElementsAre(testing::StartsWith("usdt:shop:sold   arg1: i32, arg2: u64, arg3: "),
                            "usdt:shop:stock  arg1: i32, arg2: i32"));
    EXPECT_EQ(split_lines(run_braid({"list", folder / "probed", "-e", "shop:st*"}).output).size(), 1U);
}

TEST(Usdt, OperandsBecomeFetches) {
    const auto fetch = [](const probes::Processor& processor, std::string_view operand) {
        const auto locate = [](std::string_view name) {
            return name == "stock" ? std::optional<std::uint64_t>(0x40) : std::nullopt;
        };
        return processor.fetch_operand(operand, locate).value_or("none");
    };
    for (const auto& [operand, expected] : {std::pair{"%r14d", "%r14"},
                                            {"%sil", "%si"},
                                            {"%al", "%ax"},
                                            {"%ah", "none"},
                                            {"%xmm0", "none"},
                                            {"$-1", "\\0xFFFFFFFFFFFFFFFF"},
                                            {"-136(%rbp)", "-136(%bp)"},
                                            {"(%rax)", "+0(%ax)"},
                                            {"8+stock(%rip)", "@+0x48"},
                                            {"other(%rip)", "none"},
                                            {"8(%rax,%rdx,4)", "none"},
                                            {"%fs:8", "none"},
                                            {"", "none"}}) {
        EXPECT_EQ(fetch(probes::x86_64, operand), expected) << operand;
    }
    for (const auto& [operand, expected] : {std::pair{"x19", "%x19"},
                                            {"w3", "%x3"},
                                            {"xzr", "\\0"},
                                            {"42", "\\0x2A"},
                                            {"[sp, 76]", "+76(%sp)"},
                                            {"[x1, #-8]", "-8(%x1)"},
                                            {"[x0]", "+0(%x0)"},
                                            {"[x0, x1]", "none"},
                                            {"v0", "none"}}) {
        EXPECT_EQ(fetch(probes::aarch64, operand), expected) << operand;
    }
}

}  // namespace braid::test
