#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/process.hpp"

namespace braid::test {
namespace {

TEST(AbiPackage, AUsersProjectGetsTheHelperAndTheLttngLayer) {
    const TemporaryFolder folder;
    const auto shell = [&](const std::string& script) {
        return run({"env", "-C", folder.path(), "sh", "-ec", script, "sh", build_path("")});
    };
    write_file(folder / "my project/CMakeLists.txt", R"(
        cmake_minimum_required(VERSION 3.18)
        project(user C)
        find_package(braid REQUIRED)
        enable_testing()
        add_executable(shop shop.c)
        target_link_libraries(shop PRIVATE braid::lttng)
        braid_add_abi_test(shop BASELINE abi/events.json)
    )");
    const auto declare = [&](const std::string& fields) {
        write_file(folder / "my project/shop.c",
                   "#include <braid/trace.h>\n#include <lttng/tracef.h>\nBRAID_EVENT_ABI(shop, paid, " +
                       fields + ");\nint main(void) { tracef(\"open\"); }\n");
    };
    declare("(u32, id)");
    const Outcome prepared = shell(R"sh(
        cmake --install "$1" --prefix prefix
        cmake -G Ninja -S 'my project' -B build -DCMAKE_PREFIX_PATH="$PWD/prefix"
        cmake --build build --target shop-abi-update
        export PKG_CONFIG_PATH=$(dirname "$(find "$PWD/prefix" -name braid-lttng.pc)")
        cc -static 'my project/shop.c' $(pkg-config --static --cflags --libs braid-lttng)
        prefix/bin/braid record -o trace -- ./a.out
        prefix/bin/braid print trace)sh");
    ASSERT_EQ(prepared.status, 0) << prepared.output << prepared.errors;
    EXPECT_THAT(prepared.output, testing::HasSubstr("msg=\"open\""));

    const std::string test =
        "rm build/CMakeFiles/shop.dir/*.o; cmake --build build; ctest --test-dir build --output-on-failure";
    declare("(u32, id), (u64, cents)");
    EXPECT_THAT(shell(test).output, testing::HasSubstr("100% tests passed, 0 tests failed out of 1"));
    declare("(u64, id)");
    const Outcome broken = shell(test);
    EXPECT_NE(broken.status, 0);
    EXPECT_THAT(broken.output, testing::HasSubstr("shop:paid: field id: resized"));
}

}  // namespace
}  // namespace braid::test
