#include "simulate/opencsd_client.hpp"

#include <gtest/gtest.h>

#include <list>
#include <map>

#include "base/error.hpp"
#include "base/mapped_file.hpp"
#include "support/files.hpp"

/// OpenCSD never frees the object that holds an element callback.
extern "C" const char* __lsan_default_suppressions() {
    return "leak:" BRAID_OPENCSD_LIBRARY;
}

namespace braid::test {
namespace {

std::array<std::uint64_t, 4> values_of(const ocsd_generic_trace_elem& element) {
    const ocsd_pe_context& context = element.context;
    const std::uint64_t cycles = element.has_cc ? element.cycle_count : UINT64_MAX;
    switch (element.elem_type) {
        case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
            return {element.st_addr, element.en_addr, element.num_instr_range,
                    cycles << 24 | element.isa << 20 | element.last_i_type << 16 |
                        element.last_i_subtype << 12 | element.last_instr_cond << 8 |
                        element.last_instr_exec << 4 | element.last_instr_sz};
        case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
            return {context.ctxt_id_valid ? context.context_id : 0, context.vmid_valid ? context.vmid : 0,
                    context.el_valid ? std::uint64_t(context.exception_level) : 9,
                    std::uint64_t(context.security_level << 4 | context.bits64)};
        case OCSD_GEN_TRC_ELEM_EXCEPTION:
            return {element.exception_number, element.excep_ret_addr ? element.en_addr : 0,
                    element.excep_ret_addr_br_tgt};
        case OCSD_GEN_TRC_ELEM_TIMESTAMP:
            return {element.timestamp, cycles};
        case OCSD_GEN_TRC_ELEM_CYCLE_COUNT:
            return {cycles};
        case OCSD_GEN_TRC_ELEM_ADDR_NACC:
            return {element.st_addr};
        case OCSD_GEN_TRC_ELEM_TRACE_ON:
            return {element.trace_on_reason};
        case OCSD_GEN_TRC_ELEM_NO_SYNC:
        case OCSD_GEN_TRC_ELEM_EO_TRACE:
            return {element.unsync_eot_info};
        case OCSD_GEN_TRC_ELEM_MEMTRANS:
            return {element.mem_trans};
        default:
            return {};
    }
}

class Client {
public:
    Client(const CApi& api, const snapshot::Buffer& buffer, const ClientHabits& habits)
        : api_(api),
          habits_(habits),
          tree_(CALL(api, ocsd_create_dcd_tree)(buffer.framing == coresight::Framing::none
                                                    ? OCSD_TRC_SRC_SINGLE
                                                    : OCSD_TRC_SRC_FRAME_FORMATTED,
                                                OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC),
                CALL(api, ocsd_destroy_dcd_tree)) {
        for (const snapshot::Source& source : buffer.sources) {
            add_decoder(source.config, source.id.value_or(0));
        }
        EXPECT_EQ(CALL(api, ocsd_dt_set_gen_elem_outfn)(tree_.get(), take_element, this), OCSD_OK);
        if (habits.memory != ClientHabits::Memory::callback) return;
        EXPECT_EQ(CALL(api, ocsd_dt_add_callback_trcid_mem_acc)(tree_.get(), 0, UINT64_MAX,
                                                                OCSD_MEM_SPACE_ANY, read_memory, this),
                  OCSD_OK);
    }

    void add_memory(const snapshot::Dump& dump) {
        Bytes bytes = files_.emplace_back(dump.path).bytes().subspan(dump.offset);
        bytes = bytes.first(std::min<std::uint64_t>(dump.length.value_or(UINT64_MAX), bytes.size()) / 2 * 2);
        if (!code_.emplace(dump.address, bytes).second) return;
        const ocsd_file_mem_region_t region = {dump.offset, dump.address, bytes.size()};
        if (habits_.memory == ClientHabits::Memory::files) {
            const bool is_whole = bytes.size() == files_.back().bytes().size();
            note(is_whole ? CALL(api_, ocsd_dt_add_binfile_mem_acc)(tree_.get(), dump.address,
                                                                    OCSD_MEM_SPACE_ANY, dump.path.c_str())
                          : CALL(api_, ocsd_dt_add_binfile_region_mem_acc)(
                                tree_.get(), &region, 1, OCSD_MEM_SPACE_ANY, dump.path.c_str()));
        } else if (habits_.memory == ClientHabits::Memory::buffers) {
            note(CALL(api_, ocsd_dt_add_buffer_mem_acc)(tree_.get(), dump.address, OCSD_MEM_SPACE_ANY,
                                                        bytes.data(), bytes.size()));
        }
    }

