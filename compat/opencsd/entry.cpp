// The C functions. No exception leaves them.

#include <cstdio>
#include <mutex>

#include "base/error.hpp"
#include "opencsd/tree.hpp"

namespace braid::opencsd {
namespace {

struct Logger {
    std::recursive_mutex mutex;
    bool shows_errors = true;
    int outputs = C_API_MSGLOGOUT_FLG_NONE;
    std::string path = "ocsd_trace_decode.log";
    FnDefLoggerPrintStrCB callback = nullptr;
    const void* context = nullptr;
    dcd_tree_handle_t owner = nullptr;  ///< Of the callback, whose context goes with it
};

Logger logger;

void log_error(const std::exception& error) noexcept try {
    if (logger.shows_errors) log_message(std::string("braid: ") + error.what() + "\n");
} catch (const std::exception&) {
    return;
}

template <class Action>
ocsd_err_t with_tree(dcd_tree_handle_t handle, Action action) try {
    return handle != nullptr ? action(*static_cast<Tree*>(handle)) : OCSD_ERR_INVALID_PARAM_VAL;
} catch (const std::exception& error) {
    log_error(error);
    return dynamic_cast<const Error*>(&error) ? OCSD_ERR_HW_CFG_UNSUPP : OCSD_ERR_MEM;
}

template <class Registers>
std::uint8_t configure(coresight::Config& config, coresight::Protocol protocol, const void* given) {
    using coresight::Profile;
    const Registers& registers = *static_cast<const Registers*>(given);
    config.protocol = protocol;
    config.profile = registers.core_prof == profile_CortexM   ? Profile::microcontroller
                     : registers.core_prof == profile_CortexR ? Profile::real_time
                                                              : Profile::application;
    if constexpr (requires { registers.reg_ctrl; }) {
        config.etmcr = registers.reg_ctrl;
        config.etmidr = registers.reg_idr;
        config.etmccer = registers.reg_ccer;
        config.lists_idle_cycles = true;
        return registers.reg_trc_id & 0x7f;
    } else {
        config.trcconfigr = registers.reg_configr;
        config.trcidr0 = registers.reg_idr0;
        config.trcidr1 = registers.reg_idr1;
        config.trcidr2 = registers.reg_idr2;
        config.trcidr8 = registers.reg_idr8;
        config.defers_timestamps = true;
        if constexpr (requires { registers.reg_devarch; }) config.trcdevarch = registers.reg_devarch;
        return registers.reg_traceidr & 0x7f;
    }
}

template <class Callback>
ocsd_err_t add_callback(dcd_tree_handle_t handle, ocsd_vaddr_t first, ocsd_vaddr_t last, unsigned spaces,
                        Callback callback, const void* context) {
    const auto read = [=](std::uint64_t address, std::span<std::uint8_t> buffer, unsigned bits,
                          [[maybe_unused]] std::uint8_t source) {
        const auto space = static_cast<ocsd_mem_space_acc_t>(bits);
        if constexpr (std::is_same_v<Callback, Fn_MemAccID_CB>) {
            return callback(context, address, space, source, buffer.size(), buffer.data());
        } else {
            return callback(context, address, space, buffer.size(), buffer.data());
        }
    };
    return with_tree(handle, [&](Tree& tree) {
        return callback ? tree.change_memory().add({first, last, spaces, read, true})
                        : OCSD_ERR_INVALID_PARAM_VAL;
    });
}

}  // namespace

void log_message(const std::string& text) {
    const std::scoped_lock lock(logger.mutex);
    if (logger.outputs & C_API_MSGLOGOUT_FLG_STDOUT) std::fputs(text.c_str(), stdout);
    if (logger.outputs & C_API_MSGLOGOUT_FLG_STDERR) std::fputs(text.c_str(), stderr);
    if (std::FILE* file =
            logger.outputs & C_API_MSGLOGOUT_FLG_FILE ? std::fopen(logger.path.c_str(), "ae") : nullptr) {
        std::fputs(text.c_str(), file);
        std::fclose(file);
    }
    if (logger.callback) logger.callback(logger.context, text.c_str(), static_cast<int>(text.size()));
}

}  // namespace braid::opencsd

using namespace braid::opencsd;

std::uint32_t ocsd_get_version() {
    return OCSD_VER_NUM;
}

const char* ocsd_get_version_str() {
    return OCSD_VER_STRING " (braid)";
}

