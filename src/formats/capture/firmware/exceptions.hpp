#pragma once

#include <braid/coresight/config.hpp>

#include <array>

#include "formats/capture/firmware/author.hpp"

/// The exceptions of M-profile cores, numbered as in IPSR: 15 is SysTick, and 16 is IRQ 0.
namespace braid::capture {

inline constexpr std::size_t exception_limit = 512;

/// Each ETM has its own numbers. Nothing for those that run no handler, such as a debug halt.
std::optional<std::uint16_t> exception_of_etm(coresight::Protocol protocol, std::uint64_t number);

/// The events for each exception of one program.
class ExceptionClasses {
public:
    struct Pair {
        const timeline::EventClass* begin = nullptr;
        const timeline::EventClass* end = nullptr;
    };

    /// `handlers` has a name, or an empty one, for the first few numbers.
    ExceptionClasses(timeline::Catalog& catalog, const std::vector<std::string>& handlers);

    const Pair& operator[](std::size_t number) const { return pairs_[number]; }
    const timeline::EventClass* reset() const { return reset_; }

private:
    std::array<Pair, exception_limit> pairs_;
    const timeline::EventClass* reset_;
};

/// Makes nested spans of one core's exceptions, whichever source tells of them.
class ExceptionSpans {
public:
    explicit ExceptionSpans(const ExceptionClasses& classes) : classes_(&classes) {}

    void enter(Author& author, std::uint16_t number);
    void leave(Author& author, std::uint16_t number);
    /// For a source that does not say which.
    void leave_innermost(Author& author);
    /// The core is back in the handler of `number`, or with 0 in thread mode.
    void resume(Author& author, std::uint16_t number);
    /// Instructions have run, so the next exception does not follow on from the last.
    void note_execution() { has_just_left_ = false; }

    /// Leaves the open spans unfinished.
    void abandon(Author& author);
    /// The same, after an event that does so by itself.
    void forget();

private:
    const ExceptionClasses* classes_;
    std::vector<std::uint16_t> open_;
    bool has_just_left_ = false;
};

}  // namespace braid::capture
