#pragma once

#include <map>

#include "base/bytes.hpp"
#include "board/bus.hpp"

namespace braid::test {

/// CoreSight components that note every access which their manuals forbid. Time is simulated. It knows
/// registers by their offsets alone, so that it does not share a mistake with the product's table.
class BoardModel : public board::Bus {
public:
    static constexpr std::int64_t stuck = INT64_MAX / 2;
    static constexpr std::uint32_t buffer_words = 512;

    struct Part {
        board::Component wiring;
        std::map<std::uint32_t, std::uint32_t> registers;
        /// How long its status takes to follow a request.
        std::int64_t delay = 2000;
        /// ETMCR bits that it lacks.
        std::uint32_t missing_controls = 0;

        bool locked = true;
        bool os_locked = true;
        std::uint32_t claims = 0;
        /// The last request: to trace, or to capture. Until `settles_at`, the status shows the one before.
        bool active = false;
        std::int64_t settles_at = 0;
        std::int64_t flushed_at = -1;

        std::vector<std::uint32_t> memory = std::vector<std::uint32_t>(buffer_words, 0xDEADBEEF);
        std::uint32_t written = 0;
        std::uint32_t read_position = 0;
    };

    /// Builds the hardware that a board file describes.
    explicit BoardModel(std::string_view board_file);

    std::uint32_t read(const board::Component& component, const board::Register& which) override;
    void write(const board::Component& component, const board::Register& which, std::uint32_t value) override;
    std::int64_t now() override { return time; }
    void sleep(std::int64_t nanoseconds) override { time += nanoseconds; }

    Part& operator[](const std::string& name);
    /// Sends a source's packets on their way, if it is tracing, and as far as the links let them.
    void feed(const std::string& source, Bytes packets);
    /// Whether everything is locked and unclaimed, and has been told to stop.
    bool is_at_rest() const;

    std::vector<std::string> violations;
    std::int64_t time = 0;
    std::size_t reads = 0;
    /// Those that only open or close a lock do not count.
    std::size_t writes = 0;

private:
    Part* at(const board::Component& component);
    bool is_idle(const Part& part) const;
    void request(Part& part, bool active) const;
    void forbid(bool happened, const Part& part, const std::string& what);
    Part* sink_reached_from(const Part& source);
    void write_source(Part& part, std::uint32_t offset, std::uint32_t value);
    void write_formatter(Part& part, std::uint32_t offset, std::uint32_t value);
    std::uint32_t read_formatter(Part& part, std::uint32_t offset);

    std::vector<Part> parts_;
};

}  // namespace braid::test