dcd_tree_handle_t ocsd_create_dcd_tree(const ocsd_dcd_tree_src_t src_type,
                                       const std::uint32_t deformatterCfgFlags) try {
    using braid::coresight::Framing;
    if (src_type == OCSD_TRC_SRC_SINGLE) return new Tree(Framing::none);
    const bool is_aligned = deformatterCfgFlags & OCSD_DFRMTR_FRAME_MEM_ALIGN;
    const bool has_syncs = deformatterCfgFlags & (OCSD_DFRMTR_HAS_FSYNCS | OCSD_DFRMTR_HAS_HSYNCS);
    if (is_aligned == has_syncs) throw braid::Error("frames must either be aligned or have syncs");
    return new Tree(is_aligned ? Framing::aligned : Framing::tpiu);
} catch (const std::exception& error) {
    log_error(error);
    return C_API_INVALID_TREE_HANDLE;
}

void ocsd_destroy_dcd_tree(dcd_tree_handle_t handle) {
    delete static_cast<Tree*>(handle);
    const std::scoped_lock lock(logger.mutex);
    if (logger.owner != nullptr && logger.owner == handle) logger.callback = nullptr;
}

ocsd_datapath_resp_t ocsd_dt_process_data(dcd_tree_handle_t handle, const ocsd_datapath_op_t op,
                                          const ocsd_trc_index_t index, const std::uint32_t dataBlockSize,
                                          const std::uint8_t* pDataBlock,
                                          std::uint32_t* numBytesProcessed) try {
    if (handle == nullptr) return OCSD_RESP_FATAL_NOT_INIT;
    Tree& tree = *static_cast<Tree*>(handle);
    switch (op) {
        case OCSD_OP_DATA:
            if (dataBlockSize == 0 || !pDataBlock || !numBytesProcessed) return OCSD_RESP_FATAL_INVALID_PARAM;
            return tree.take(index, {pDataBlock, dataBlockSize}, *numBytesProcessed);
        case OCSD_OP_EOT:
            return tree.finish();
        case OCSD_OP_FLUSH:
            return tree.flush();
        case OCSD_OP_RESET:
            tree.reset();
            return OCSD_RESP_CONT;
        default:
            return OCSD_RESP_FATAL_INVALID_OP;
    }
} catch (const std::exception& error) {
    log_error(error);
    return OCSD_RESP_FATAL_SYS_ERR;
}

ocsd_err_t ocsd_dt_set_gen_elem_outfn(dcd_tree_handle_t handle, FnTraceElemIn pFn, const void* p_context) {
    return with_tree(handle, [&](Tree& tree) {
        tree.set_output(pFn, p_context);
        return OCSD_OK;
    });
}

ocsd_err_t ocsd_dt_create_decoder(dcd_tree_handle_t handle, const char* decoder_name, const int create_flags,
                                  const void* decoder_cfg, unsigned char* pCSID) {
    return with_tree(handle, [&](Tree& tree) {
        using braid::coresight::Protocol;
        if (!decoder_name || !decoder_cfg || !pCSID) return OCSD_ERR_INVALID_PARAM_VAL;
        const std::string_view name = decoder_name;
        braid::coresight::Config config;
        std::optional<std::uint8_t> id;
        if (name == OCSD_BUILTIN_DCD_ETMV3)
            id = configure<ocsd_etmv3_cfg>(config, Protocol::etm3, decoder_cfg);
        if (name == OCSD_BUILTIN_DCD_PTM) id = configure<ocsd_ptm_cfg>(config, Protocol::ptm, decoder_cfg);
        if (name == OCSD_BUILTIN_DCD_ETMV4I)
            id = configure<ocsd_etmv4_cfg>(config, Protocol::etm4, decoder_cfg);
        if (name == OCSD_BUILTIN_DCD_ETE) id = configure<ocsd_ete_cfg>(config, Protocol::ete, decoder_cfg);
        if (!id) return OCSD_ERR_DCDREG_NAME_UNKNOWN;
        config.check_supported();
        const ocsd_err_t result = tree.add_decoder(config, *id, create_flags & OCSD_CREATE_FLG_FULL_DECODER);
        if (result == OCSD_OK) *pCSID = *id;
        return result;
    });
}

ocsd_err_t ocsd_dt_remove_decoder(dcd_tree_handle_t handle, const unsigned char CSID) {
    return with_tree(handle, [&](Tree& tree) { return tree.remove_decoder(CSID); });
}

