#pragma once

#include <braid/binding.hpp>

namespace braid::test {

template <typename Record>
const Event& read_next(Timeline& timeline, Binding<Record>& binding, Record& record) {
    for (const Event& event : timeline) {
        if (binding.read(event, record)) return event;
    }
    throw Error("there is no such event");
}

}  // namespace braid::test
