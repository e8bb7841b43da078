/* Walks the argument lists of the macros in <braid/trace.h>. A list always starts with a head, such as the
 * event's name, which is not visited; that keeps empty lists within standard C. */
#ifndef BRAID_DETAIL_LISTS_H
#define BRAID_DETAIL_LISTS_H

#define BRAID_KEEP_(...) __VA_ARGS__
#define BRAID_DROP_(...)
#define BRAID_JOIN_(left, right) BRAID_JOIN_NOW_(left, right)
#define BRAID_JOIN_NOW_(left, right) left##right
#define BRAID_QUOTE_(...) BRAID_QUOTE_NOW_(__VA_ARGS__)
#define BRAID_QUOTE_NOW_(...) #__VA_ARGS__
#define BRAID_FIRST_(...) BRAID_FIRST_NOW_(__VA_ARGS__, ~)
#define BRAID_FIRST_NOW_(first, ...) first
#define BRAID_SECOND_(...) BRAID_SECOND_NOW_(__VA_ARGS__, ~)
#define BRAID_SECOND_NOW_(first, second, ...) second
#define BRAID_REST_(first, ...) __VA_ARGS__

/* clang-format off */
/* The number of items after the head, or MANY. */
#define BRAID_COUNT_(...) BRAID_COUNT_NOW_(__VA_ARGS__, \
    MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, MANY, \
    32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, \
    16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define BRAID_COUNT_NOW_(head, \
    a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, \
    b1, b2, b3, b4, b5, b6, b7, b8, b9, b10, b11, b12, b13, b14, b15, b16, \
    c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, count, ...) count

/* Expands `each(context, index, item)` for every item after the head, counting from 1. */
#define BRAID_EACH_(each, context, ...) \
    BRAID_EACH_NOW_(BRAID_JOIN_(BRAID_EACH_, BRAID_COUNT_(__VA_ARGS__)), each, context, __VA_ARGS__, ~)
#define BRAID_EACH_NOW_(walk, each, context, head, ...) walk(each, context, \
    (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, \
     17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, ~, ~), __VA_ARGS__)
#define BRAID_ONE_(each, context, indexes, item) BRAID_ONE_NOW_(each, context, BRAID_FIRST_NOW_ indexes, item)
#define BRAID_ONE_NOW_(each, context, index, item) each(context, index, item)

#define BRAID_EACH_MANY(each, context, indexes, ...)
#define BRAID_EACH_0(each, context, indexes, ...)
#define BRAID_EACH_1(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_0(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_2(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_1(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_3(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_2(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_4(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_3(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_5(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_4(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_6(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_5(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_7(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_6(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_8(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_7(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_9(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_8(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_10(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_9(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_11(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_10(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_12(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_11(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_13(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_12(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_14(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_13(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_15(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_14(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_16(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_15(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_17(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_16(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_18(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_17(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_19(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_18(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_20(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_19(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_21(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_20(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_22(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_21(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_23(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_22(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_24(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_23(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_25(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_24(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_26(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_25(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_27(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_26(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_28(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_27(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_29(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_28(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_30(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_29(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_31(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_30(m, c, (BRAID_REST_ i), __VA_ARGS__)
#define BRAID_EACH_32(m, c, i, x, ...) BRAID_ONE_(m, c, i, x) BRAID_EACH_31(m, c, (BRAID_REST_ i), __VA_ARGS__)
/* clang-format on */

#endif