ocsd_err_t ocsd_dt_set_pkt_protocol_printer(dcd_tree_handle_t handle, std::uint8_t cs_id, int /*monitor*/) {
    return with_tree(handle, [&](Tree& tree) { return tree.print_packets(cs_id); });
}

ocsd_err_t ocsd_dt_add_binfile_mem_acc(dcd_tree_handle_t handle, const ocsd_vaddr_t address,
                                       const ocsd_mem_space_acc_t mem_space, const char* filepath) {
    const ocsd_file_mem_region_t whole = {.start_address = address};
    return ocsd_dt_add_binfile_region_mem_acc(handle, &whole, 1, mem_space, filepath);
}

ocsd_err_t ocsd_dt_add_binfile_region_mem_acc(dcd_tree_handle_t handle,
                                              const ocsd_file_mem_region_t* region_array,
                                              const int num_regions, const ocsd_mem_space_acc_t mem_space,
                                              const char* filepath) {
    return with_tree(handle, [&](Tree& tree) {
        if (!region_array || num_regions <= 0 || !filepath || !*filepath) return OCSD_ERR_INVALID_PARAM_VAL;
        return tree.change_memory().add_file(filepath, mem_space, {region_array, std::size_t(num_regions)});
    });
}

ocsd_err_t ocsd_dt_add_buffer_mem_acc(dcd_tree_handle_t handle, const ocsd_vaddr_t address,
                                      const ocsd_mem_space_acc_t mem_space, const std::uint8_t* p_mem_buffer,
                                      const std::uint32_t mem_length) {
    return with_tree(handle, [&](Tree& tree) {
        if (!p_mem_buffer || mem_length < 4) return OCSD_ERR_INVALID_PARAM_VAL;
        return tree.change_memory().add_bytes(address, mem_space, {p_mem_buffer, mem_length});
    });
}

ocsd_err_t ocsd_dt_add_callback_mem_acc(dcd_tree_handle_t handle, const ocsd_vaddr_t st_address,
                                        const ocsd_vaddr_t en_address, const ocsd_mem_space_acc_t mem_space,
                                        Fn_MemAcc_CB p_cb_func, const void* p_context) {
    return add_callback(handle, st_address, en_address, mem_space, p_cb_func, p_context);
}

ocsd_err_t ocsd_dt_add_callback_trcid_mem_acc(dcd_tree_handle_t handle, const ocsd_vaddr_t st_address,
                                              const ocsd_vaddr_t en_address,
                                              const ocsd_mem_space_acc_t mem_space, Fn_MemAccID_CB p_cb_func,
                                              const void* p_context) {
    return add_callback(handle, st_address, en_address, mem_space, p_cb_func, p_context);
}

ocsd_err_t ocsd_dt_remove_mem_acc(dcd_tree_handle_t handle, const ocsd_vaddr_t st_address,
                                  const ocsd_mem_space_acc_t mem_space) {
    return with_tree(handle, [&](Tree& tree) { return tree.change_memory().remove(st_address, mem_space); });
}

ocsd_err_t ocsd_def_errlog_init(const ocsd_err_severity_t verbosity, const int create_output_logger) {
    const std::scoped_lock lock(logger.mutex);
    logger.shows_errors = verbosity >= OCSD_ERR_SEV_ERROR;
    if (create_output_logger) logger.outputs = C_API_MSGLOGOUT_FLG_STDERR;
    return OCSD_OK;
}

ocsd_err_t ocsd_def_errlog_config_output(const int output_flags, const char* log_file_name) {
    const std::scoped_lock lock(logger.mutex);
    logger.outputs = output_flags;
    if (log_file_name) logger.path = log_file_name;
    return OCSD_OK;
}

ocsd_err_t ocsd_def_errlog_set_strprint_cb(dcd_tree_handle_t handle, void* p_context,
                                           FnDefLoggerPrintStrCB p_str_print_cb) {
    const std::scoped_lock lock(logger.mutex);
    logger.owner = handle;
    logger.context = p_context;
    logger.callback = p_str_print_cb;
    return OCSD_OK;
}

void ocsd_def_errlog_msgout(const char* msg) {
    if (msg) log_message(msg);
}

void ocsd_gen_elem_init(ocsd_generic_trace_elem* p_pkt, const ocsd_gen_trc_elem_t elem_type) {
    *p_pkt = {
        .elem_type = elem_type, .isa = ocsd_isa_unknown, .context = {.exception_level = ocsd_EL_unknown}};
}
