#include "coresight/flow/arena.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <algorithm>

namespace braid::coresight {
namespace {

constexpr std::size_t small_piece = 64 << 10;
/// A small program must not cost a whole huge page.
constexpr std::size_t most_in_small_pieces = 512 << 10;
constexpr std::size_t huge_page = 2 << 20;

}  // namespace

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
    const std::align_val_t boundary{is_huge ? huge_page : alignment};
    std::unique_ptr<void, Free> piece(operator new(size, boundary), {boundary});
#ifdef __linux__
    if (is_huge) madvise(piece.get(), size, MADV_HUGEPAGE);
#endif
    size_ += size;
    return {static_cast<std::byte*>(pieces_.emplace_back(std::move(piece)).get()), size};
}

}  // namespace braid::coresight
