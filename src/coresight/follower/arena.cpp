#include "coresight/follower/arena.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <algorithm>
#include <new>

namespace braid::coresight {
namespace {

constexpr std::size_t small_piece = 64 << 10;
/// A small program must not cost a whole huge page. Faulting this much in takes about as long as clearing
/// one.
constexpr std::size_t most_in_small_pieces = 192 << 10;
constexpr std::size_t huge_page = 2 << 20;

std::align_val_t boundary_of(bool is_huge) {
    return std::align_val_t{is_huge ? huge_page : Arena::alignment};
}

}  // namespace

void Arena::Free::operator()(void* piece) const {
#ifdef __linux__
    // The heap would keep the pages, and seldom finds them aligned for the next piece.
    if (is_huge) madvise(piece, size, MADV_DONTNEED);
#endif
    operator delete(piece, boundary_of(is_huge));
}

void Arena::move_on(std::size_t least) {
    if (left_ != 0) give_back({next_, left_});
    const auto spare =
        std::ranges::find_if(spares_, [&](std::span<std::byte> room) { return room.size() >= least; });
    const std::span<std::byte> room = spare == spares_.end() ? add_piece(least) : *spare;
    if (spare != spares_.end()) spares_.erase(spare);
    next_ = room.data();
    left_ = room.size();
}

std::span<std::byte> Arena::add_piece(std::size_t least) {
    const bool is_huge = size_ + least > most_in_small_pieces;
    const std::size_t size = round_up(least, is_huge ? huge_page : small_piece);
    std::unique_ptr<void, Free> piece(operator new(size, boundary_of(is_huge)), {size, is_huge});
#ifdef __linux__
    if (is_huge) madvise(piece.get(), size, MADV_HUGEPAGE);
#endif
    size_ += size;
    return {static_cast<std::byte*>(pieces_.emplace_back(std::move(piece)).get()), size};
}

}  // namespace braid::coresight
