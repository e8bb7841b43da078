/* How each language accepts a field's value, and refuses one of the wrong type. */
#ifndef BRAID_DETAIL_VALUES_H
#define BRAID_DETAIL_VALUES_H

#include <braid/detail/writer.h>

BRAID_INLINE_ const uint8_t* braid_bytes_(const void* pointer) {
    return BRAID_CAST_(const uint8_t*, pointer);
}

BRAID_INLINE_ uint64_t braid_real_bits_(double value) {
    uint64_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

#ifdef __cplusplus
#include <type_traits>

namespace braid::detail {

#define BRAID_CONVERTS_ __attribute__((always_inline, no_instrument_function))

template <typename Value>
inline constexpr bool is_whole = std::is_integral_v<Value> || std::is_enum_v<Value>;

template <typename Stored>
struct Integer {
    template <typename Value>
    BRAID_CONVERTS_ constexpr Integer(Value given) {
        static_assert(is_whole<Value>, "braid: wrong type: this field takes an integer or an enumerator");
        if constexpr (is_whole<Value>) value = static_cast<Stored>(given);
    }
    Stored value = 0;
};

template <typename Stored>
struct Real {
    template <typename Value>
    BRAID_CONVERTS_ Real(Value given) {
        static_assert(std::is_arithmetic_v<Value>, "braid: wrong type: this field takes a number");
        if constexpr (std::is_arithmetic_v<Value>) value = static_cast<Stored>(given);
    }
    Stored value = 0;
};

struct Pointer {
    BRAID_CONVERTS_ Pointer(std::nullptr_t) {}
    template <typename Value>
    BRAID_CONVERTS_ Pointer(Value* given) : value(reinterpret_cast<uintptr_t>(given)) {}
    template <typename Value, std::enable_if_t<!std::is_same_v<Value, decltype(NULL)>, int> = 0>
    Pointer(Value /*given*/) {
        static_assert(sizeof(Value) == 0, "braid: wrong type: a ptr field takes a pointer");
    }
    uintptr_t value = 0;
};

template <typename Value, typename Element, typename = void>
inline constexpr bool holds = false;
template <typename Value, typename Element>
inline constexpr bool
    holds<Value, Element, decltype(void(std::declval<Value>().data() + std::declval<Value>().size()))> =
        std::is_convertible_v<decltype(std::declval<Value>().data()), const Element*>;

struct Text {
    BRAID_CONVERTS_ Text(const char* given) : data(given) {}
    template <typename Value, std::enable_if_t<!std::is_convertible_v<const Value&, const char*> &&
                                                   !std::is_same_v<Value, decltype(NULL)>,
                                               int> = 0>
    BRAID_CONVERTS_ Text(const Value& given) {
        static_assert(holds<const Value&, char>, "braid: wrong type: a str field takes a string");
        if constexpr (holds<const Value&, char>) {
            count = given.size();
            data = count ? given.data() : "";
        }
    }
    const char* data = nullptr;
    size_t count = SIZE_MAX;
};

template <typename Element, size_t length>
struct Array {
    template <typename Value>
    BRAID_CONVERTS_ Array(const Value& given) {
        constexpr bool fits = std::is_convertible_v<const Value&, const Element*>;
        static_assert(fits, "braid: wrong type: an array field takes a pointer to its elements");
        static_assert(!std::is_array_v<Value> || std::extent_v<Value> >= length,
                      "braid: the array is too short");
        if constexpr (fits) value = given;
    }
    const Element* value = nullptr;
};

template <typename Element>
struct Range {
    BRAID_CONVERTS_ const Element* data() const { return first; }
    BRAID_CONVERTS_ size_t size() const { return count; }
    const Element* first;
    size_t count;
};

template <typename Element>
BRAID_CONVERTS_ inline Range<Element> range(const Element* first, Integer<size_t> count) {
    return {first, count.value};
}

template <typename Element>
struct Items {
    template <typename Value>
    BRAID_CONVERTS_ Items(const Value& given) {
        static_assert(
            holds<const Value&, Element>,
            "braid: wrong type: this field takes BRAID_BYTES, BRAID_SEQUENCE or a container of its elements");
        if constexpr (holds<const Value&, Element>) {
            data = given.data();
            count = given.size();
        }
    }
    const Element* data = nullptr;
    size_t count = 0;
};

template <typename Value>
inline constexpr int counter_type = std::is_floating_point_v<Value> ? 2
                                    : std::is_unsigned_v<Value>     ? 1
                                                                    : 0;

template <typename Value>
BRAID_CONVERTS_ inline uint64_t counter_bits(Value given) {
    if constexpr (std::is_floating_point_v<Value>) {
        return braid_real_bits_(static_cast<double>(given));
    } else {
        return Integer<uint64_t>(given).value;
    }
}

}  // namespace braid::detail

#define BRAID_ASSERT_ static_assert
#define BRAID_BOOL_ bool
#define BRAID_NUMBER_ ::braid::detail::Integer<int64_t>
#define BRAID_TAKES_INTEGER_KIND(element, length) ::braid::detail::Integer<element>
#define BRAID_TAKES_REAL_KIND(element, length) ::braid::detail::Real<element>
#define BRAID_TAKES_POINTER_KIND(element, length) ::braid::detail::Pointer
#define BRAID_TAKES_TEXT_KIND(element, length) ::braid::detail::Text
#define BRAID_TAKES_ARRAY_KIND(element, length) ::braid::detail::Array<element, length>
#define BRAID_TAKES_ITEMS_KIND(element, suffix) ::braid::detail::Items<element>
#define BRAID_VALUE_(taken) (taken).value
#define BRAID_TEXT_DATA_(taken) (taken).data
#define BRAID_TEXT_COUNT_(taken) (taken).count
#define BRAID_ITEMS_(pointer, count) ::braid::detail::range(pointer, count)
#define BRAID_COUNTER_TYPE_(value) ::braid::detail::counter_type<std::decay_t<decltype(value)>>
#define BRAID_COUNTER_BITS_(value) ::braid::detail::counter_bits(value)

#else

#define BRAID_ASSERT_ _Static_assert
#define BRAID_BOOL_ _Bool
#define BRAID_NUMBER_ int64_t
#define BRAID_TAKES_INTEGER_KIND(element, length) element
#define BRAID_TAKES_REAL_KIND(element, length) element
#define BRAID_TAKES_POINTER_KIND(element, length) const volatile void*
#define BRAID_TAKES_TEXT_KIND(element, length) const char*
#define BRAID_TAKES_ARRAY_KIND(element, length) const element*
#define BRAID_TAKES_ITEMS_KIND(element, suffix) struct braid_items_##suffix
#define BRAID_VALUE_(taken) (taken)
#define BRAID_TEXT_DATA_(taken) (taken)
#define BRAID_TEXT_COUNT_(taken) SIZE_MAX

/* One struct for each element type, so that the compiler refuses a mismatch. */
#define BRAID_DEFINE_ITEMS_(suffix)                                                                  \
    struct braid_items_##suffix {                                                                    \
        const void* data;                                                                            \
        size_t count;                                                                                \
    };                                                                                               \
    BRAID_INLINE_ struct braid_items_##suffix braid_items_##suffix(const void* data, size_t count) { \
        return (struct braid_items_##suffix){data, count};                                           \
    }
