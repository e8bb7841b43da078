#include "coresight/flow/arena.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace braid::coresight {
namespace {

constexpr std::size_t small_piece = 64 << 10;
/// A small program must not cost a whole huge page.
constexpr std::size_t most_in_small_pieces = 512 << 10;
constexpr std::size_t huge_page = 2 << 20;

}  // namespace

void Arena::add_piece(std::size_t least) {
    const bool is_huge = size_ + least > most_in_small_pieces;
    const std::size_t size = round_up(least, is_huge ? huge_page : small_piece);
    const std::align_val_t boundary{is_huge ? huge_page : alignment};
    std::unique_ptr<void, Free> piece(operator new(size, boundary), {boundary});
#ifdef __linux__
    if (is_huge) madvise(piece.get(), size, MADV_HUGEPAGE);
#endif
    next_ = static_cast<std::byte*>(pieces_.emplace_back(std::move(piece)).get());
    left_ = size;
    size_ += size;
}

}  // namespace braid::coresight
