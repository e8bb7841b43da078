#pragma once

#include "guest/component.hpp"

namespace braid::guest {

/// A circular buffer behind a formatter. Once stopped, it throws trace away until it is enabled anew.
class Sink : public Component {
public:
    void receive(Bytes frames, unsigned input) override;
    void after_read(std::uint32_t offset) override;

protected:
    /// Pointers count in `unit` bytes.
    Sink(const Ram& ram, std::uint64_t address, std::uint32_t part, std::uint32_t type, std::uint32_t unit);

    bool write(std::uint32_t offset, std::uint32_t value) override;
    /// Capture has been enabled.
    virtual void begin() = 0;
    /// Brings the registers up to date.
    virtual void publish();

    /// The memory that it writes to, and the value of the pointers at its start.
    std::span<std::uint8_t> memory_;
    std::uint32_t origin_ = 0;
    std::uint32_t unit_;
    /// In bytes.
    std::uint32_t read_ = 0;
    std::uint32_t write_ = 0;
    std::uint32_t unread_ = 0;
    bool is_running_ = false;
    bool is_full_ = false;
    /// As in a TMC, the oldest trace is the next to be read.
    bool pushes_read_pointer_ = true;
};

/// The CoreSight ETB (DDI 0314H, chapter 9).
class Etb final : public Sink {
public:
    Etb(const Ram& ram, std::uint64_t address, std::uint32_t bytes);

private:
    bool write(std::uint32_t offset, std::uint32_t value) override;
    void begin() override {}
    void publish() override;

    std::vector<std::uint8_t> storage_;
};

/// A Trace Memory Controller (DDI 0461B): an ETF of `bytes`, or with none, an ETR.
class Tmc final : public Sink {
public:
    Tmc(const Ram& ram, std::uint64_t address, std::uint32_t bytes);
    void receive(Bytes frames, unsigned input) override;

private:
    void begin() override;
    void publish() override;

    const Ram& ram_;
    std::vector<std::uint8_t> storage_;
};

}  // namespace braid::guest
