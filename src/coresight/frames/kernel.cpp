#include "coresight/frames/kernel.hpp"

#include <array>

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#include <arm_neon.h>
#endif

namespace braid::coresight {
namespace {

std::uint16_t restore_scalar(const std::uint8_t* frame, std::uint8_t* out) {
    std::uint16_t ids = 0;
    for (unsigned place = 0; place < frame_size; place += 2) {
        ids |= (frame[place] & 1) << place;
        out[place] = frame[place] | (frame[15] >> place / 2 & 1);
        out[place + 1] = frame[place + 1];
    }
    return ids;
}

#if defined(__SSE2__)

std::uint16_t restore_vector(const std::uint8_t* frame, std::uint8_t* out) {
    const __m128i pairs = _mm_loadu_si128(reinterpret_cast<const __m128i*>(frame));
    // The last lane's top byte is the auxiliary byte. Multiplying moves its bit n to the top of lane n.
    const __m128i last = _mm_shuffle_epi32(_mm_shufflehi_epi16(pairs, 0xff), 0xff);
    const __m128i low_bits =
        _mm_srli_epi16(_mm_mullo_epi16(last, _mm_setr_epi16(128, 64, 32, 16, 8, 4, 2, 1)), 15);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out), _mm_or_si128(pairs, low_bits));
    return _mm_movemask_epi8(_mm_slli_epi16(pairs, 7)) & 0x5555;
}

#elif defined(__aarch64__) && defined(__AARCH64EL__)

std::uint16_t restore_vector(const std::uint8_t* frame, std::uint8_t* out) {
    const uint16x8_t pairs = vreinterpretq_u16_u8(vld1q_u8(frame));
    const uint16x8_t one = vdupq_n_u16(1);
    const int16x8_t auxiliary_shifts = {-8, -9, -10, -11, -12, -13, -14, -15};
    const int16x8_t place_shifts = {0, 2, 4, 6, 8, 10, 12, 14};
    const uint16x8_t low_bits = vandq_u16(vshlq_u16(vdupq_laneq_u16(pairs, 7), auxiliary_shifts), one);
    vst1q_u8(out, vreinterpretq_u8_u16(vorrq_u16(pairs, low_bits)));
    return vaddvq_u16(vshlq_u16(vandq_u16(pairs, one), place_shifts));
}

#else

constexpr auto restore_vector = restore_scalar;

#endif

template <auto restore>
std::size_t restore_all(const std::uint8_t* frames, std::size_t count, std::uint8_t* out,
                        MarkedFrame* marked) {
    std::size_t found = 0;
    const auto restore_at = [&](std::size_t index) {
        return restore(frames + index * frame_size, out + index * frame_payload);
    };
    const auto mark = [&](std::size_t index, unsigned ids) {
        marked[found] = {static_cast<std::uint16_t>(index), static_cast<std::uint16_t>(ids)};
        found += ids != 0;
    };
    // Where a mark goes depends on the data, and a processor that may not bypass stores holds back later
    // loads until it knows. So a group is read before any of it is marked.
    constexpr std::size_t group = 8;
    std::size_t index = 0;
    for (; index + group <= count; index += group) {
        // The processor's own prefetcher stops at the end of a page. These may point anywhere, harmlessly.
        const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(frames + index * frame_size) + 8192;
        __builtin_prefetch(reinterpret_cast<const void*>(ahead));
        __builtin_prefetch(reinterpret_cast<const void*>(ahead + 64));
        std::array<unsigned, group> ids{};
        for (std::size_t each = 0; each < group; ++each) {
            ids[each] = restore_at(index + each);
        }
        for (std::size_t each = 0; each < group; ++each) {
            mark(index + each, ids[each]);
        }
    }
    for (; index < count; ++index) {
        mark(index, restore_at(index));
    }
    return found;
}

}  // namespace

std::size_t restore_frames(const std::uint8_t* frames, std::size_t count, std::uint8_t* out,
                           MarkedFrame* marked) {
    return restore_all<restore_vector>(frames, count, out, marked);
}

std::size_t restore_frames_scalar(const std::uint8_t* frames, std::size_t count, std::uint8_t* out,
                                  MarkedFrame* marked) {
    return restore_all<restore_scalar>(frames, count, out, marked);
}

}  // namespace braid::coresight
