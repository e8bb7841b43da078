#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>

#define CHECK(...) \
    ((__VA_ARGS__) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #__VA_ARGS__), exit(1)))

#ifdef __cplusplus
#include <braid/error.hpp>

template <typename Action>
bool throws(Action action) {
    try {
        action();
        return false;
    } catch (const braid::Error& error) {
        const std::runtime_error& standard = error;
        return *standard.what() != '\0';
    }
}

/// Programs carry the numbers of enumerators, so new ones go at the end.
template <typename... Enumerators>
constexpr bool count_from_zero(Enumerators... enumerators) {
    int next = 0;
    return ((static_cast<int>(enumerators) == next++) && ...);
}

template <typename... Enumerators>
constexpr bool are_bits_from_zero(Enumerators... enumerators) {
    int next = 0;
    return ((static_cast<int>(enumerators) == 1 << next++) && ...);
}
#endif

#endif
