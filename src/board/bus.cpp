#include "board/bus.hpp"

#include <endian.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <map>
#include <thread>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"

namespace braid::board {
namespace {

void complete_accesses() {
#if defined(__aarch64__) || (defined(__arm__) && __ARM_ARCH >= 7)
    asm volatile("dsb sy\n\tisb" ::: "memory");
#else
    std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

/// What to say if the access under way is answered with a bus error.
const std::string* volatile bus_error_message = nullptr;

void report_bus_error(int /*number*/) {
    const std::string* message = bus_error_message;
    _exit(message && ::write(STDERR_FILENO, message->data(), message->size()) < 0 ? 2 : 1);
}

class MappedBus : public Bus {
public:
    explicit MappedBus(const Board& board) {
        // O_SYNC asks for an uncached mapping.
        const Descriptor memory(open(board.memory.c_str(), O_RDWR | O_SYNC | O_CLOEXEC));
        struct stat status{};
        if (!memory || fstat(memory.get(), &status) != 0) {
            throw Error("cannot open " + board.memory + ": " + describe_errno() +
                        "; this needs root, and a kernel with CONFIG_DEVMEM that is not locked down");
        }
        for (const Component& component : board.components) {
            if (!component.address) continue;
            if (S_ISREG(status.st_mode) &&
                *component.address + component_size > std::uint64_t(status.st_size))
                component.refuse("its address is past the end of " + board.memory);
            map(component, memory.get());
        }
        if (S_ISCHR(status.st_mode)) keep_processors_powered();
        std::signal(SIGBUS, report_bus_error);
    }
    ~MappedBus() override { std::signal(SIGBUS, SIG_DFL); }

    std::uint32_t read(const Component& component, const Register& which) override {
        return le32toh(*find(component, which));
    }

    void write(const Component& component, const Register& which, std::uint32_t value) override {
        *find(component, which) = htole32(value);
        complete_accesses();
    }

private:
    struct Window {
        std::shared_ptr<void> page;
        std::size_t offset = 0;
        std::string bus_error;
    };

    void map(const Component& component, int memory) {
        const auto size = static_cast<std::size_t>(getpagesize());
        const std::size_t offset = *component.address % size;
        void* page = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory,
                          static_cast<off_t>(*component.address - offset));
        if (page == MAP_FAILED) {
            component.refuse("cannot map it: " + describe_errno() +
                             "; if a driver holds the address, boot with iomem=relaxed");
        }
        windows_[*component.address] = {
            std::shared_ptr<void>(page, [size](void* start) { munmap(start, size); }), offset,
            "braid: error: " + terminal_text(component.place) + ": " + component.name +
                ": bus error; check the address, and that the component has power and a clock\n"};
    }

    /// A trace unit loses power with its core. While this file is open, no core goes into a deep idle state.
    void keep_processors_powered() {
        latency_ = Descriptor(open("/dev/cpu_dma_latency", O_WRONLY | O_CLOEXEC));
        if (const std::int32_t none = 0; latency_ && ::write(latency_.get(), &none, sizeof none) < 0)
            latency_.close();
    }

    volatile std::uint32_t* find(const Component& component, const Register& which) {
        const Window& window = windows_.at(*component.address);
        bus_error_message = &window.bus_error;
        return static_cast<std::uint32_t*>(window.page.get()) + (window.offset + which.offset) / 4;
    }

    std::map<std::uint64_t, Window> windows_;
    Descriptor latency_;
};

class LoggingBus : public Bus {
public:
    LoggingBus(std::unique_ptr<Bus> bus, std::function<void(const std::string&)> print)
        : bus_(std::move(bus)), print_(std::move(print)) {}

    std::uint32_t read(const Component& component, const Register& which) override {
        const std::uint32_t value = bus_->read(component, which);
        log("read ", component, which, value);
        return value;
    }

    void write(const Component& component, const Register& which, std::uint32_t value) override {
        log("write", component, which, value);
        bus_->write(component, which, value);
    }

    std::int64_t now() override { return bus_->now(); }
    void sleep(std::int64_t nanoseconds) override { bus_->sleep(nanoseconds); }

private:
    void log(const std::string& verb, const Component& component, const Register& which,
             std::uint32_t value) {
        print_(verb + " " + hexadecimal(*component.address + which.offset, 8) + " " + hexadecimal(value, 8) +
               "  " + component.name + " " + which.name +
               (which.index < 0 ? "" : std::to_string(which.index)) + "\n");
    }

    std::unique_ptr<Bus> bus_;
    std::function<void(const std::string&)> print_;
};

}  // namespace

std::int64_t Bus::now() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Bus::sleep(std::int64_t nanoseconds) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(nanoseconds));
}

std::unique_ptr<Bus> map_registers(const Board& board) {
    return std::make_unique<MappedBus>(board);
}

std::unique_ptr<Bus> log_accesses(std::unique_ptr<Bus> bus, std::function<void(const std::string&)> print) {
    return std::make_unique<LoggingBus>(std::move(bus), std::move(print));
}

}  // namespace braid::board
