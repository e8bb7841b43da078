#pragma once

#include <array>

#include "simulate/trace_unit.hpp"

namespace braid::simulate {

/// ETMv4 (Arm IHI 0064, chapter 6) without speculation. For user space, ETE's packets are the same.
class Etm4Unit final : public TraceUnit {
public:
    enum class Exception : std::uint8_t { call = 2, instruction_fault = 11, data_fault = 12, interrupt = 14 };

    explicit Etm4Unit(const UnitOptions& options) : TraceUnit(options) {}

    void synchronise(Place place, std::uint32_t thread) override;
    void start(Place place, std::uint32_t thread) override;
    void run(const Block& block, Place next) override;
    void enter_kernel(const Block& last, Place next) override;
    void timestamp(std::uint64_t ticks) override;
    void flush() override;

    /// Everything before `preferred_return` ran. The handler's address follows only if it is traced.
    void take_exception(Exception exception, Place preferred_return);
    /// Stands for `run` if the block ends in ERET.
    void return_from_exception();
    /// Says where tracing goes on in another exception level or thread.
    void arrive(Place place, std::uint32_t thread);
    /// Call it after a branch. They are written once there are as many as the threshold.
    void count_cycles(std::uint64_t cycles);

private:
    void add_outcome(bool executed);
    unsigned put_atom_packet();
    void put_trace_info();
    void put_address(Place place);
    void put_long_address(Place place, bool is_64_bit);
    /// Seven bits a byte, the lowest first.
    void put_number(std::uint64_t number);
    void remember(Place place) { history_ = {place, history_[0], history_[1]}; }

    std::array<Place, 3> history_;
    std::uint64_t outcomes_ = 0;  ///< The oldest is bit 0
    unsigned outcome_count_ = 0;
    std::uint64_t cycles_ = 0;
    bool has_started_ = false;
    bool has_timestamp_ = false;
};

}  // namespace braid::simulate