BRAID_DEFINE_ITEMS_(8)
BRAID_DEFINE_ITEMS_(16)
BRAID_DEFINE_ITEMS_(32)
BRAID_DEFINE_ITEMS_(64)
BRAID_DEFINE_ITEMS_(f32)
BRAID_DEFINE_ITEMS_(f64)

/* clang-format off */
#define BRAID_ITEMS_(pointer, count)                                                                   \
    _Generic(*(pointer), float: braid_items_f32, double: braid_items_f64,                              \
             default: _Generic((char (*)[sizeof(+*(pointer)) ? sizeof *(pointer) : 1])0,               \
                               char (*)[1]: braid_items_8, char (*)[2]: braid_items_16,                \
                               char (*)[4]: braid_items_32, char (*)[8]: braid_items_64))(pointer, count)

/* Bit sets: what a value is, and what each kind of field accepts. */
enum {
    BRAID_IS_WHOLE_ = 1, BRAID_IS_REAL_ = 2, BRAID_IS_POINTER_ = 4, BRAID_IS_ELEMENTS_ = 8, BRAID_IS_OTHER_ = 16,
    BRAID_ACCEPTS_INTEGER_KIND = BRAID_IS_WHOLE_, BRAID_ACCEPTS_REAL_KIND = BRAID_IS_WHOLE_ | BRAID_IS_REAL_,
    BRAID_ACCEPTS_POINTER_KIND = BRAID_IS_POINTER_, BRAID_ACCEPTS_TEXT_KIND = BRAID_IS_ELEMENTS_,
    BRAID_ACCEPTS_ARRAY_KIND = BRAID_IS_ELEMENTS_, BRAID_ACCEPTS_ITEMS_KIND = BRAID_IS_OTHER_
};
#define BRAID_IS_LIKE_(value, example) (__builtin_classify_type(value) == __builtin_classify_type(example))
/* NOLINTBEGIN(bugprone-macro-parentheses): `element` is a type */
#define BRAID_WHAT_IS_(value, element)                                                                 \
    (_Generic((value), element*: BRAID_IS_ELEMENTS_, const element*: BRAID_IS_ELEMENTS_,               \
              void*: BRAID_IS_ELEMENTS_, default: 0) |                                                 \
     (__builtin_classify_type(value) < __builtin_classify_type("") ? BRAID_IS_WHOLE_ :                 \
      BRAID_IS_LIKE_(value, 0.0) ? BRAID_IS_REAL_ : BRAID_IS_LIKE_(value, "") ? BRAID_IS_POINTER_ : BRAID_IS_OTHER_))
/* NOLINTEND(bugprone-macro-parentheses) */

#define BRAID_COUNTER_TYPE_(value)                                                                     \
    _Generic((value), float: 2, double: 2, long double: 2, _Bool: 1, unsigned char: 1, unsigned short: 1, \
             unsigned: 1, unsigned long: 1, unsigned long long: 1, default: 0)
#define BRAID_COUNTER_BITS_(value)                                                                     \
    __builtin_choose_expr(BRAID_COUNTER_TYPE_(value) == 2, braid_real_bits_((double)(value)), (uint64_t)(value))
/* clang-format on */

#endif

#endif
