#include <braid/coresight/config.hpp>
#include <braid/error.hpp>

#include <algorithm>
#include <string>

#include "coresight/etm4/speculation.hpp"

namespace braid::coresight {
namespace {

/// Lower case, without the separators that people vary.
std::string plain_name(std::string_view name) {
    std::string result;
    for (const char letter : name) {
        if (letter == '-' || letter == '_' || letter == ' ') continue;
        result += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    return result;
}

// The return stack is on in every default: trace made without it never leaves an address to be popped.
constexpr Config etm3_unit(Profile profile, std::uint32_t idr, std::uint32_t ccer) {
    return {.protocol = Protocol::etm3, .profile = profile, .etmidr = idr, .etmccer = ccer};
}

constexpr Config ptm_unit(std::uint32_t idr, std::uint32_t ccer) {
    return {.protocol = Protocol::ptm, .etmcr = 1U << 29, .etmidr = idr, .etmccer = ccer};
}

constexpr Config etm4_unit(Profile profile, std::uint32_t minor, std::uint32_t idr0, std::uint32_t idr2) {
    return {.profile = profile,
            .trcconfigr = 0x1001,
            .trcidr0 = idr0,
            .trcidr1 = 0x4100f400 | minor << 4,
            .trcidr2 = idr2};
}

constexpr Config armv7_a_etm = etm3_unit(Profile::application, 0x410cf250, 0x344008f2);
constexpr Config armv7_a_ptm = ptm_unit(0x411cf312, 0x34c01ac2);
constexpr Config armv8_0 = etm4_unit(Profile::application, 0, 0x28000ea1, 0x488);
constexpr Config armv8_2 = etm4_unit(Profile::application, 2, 0x28000ea1, 0x20001088);
// ETE 1.3, which only adds packets to the earlier revisions.
constexpr Config armv9 = {.protocol = Protocol::ete,
                          .trcconfigr = 0x1001,
                          .trcidr0 = 0x28000ea1,
                          .trcidr1 = 0x4100fff0,
                          .trcidr2 = 0xc0001088,
                          .trcdevarch = 0x47735a13};

struct Family {
    std::string_view names;
    Config config;
};

constexpr Family families[] = {
    {"cortex-a5 cortex-a7", armv7_a_etm},
    {"cortex-a8", etm3_unit(Profile::application, 0x410cf230, 0)},
    {"cortex-a9", ptm_unit(0x411cf301, 0x8ea)},
    {"cortex-a12 cortex-a15 cortex-a17", armv7_a_ptm},
    {"cortex-a32 cortex-a34 cortex-a35 cortex-a53 cortex-a57 cortex-a72 cortex-a73", armv8_0},
    {"cortex-a55 cortex-a65 cortex-a75 cortex-a76 cortex-a77 cortex-a78 cortex-x1 neoverse-e1 neoverse-n1 "
     "neoverse-v1",
     armv8_2},
    {"cortex-a510 cortex-a520 cortex-a710 cortex-a715 cortex-a720 cortex-a725 cortex-x2 cortex-x3 cortex-x4 "
     "cortex-x925 neoverse-n2 neoverse-n3 neoverse-v2 neoverse-v3",
     armv9},
    {"cortex-r4 cortex-r5", etm3_unit(Profile::real_time, 0x4104f230, 0)},
    {"cortex-r7 cortex-r8", etm4_unit(Profile::real_time, 0, 0x08000ea1, 0x84)},
    {"cortex-r52", etm4_unit(Profile::real_time, 2, 0x08000ea1, 0x484)},
    {"cortex-m3 cortex-m4 cortex-m23", etm3_unit(Profile::microcontroller, 0x4114f250, 0x18541800)},
    {"cortex-m7", etm4_unit(Profile::microcontroller, 0, 0x080006e1, 0x4)},
    {"cortex-m33 cortex-m35p", etm4_unit(Profile::microcontroller, 2, 0x280006e1, 0x4)},
    {"cortex-m52 cortex-m55 cortex-m85", etm4_unit(Profile::microcontroller, 5, 0x280006e1, 0x4)},
};

template <class Visitor>
void for_each_core(Visitor visit) {
    for (const Family& family : families) {
        for (std::size_t start = 0; start < family.names.size();) {
            const std::size_t end = std::min(family.names.find(' ', start), family.names.size());
            visit(family.names.substr(start, end - start), family.config);
            start = end + 1;
        }
    }
}

[[noreturn]] void refuse(const std::string& feature, const char* field) {
    throw Error(feature + " is not supported (" + field + " is set); capture instruction trace alone");
}

}  // namespace

std::string_view name_of(Protocol protocol) {
    constexpr std::string_view names[] = {"ETMv3", "PTM", "ETMv4", "ETE", "STM", "ITM"};
    return names[static_cast<int>(protocol)];
}

std::optional<Protocol> find_protocol(std::string_view name) {
    constexpr std::pair<std::string_view, Protocol> spellings[] = {
        {"etm3", Protocol::etm3}, {"etmv3", Protocol::etm3}, {"ptm", Protocol::ptm}, {"pft", Protocol::ptm},
        {"etm4", Protocol::etm4}, {"etmv4", Protocol::etm4}, {"ete", Protocol::ete}, {"stm", Protocol::stm},
        {"stp", Protocol::stm},   {"itm", Protocol::itm}};
    const std::string plain = plain_name(name);
    for (const auto& [prefix, protocol] : spellings) {
        if (plain.starts_with(prefix) &&
            plain.find_first_not_of("v0123456789.x", prefix.size()) == plain.npos) {
            return protocol;
        }
    }
    return std::nullopt;
}

Config Config::for_protocol(Protocol protocol) {
    const Config typical[] = {armv7_a_etm, armv7_a_ptm, armv8_0, armv9, {Protocol::stm}, {Protocol::itm}};
    return typical[static_cast<int>(protocol)];
}

std::optional<Config> Config::for_core(std::string_view name) {
    std::optional<Config> found;
    const std::string plain = plain_name(name);
    for_each_core([&](std::string_view core, const Config& config) {
        if (plain_name(core) == plain) found = config;
    });
    return found;
}

std::vector<std::string_view> Config::core_names() {
    std::vector<std::string_view> names;
    for_each_core([&](std::string_view core, const Config&) { names.push_back(core); });
    return names;
}

bool Config::set_register(std::string_view name, std::uint32_t value) {
    constexpr std::pair<std::string_view, std::uint32_t Config::*> registers[] = {
        {"etmcr", &Config::etmcr},           {"etmidr", &Config::etmidr},   {"etmccer", &Config::etmccer},
        {"trcconfigr", &Config::trcconfigr}, {"trcidr0", &Config::trcidr0}, {"trcidr1", &Config::trcidr1},
        {"trcidr2", &Config::trcidr2},       {"trcidr8", &Config::trcidr8}, {"itmtcr", &Config::itmtcr},
        {"trcdevarch", &Config::trcdevarch}};
    const std::string plain = plain_name(name);
    for (const auto& [known, member] : registers) {
        if (known != plain) continue;
        this->*member = value;
        return true;
    }
    return false;
}

void Config::check_supported() const {
    if (protocol == Protocol::etm3) {
        if (etmcr & 0xc) refuse("data trace", "ETMCR[3:2]");
        if (etmcr & 1U << 20) refuse("data trace", "ETMCR[20]");
    } else if (protocol == Protocol::etm4) {
        if (trcconfigr & 0x30000) refuse("data trace", "TRCCONFIGR.DA or DV");
        if (trcconfigr & 0x6) refuse("data trace of loads and stores", "TRCCONFIGR.INSTP0");
        if (trcconfigr & 0x700) refuse("conditional non-branch trace", "TRCCONFIGR.COND");
    }
    if ((protocol == Protocol::etm4 || protocol == Protocol::ete) && trcidr8 > etm4::Speculation::deepest) {
        throw Error("TRCIDR8 gives a speculation depth of " + std::to_string(trcidr8) +
                    ", above the limit of " + std::to_string(etm4::Speculation::deepest) +
                    "; check the register's value");
    }
}

}  // namespace braid::coresight
