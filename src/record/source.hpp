#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace braid::record {

/// One kind of data that a session copies into the recording: the program's events, the kernel's events, or
/// instruction trace. A source creates its files when it is constructed.
class Source {
public:
    virtual ~Source() = default;

    /// Writes what is ready to the files.
    virtual void drain() = 0;
    /// Writes every event so far, including those that `drain` would leave for later.
    virtual void flush() { drain(); }
    /// Whether its buffers can fill quickly without waking the recorder, which must then drain more often.
    virtual bool needs_polling() const = 0;

    /// Throws Error if `set_enabled` could not do what `glob` asks.
    virtual void check_glob(const std::string& /*glob*/) const {}
    /// Switches the events that `glob` names on or off.
    virtual void set_enabled(const std::string& /*glob*/, bool /*enabled*/) {}

    /// The oldest pieces have been deleted.
    virtual void after_trimming() {}

    /// These are called before and after a snapshot takes the files.
    virtual void before_snapshot() {}
    virtual void after_snapshot() {}

    /// A recording ends in two passes over its sources: all are stopped, and then all are finished.
    virtual void stop() {}
    virtual void finish() {}

    /// How much was recorded, such as `12 kernel events`; empty if it is not worth a mention.
    virtual std::string summary() const = 0;
    /// How many events were dropped.
    virtual std::uint64_t lost() const { return 0; }
    /// What the recording lacks without a count, as far as that is new since the last call.
    virtual std::vector<std::string> take_missing() { return {}; }
    /// Warnings for the end of the recording, each with its remedy.
    virtual std::vector<std::string> problems() const { return {}; }
    /// The errno value of the first write that failed, or 0.
    virtual int write_error() const = 0;
};

}  // namespace braid::record
