#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace braid::coresight {

enum class Protocol : std::uint8_t { etm3, ptm, etm4, ete, stm, itm };

enum class Profile : std::uint8_t { application, real_time, microcontroller };

std::string_view name_of(Protocol protocol);

/// Understands `etm4`, `ETMv4.2`, `PFT1.1` and the like, in any letter case.
std::optional<Protocol> find_protocol(std::string_view name);

/// How one trace unit was built and programmed.
struct Config {
    Protocol protocol = Protocol::etm4;
    Profile profile = Profile::application;

    std::uint32_t etmcr = 0, etmidr = 0, etmccer = 0;                                  ///< ETMv3 and PTM
    std::uint32_t trcconfigr = 0, trcidr0 = 0, trcidr1 = 0, trcidr2 = 0, trcidr8 = 0;  ///< ETMv4 and ETE
    std::uint32_t trcdevarch = 0;                                                      ///< ETE
    std::uint32_t itmtcr = 0;

    /// ITM only: the stream starts on a packet and may never synchronise, as is usual over SWO.
    bool starts_synchronised = false;

    /// ETMv4 and ETE only: timestamps, cycle counts and events are held until the next branch outcome or
    /// exception, as OpenCSD holds them.
    bool defers_timestamps = false;

    /// ETMv3 only: cycles in which nothing ran are elements of their own, as in OpenCSD, instead of counting
    /// towards the next range.
    bool lists_idle_cycles = false;

    /// Room for the registers and options of later versions. Leave it zero.
    std::uint32_t reserved[16] = {};

    /// Typical registers for a protocol.
    static Config for_protocol(Protocol protocol);

    /// Typical registers for a core such as `cortex-a57`, in any letter case; nothing for an unknown one.
    static std::optional<Config> for_core(std::string_view name);
    static std::vector<std::string_view> core_names();

    /// Sets a register by its name, in any letter case. False if decoding does not depend on it.
    bool set_register(std::string_view name, std::uint32_t value);

    /// Throws Error, naming the feature, for data trace, conditional non-branch trace, and speculation deeper
    /// than 1,024 elements.
    void check_supported() const;
};

}  // namespace braid::coresight
#pragma GCC visibility pop
