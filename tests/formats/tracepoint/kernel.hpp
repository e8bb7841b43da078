#pragma once

#include <vector>

#include "formats/tracepoint/byte_writer.hpp"

namespace braid::test {

/// A made-up kernel's tracefs files and records. Its functions are `first_function` at 0xc0001000 and
/// `second_function` at 0xc0002000; thread 41 is `alpha`.
class Kernel {
public:
    enum Id : std::uint16_t {
        function_id = 1,
        stack_id = 4,
        print_id = 5,
        bprint_id = 6,
        bputs_id = 7,
        switch_id = 10,
        mixed_id = 11
    };

    explicit Kernel(Abi abi) : abi_(abi) {}

    std::string preamble(std::string_view version) const;
    /// From the ring headers to the thread names.
    std::vector<std::string> sections() const;

    /// `sched:sched_switch`, between threads called `alpha` and `beta`.
    std::string sched_switch(int from, int to) const;
    /// `demo:mixed`: `total` is a `long` that holds minus `number`, `path` is a `__data_loc` string, `loads`
    /// a
    /// `__data_loc` array of the `long`s 1 and `number`, `note` a `__rel_loc` string, and `pair` two
    /// `short`s.
    std::string mixed(int tid, std::uint32_t number, std::string_view path) const;
    std::string print(int tid, std::string_view text) const;
    /// Says "n=-5 big=1099511627776 long=7 s=tea at second_function".
    std::string bprint(int tid) const;
    /// Says "plain words".
    std::string bputs(int tid) const;
    std::string function(int tid) const;
    std::string stack(int tid) const;

private:
    ByteWriter entry(Id id, int tid) const;
    std::string format(std::string_view name, Id id, std::string_view fields,
                       std::string_view print_format) const;

    Abi abi_;
};

}  // namespace braid::test
