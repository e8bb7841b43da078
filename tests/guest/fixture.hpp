#pragma once

#include <gmock/gmock.h>

#include <optional>

#include "guest/guest.hpp"
#include "ports/targets.hpp"

namespace braid::test {

/// Linux's real CoreSight drivers, on emulated hardware.
class ArmGuest : public testing::Test {
protected:
    void SetUp() override {
        SKIP_WITHOUT_TARGET(Target{"aarch64"});
        guest_.emplace();
    }

    std::string messages(const std::string& trace) const { return read_file(guest_->out(trace + ".log")); }

    std::optional<Guest> guest_;
};

/// `attach NAME COUNT OPTION...` records `busy late COUNT`, whose threads exist by then and have yet to work.
constexpr const char* attach_function = R"(
attach() {
    name=$1 count=$2; shift 2
    rm -f /tmp/go; mkfifo /tmp/go
    busy late $count <>/tmp/go & program=$!
    until [ $(ls /proc/$program/task | wc -l) = 5 ]; do sleep 0.05; done
    (until grep -qs -e 'press Ctrl-C' -e error $name.log; do sleep 0.05; done; echo >/tmp/go) &
    record $name --pid $program "$@" && wait $program
}
)";

}  // namespace braid::test
