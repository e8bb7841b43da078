#include <set>

#include "install/workplace.hpp"

namespace braid::test {
namespace {

class Exports : public Workplace {
protected:
    /// Without parameters, versions and tags, and with a class in place of its type information.
    std::vector<std::string> exported(const std::string& library) {
        return split_lines(shell("nm -DC --defined-only \"$BUILD\"/lib/" + library + R"sh( | grep -v ' A ' |
            sed -E 's/^[^ ]* . //; s/^(typeinfo|typeinfo name|vtable) for //; s/<[^>]*>::/::/; s/[[(@].*//' |
            sort -u)sh"));
    }

    /// Each part of each name is a word of the headers. A class's nested State is its private part.
    void expect_declared(const std::string& library, const std::string& headers) {
        const auto words = split_lines(shell("cd \"$SOURCE/include/braid\"; grep -rhoE '\\w+' " + headers));
        std::set<std::string> declared(words.begin(), words.end());
        declared.erase("State");
        const std::vector<std::string> names = exported(library);
        EXPECT_GT(names.size(), 10U);
        for (const std::string& name : names) {
            if (name.starts_with("__cyg_profile_func_")) continue;
            EXPECT_THAT(name, testing::ContainsRegex("^braid(_|::)"));
            std::string parts = name;
            std::ranges::replace_if(
                parts, [](char letter) { return !std::isalnum(letter) && letter != '_'; }, '\n');
            for (const std::string& part : split_lines(parts)) {
                EXPECT_TRUE(part.empty() || declared.contains(part)) << library << " exports " << name;
            }
        }
    }
};

TEST_F(Exports, AreWhatThePublicHeadersDeclare) {
    expect_declared("libbraid.so", "trace.h detail");
    expect_declared("libbraid-timeline.so", "timeline.h timeline.hpp binding.hpp error.hpp");
    expect_declared("libbraid-coresight.so", "coresight error.hpp");
}

TEST_F(Exports, OfTheStandInsAndTheServerKeepToTheirPrefixes) {
    using testing::Each, testing::StartsWith;
    EXPECT_THAT(exported("libbraid-lttng.so"), Each(StartsWith("braid_lttng_")));
    EXPECT_THAT(exported("braid/opencsd/libopencsd_c_api.so.1"), Each(StartsWith("ocsd_")));
    EXPECT_THAT(exported("braid/http.so"), testing::ElementsAre("braid_serve_http"));
}

TEST_F(Exports, ComeWithSonames) {
    for (const std::string library :
         {"libbraid", "libbraid-lttng", "libbraid-timeline", "libbraid-coresight"}) {
        EXPECT_THAT(run({"readelf", "-d", build_path("lib/" + library + ".so")}).output,
                    testing::HasSubstr("soname: [" + library + ".so.0]"));
    }
}

}  // namespace
}  // namespace braid::test
