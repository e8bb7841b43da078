#include "coresight/opencsd_peer.hpp"

#include <opencsd/c_api/opencsd_c_api.h>

#include "base/error.hpp"
#include "support/timing.hpp"

namespace braid::bench {
namespace {

ocsd_datapath_resp_t count_element(const void* context, ocsd_trc_index_t /*index*/, std::uint8_t /*source*/,
                                   const ocsd_generic_trace_elem* element) {
    if (element->elem_type != OCSD_GEN_TRC_ELEM_INSTR_RANGE) return OCSD_RESP_CONT;
    auto* result = static_cast<DecodeResult*>(const_cast<void*>(context));
    ++result->ranges;
    result->instructions += element->num_instr_range;
    return OCSD_RESP_CONT;
}

void add_peer_decoder(dcd_tree_handle_t tree, const coresight::Source& source) {
    const coresight::Config& config = source.config;
    const auto create = [&](const char* name, const auto& registers) {
        unsigned char id = 0;
        if (ocsd_dt_create_decoder(tree, name, OCSD_CREATE_FLG_FULL_DECODER, &registers, &id) != OCSD_OK) {
            throw Error(std::string("OpenCSD refused a decoder for ") + name);
        }
    };
    const auto fill_legacy = [&](auto registers) {
        registers.reg_idr = config.etmidr;
        registers.reg_ctrl = config.etmcr;
        registers.reg_ccer = config.etmccer;
        registers.reg_trc_id = *source.id;
        registers.arch_ver = ARCH_V7;
        registers.core_prof = profile_CortexA;
        return registers;
    };
    if (config.protocol == coresight::Protocol::etm3)
        create(OCSD_BUILTIN_DCD_ETMV3, fill_legacy(ocsd_etmv3_cfg{}));
    if (config.protocol == coresight::Protocol::ptm)
        create(OCSD_BUILTIN_DCD_PTM, fill_legacy(ocsd_ptm_cfg{}));
    if (config.protocol == coresight::Protocol::etm4) {
        create(OCSD_BUILTIN_DCD_ETMV4I, ocsd_etmv4_cfg{.reg_idr0 = config.trcidr0,
                                                       .reg_idr1 = config.trcidr1,
                                                       .reg_idr2 = config.trcidr2,
                                                       .reg_idr8 = config.trcidr8,
                                                       .reg_configr = config.trcconfigr,
                                                       .reg_traceidr = *source.id,
                                                       .arch_ver = ARCH_V8,
                                                       .core_prof = profile_CortexA});
    }
}

}  // namespace

DecodeResult decode_with_opencsd(const coresight::Layout& layout,
                                 std::span<const coresight::Memory::Window> memory,
                                 std::span<const std::uint8_t> capture) {
    const bool framed = layout.framing != coresight::Framing::none;
    const std::unique_ptr<void, void (*)(void*)> tree(
        ocsd_create_dcd_tree(framed ? OCSD_TRC_SRC_FRAME_FORMATTED : OCSD_TRC_SRC_SINGLE,
                             OCSD_DFRMTR_FRAME_MEM_ALIGN),
        ocsd_destroy_dcd_tree);
    for (const coresight::Source& source : layout.sources) {
        add_peer_decoder(tree.get(), source);
    }
    for (const auto& [address, bytes] : memory) {
        ocsd_dt_add_buffer_mem_acc(tree.get(), address, OCSD_MEM_SPACE_ANY, bytes.data(), bytes.size());
    }
    DecodeResult result;
    ocsd_dt_set_gen_elem_outfn(tree.get(), count_element, &result);
    result.seconds = seconds_taken([&] {
        std::uint32_t used = 0;
        ocsd_dt_process_data(tree.get(), OCSD_OP_DATA, 0, capture.size(), capture.data(), &used);
        if (used != capture.size()) throw Error("OpenCSD stopped early");
        ocsd_dt_process_data(tree.get(), OCSD_OP_EOT, 0, 0, nullptr, nullptr);
    });
    return result;
}

}  // namespace braid::bench
