#pragma once

#include <braid/coresight/decoder.hpp>

#include <set>

#include "formats/capture/options.hpp"

/// Reads the options that describe a trace. Each throws UsageError.
namespace braid::capture {

std::optional<coresight::Framing> chosen_framing(const Options& options);
std::vector<std::uint8_t> chosen_ids(const Options& options);

/// The protocols that a bare capture may hold.
std::vector<coresight::Config> chosen_configs(const Options& options);

void apply_registers(const Options& options, coresight::Config& config);

/// A register that no source has would otherwise change nothing, and say nothing.
void check_registers_apply(const Options& options, const std::set<coresight::Protocol>& protocols);

/// As `--framing` spells it.
std::string_view name_of(coresight::Framing framing);

}  // namespace braid::capture