    std::vector<Observation> decode(Bytes capture) {
        const std::size_t slice_size = habits_.slice_size != 0 ? habits_.slice_size : capture.size();
        for (std::size_t place = 0; place < capture.size();) {
            if (place != 0) process(OCSD_OP_RESET);
            const std::size_t end = std::min(place + slice_size, capture.size());
            while (place < end && !OCSD_DATA_RESP_IS_FATAL(response_)) {
                place += OCSD_DATA_RESP_IS_WAIT(response_)
                             ? process(OCSD_OP_FLUSH)
                             : process(OCSD_OP_DATA, place, capture.subspan(place, end - place));
            }
            place = end;
        }
        flush();
        habits_.wait_period = 0;  // OpenCSD ends every source at once, whatever the client answers.
        process(OCSD_OP_EOT);
        return std::move(observations_);
    }

private:
    void add_decoder(const coresight::Config& config, std::uint8_t id) {
        using coresight::Protocol;
        const auto create = [&](const char* name, const auto& registers) {
            unsigned char given_id = 0;
            EXPECT_EQ(CALL(api_, ocsd_dt_create_decoder)(tree_.get(), name, OCSD_CREATE_FLG_FULL_DECODER,
                                                         &registers, &given_id),
                      OCSD_OK);
            EXPECT_EQ(given_id, id);
        };
        if (config.protocol == Protocol::etm3)
            create("ETMV3",
                   ocsd_etmv3_cfg{config.etmidr, config.etmcr, config.etmccer, id, ARCH_V7, profile_CortexA});
        if (config.protocol == Protocol::ptm)
            create("PTM",
                   ocsd_ptm_cfg{config.etmidr, config.etmcr, config.etmccer, id, ARCH_V7, profile_CortexA});
        if (config.protocol == Protocol::etm4) {
            create("ETMV4I", ocsd_etmv4_cfg{config.trcidr0, config.trcidr1, config.trcidr2, config.trcidr8, 0,
                                            0, 0, 0, 0, config.trcconfigr, id, ARCH_V8, profile_CortexA});
        }
        if (config.protocol == Protocol::ete) {
            create("ETE", ocsd_ete_cfg{config.trcidr0, config.trcidr1, config.trcidr2, config.trcidr8,
                                       config.trcdevarch, config.trcconfigr, id, ARCH_AA64, profile_CortexA});
        }
    }

    void note(ocsd_err_t result) { observations_.push_back({Observation::call, 0, {UINT64_MAX, result}}); }

    void flush() {
        while (OCSD_DATA_RESP_IS_WAIT(response_)) {
            process(OCSD_OP_FLUSH);
        }
    }

    std::uint32_t process(ocsd_datapath_op_t operation, std::size_t index = 0, Bytes bytes = {}) {
        std::uint32_t used = 0;
        response_ = process_(tree_.get(), operation, index, bytes.size(), bytes.data(),
                             bytes.empty() ? nullptr : &used);
        observations_.push_back({Observation::call, 0, {operation, response_, used}});
        return used;
    }

    static ocsd_datapath_resp_t take_element(const void* context, ocsd_trc_index_t /*index*/,
                                             std::uint8_t source, const ocsd_generic_trace_elem* element) {
        Client& client = *static_cast<Client*>(const_cast<void*>(context));
        client.observations_.push_back({element->elem_type, source, values_of(*element)});
        const unsigned period = client.habits_.wait_period;
        const bool waits = period != 0 && (++client.element_count_ % period == 0 ||
                                           element->elem_type == OCSD_GEN_TRC_ELEM_TIMESTAMP);
        return waits ? OCSD_RESP_WAIT : OCSD_RESP_CONT;
    }

    static std::uint32_t read_memory(const void* context, ocsd_vaddr_t address,
                                     ocsd_mem_space_acc_t /*space*/, std::uint8_t /*source*/,
                                     std::uint32_t wanted, std::uint8_t* buffer) {
        const Client& client = *static_cast<const Client*>(context);
        const auto after = client.code_.upper_bound(address);
        if (after == client.code_.begin()) return 0;
        const auto [start, bytes] = *std::prev(after);
        if (address - start >= bytes.size()) return 0;
        const std::size_t size = std::min<std::size_t>(wanted, bytes.size() - (address - start));
        std::memcpy(buffer, &bytes[address - start], size);
        return size;
    }

    const CApi& api_;
    decltype(ocsd_dt_process_data)* process_ = CALL(api_, ocsd_dt_process_data);
    ClientHabits habits_;
    std::list<MappedFile> files_;
    std::map<std::uint64_t, Bytes> code_;
    std::unique_ptr<void, void (*)(void*)> tree_;
    std::vector<Observation> observations_;
    ocsd_datapath_resp_t response_ = OCSD_RESP_CONT;
    std::size_t element_count_ = 0;
};

}  // namespace

CApi::CApi(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw Error(dlerror());
}

const CApi& CApi::opencsd() {
    static const CApi api(BRAID_OPENCSD_LIBRARY);
    return api;
}

const CApi& CApi::drop_in() {
    static const CApi api(build_path("lib/braid/opencsd/libopencsd_c_api.so.1"));
    return api;
}

void PrintTo(const Observation& observation, std::ostream* out) {
    *out << "type " << observation.type << std::hex << " source " << observation.source;
    for (const std::uint64_t value : observation.values) {
        *out << ' ' << value;
    }
}

std::vector<Observation> observe(const CApi& api, const snapshot::Snapshot& snapshot,
                                 const snapshot::Buffer& buffer, const ClientHabits& habits) {
    Client client(api, buffer, habits);
    for (const snapshot::Dump& dump : snapshot.dumps) {
        client.add_memory(dump);
    }
    return client.decode(MappedFile(buffer.paths.at(0)).bytes());
}

}  // namespace braid::test
