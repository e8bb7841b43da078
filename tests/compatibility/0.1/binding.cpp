// All of <braid/binding.hpp>, in C++17, on a recording of trace.c.
#include <braid/binding.hpp>

#include "check.h"

namespace {

using Type = braid::RecordBinding::Type;

static_assert(count_from_zero(Type::unsigned_integer, Type::signed_integer, Type::real, Type::boolean,
                              Type::characters, Type::text, Type::value, Type::string_view, Type::string));
static_assert(sizeof(braid::RecordBinding) == sizeof(void*) &&
              sizeof(braid::RecordBinding::Member) == sizeof(std::string) + 4 * sizeof(void*));

struct Others {
    float half;
    bool yes;
    char letters[16];
    std::string text;
    std::string_view view;
    std::int64_t below;
    std::uint32_t newer;
};

enum class Colour : int { blue = -2 };

struct Groups {
    std::uint8_t raw[2];
    std::array<std::uint32_t, 3> fixed;
    braid::Value open;
    Colour colour;
};

void read_all(braid::Timeline& timeline) {
    braid::Binding<Others> of_others(timeline, "app:others",
                                     {{"half", &Others::half},
                                      {"yes", &Others::yes},
                                      {"text", &Others::letters},
                                      {"text", &Others::text},
                                      {"text", &Others::view},
                                      {"below", &Others::below},
                                      {"newer", &Others::newer}});
    braid::Binding<Groups> of_groups(timeline, "app:groups",
                                     {{"raw", &Groups::raw},
                                      {"fixed", &Groups::fixed},
                                      {"open", &Groups::open},
                                      {"colour", &Groups::colour}});
    CHECK(of_others.declared() && !braid::Binding<Others>(timeline, "app:nothing", {}).declared());
    CHECK(throws([&] { braid::Binding<Others>(timeline, "app:others", {{"text", &Others::below}}); }));

    braid::RecordBinding::Member member{"cents", Type::unsigned_integer, 0, sizeof(std::uint16_t), 0};
    braid::RecordBinding of_paid(timeline, "app:started", {});
    braid::RecordBinding other(timeline, "app:paid", {member});
    of_paid = braid::RecordBinding(std::move(other));

    int seen = 0;
    for (const braid::Event& event : timeline) {
        if (Others others{}; of_others.read(event, others)) {
            CHECK(others.half == 1.5F && others.yes && others.below == -70000 && others.newer == 0);
            CHECK(others.text == "thé \"q\"" && others.view == others.text && others.text == others.letters);
            CHECK(of_others.has(&Others::below) && !of_others.has(&Others::newer) && !of_others.complete());
            ++seen;
        }
        if (Groups groups{}; of_groups.read(event, groups)) {
            CHECK(groups.raw[1] == 255 && groups.fixed[2] == 65535 && groups.open.size() == 2);
            CHECK(groups.colour == Colour::blue && of_groups.complete());
            ++seen;
        }
        if (std::uint16_t cents = 0; of_paid.read(event, &cents)) {
            CHECK(cents == 250 && of_paid.absent() == 0 && of_paid.declared());
            ++seen;
        }
    }
    CHECK(seen == 3);
}

}  // namespace

int main(int count, char** arguments) try {
    braid::Timeline timeline = braid::Timeline::open(arguments[count - 1]);
    read_all(timeline);
} catch (const std::exception& error) {
    return fputs(error.what(), stderr), 1;
}
