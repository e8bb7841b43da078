#pragma once

#include <braid/coresight/decoder.hpp>

#include <functional>

namespace braid::coresight {

template <class Operation>
Statistics combine(Statistics left, const Statistics& right, Operation operation) {
    for (std::size_t id = 0; id < source_limit; ++id) {
        for (const auto count : {&Statistics::Counts::bytes, &Statistics::Counts::packets,
                                 &Statistics::Counts::unsynchronised_bytes}) {
            left.sources[id].*count = operation(left.sources[id].*count, right.sources[id].*count);
        }
    }
    left.unassigned_bytes = operation(left.unassigned_bytes, right.unassigned_bytes);
    return left;
}

inline Statistics operator+(const Statistics& left, const Statistics& right) {
    return combine(left, right, std::plus());
}

inline Statistics operator-(const Statistics& left, const Statistics& right) {
    return combine(left, right, std::minus());
}

}  // namespace braid::coresight
