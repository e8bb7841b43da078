#pragma once

#include "record/source.hpp"

namespace braid::record {

class EtmRecorder;

/// Instruction trace as a source of a session. The EtmRecorder is opened earlier, so that a refusal by the
/// kernel is found before any source has written a file.
class EtmSource final : public Source {
public:
    /// Throws Error.
    EtmSource(EtmRecorder& recorder, std::string folder);

    void drain() override;
    /// Instruction trace is not made of events. A snapshot gets it through `before_snapshot`.
    void flush() override {}
    bool needs_polling() const override { return true; }
    void before_snapshot() override;
    void after_snapshot() override;
    /// Also completes the file, so that the trace ends before the program is told to leave the pool.
    void stop() override;

    std::string summary() const override;
    std::vector<std::string> problems() const override;
    int write_error() const override;

private:
    EtmRecorder& recorder_;
    std::string folder_;
};

}  // namespace braid::record
