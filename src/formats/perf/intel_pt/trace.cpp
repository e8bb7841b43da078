#include <algorithm>
#include <cstdio>

#include "base/error.hpp"
#include "formats/perf/intel_pt/capture.hpp"

namespace braid::perf {
namespace intel_pt {
namespace {

/// The words of AUXTRACE_INFO (tools/perf/util/intel-pt.h). Older files end after `per_cpu`.
enum Word : std::uint8_t {
    pmu_type,
    time_shift,
    time_multiplier,
    time_zero,
    has_time_zero,
    tsc_bit,
    snapshot_mode = 8,
    per_cpu,
    mtc_frequency_bits = 11,
    tsc_ratio_numerator,
    tsc_ratio_denominator,
    nominal_ratio = 15,
};

void configure(Capture& capture) {
    const Header& header = *capture.trace.header;
    const Bytes info = header.aux_info();
    const auto has = [&](Word index) { return info.size() >= 16 + 8 * std::size_t{index}; };
    const auto word = [&](Word index) {
        return has(index) ? load<std::uint64_t>(&info[8 + 8 * index], header.order()) : 0;
    };
    if (!has(per_cpu)) throw Error("the description of the Intel PT trace is cut short");
    const auto event = std::ranges::find(header.attributes(), word(pmu_type), &Attribute::type);
    const std::uint64_t options = event != header.attributes().end() ? event->config : 0;
    if (capture.trace.has_times && options & word(tsc_bit) && word(has_time_zero) && word(time_shift) < 64)
        capture.conversion = {word(time_shift), word(time_multiplier), word(time_zero)};
    capture.has_snapshots = word(snapshot_mode) != 0;

    pt_config& config = capture.config;
    config.size = sizeof config;
    if (const std::uint64_t bits = word(mtc_frequency_bits))
        config.mtc_freq = (options & bits) >> std::countr_zero(bits) & 0xf;
    config.cpuid_0x15_ebx = word(tsc_ratio_numerator);
    config.cpuid_0x15_eax = word(tsc_ratio_denominator);
    config.nom_freq = word(nominal_ratio);
    pt_cpu& cpu = config.cpu;
    if (std::sscanf(header.text_feature(cpu_id_feature).c_str(), "GenuineIntel,%hu,%hhu,%hhu", &cpu.family,
                    &cpu.model, &cpu.stepping) == 3) {
        cpu.vendor = pcv_intel;
        pt_cpu_errata(&config.errata, &cpu);
    }
}

class Trace final : public execution::Trace {
public:
    explicit Trace(AuxTrace trace) : execution::Trace(trace.code_map), capture_{std::move(trace)} {
        configure(capture_);
        segments_ = cut_into_segments(capture_);
        for (const Segment& segment : segments_) {
            pieces_.push_back(segment.times);
        }
    }

    std::string protocol() const override { return "Intel PT"; }
    execution::Timing timing() override {
        return has_times() ? execution::Timing::exact : execution::Timing::unaligned;
    }
    bool has_times() override { return capture_.conversion.has_value(); }
    const std::vector<execution::Piece>& pieces() override { return pieces_; }

    std::unique_ptr<execution::PieceDecoder> open(std::size_t piece, execution::Time /*from*/,
                                                  bool wants_times, execution::Detail /*detail*/) override {
        return make_decoder(capture_, segments_[piece], wants_times);
    }

private:
    Capture capture_;
    std::vector<Segment> segments_;
    std::vector<execution::Piece> pieces_;
};

}  // namespace
}  // namespace intel_pt

std::shared_ptr<execution::Trace> open_intel_pt(AuxTrace trace) {
    return std::make_shared<intel_pt::Trace>(std::move(trace));
}

}  // namespace braid::perf
