#include "record/kernel/perf_events.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <ctime>
#include <sstream>

#include "base/bytes.hpp"
#include "base/counted.hpp"
#include "base/error.hpp"
#include "base/read_whole.hpp"
#include "base/terminal.hpp"
#include "clock/clock.hpp"
#include "record/files/file_watch.hpp"
#include "record/files/notes.hpp"
#include "record/kernel/background_close.hpp"
#include "record/kernel/perf_file.hpp"
#include "record/pool_size.hpp"
#include "record/processes.hpp"
#include "recording/system.hpp"

namespace braid::record {
namespace {

constexpr std::uint64_t format_lost = 1 << 4;  // PERF_FORMAT_LOST, from Linux 6.0

constexpr int begin_again = -1;

/// Parses a list such as `0-3,8`. `which` is `online` or `present`.
std::vector<int> list_processors(const std::string& which) {
    const std::string all = "0-" + std::to_string(sysconf(_SC_NPROCESSORS_ONLN) - 1);
    std::istringstream list(read_if_possible("/sys/devices/system/cpu/" + which).value_or(all));
    std::vector<int> processors;
    char separator = ',';
    for (int number = 0; list >> number; list >> separator) {
        while (separator == '-' && processors.back() + 1 < number) {
            processors.push_back(processors.back() + 1);
        }
        if (processors.empty() || processors.back() != number) processors.push_back(number);
    }
    return processors;
}

/// A user's allowance is 512 KiB for each processor. The ProcessWatch needs a part of it, unless the limit on
/// locked memory has room.
std::size_t quiet_ring_size(std::size_t processors) {
    rlimit locked{};
    getrlimit(RLIMIT_MEMLOCK, &locked);
    return geteuid() == 0 || locked.rlim_cur / processors >= 128 << 10 ? 512 << 10 : 256 << 10;
}

}  // namespace

std::string explain_refusal(int failure, int level) {
    if (failure == ENOSYS || failure == ENOENT || failure == ENODEV || failure == EOPNOTSUPP) {
        return "this kernel has no perf events (CONFIG_PERF_EVENTS), or an emulator hides them";
    }
    if (failure == EMFILE)
        return "they need more descriptors than allowed; choose fewer, or raise 'ulimit -Hn'";
    if (failure != EACCES && failure != EPERM) return describe_errno(failure);
    const int paranoia =
        std::atoi(read_if_possible("/proc/sys/kernel/perf_event_paranoid").value_or("2").c_str());
    if (geteuid() == 0 || paranoia <= level) {
        return "perf_event_open is forbidden here; in a container, add the PERFMON capability";
    }
    return "permission is missing; run braid with sudo, or run 'sudo sysctl kernel.perf_event_paranoid=" +
           std::to_string(level) + "'";
}

void allow_all_descriptors() {
    rlimit descriptors{};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
}

PerfEvents::PerfEvents(const Options& options, const Selection& selection,
                       const std::vector<pid_t>& processes, ProbeEvents* probes)
    : processors_(list_processors("present")), make_unwinder_(options.make_unwinder), probes_(probes) {
    allow_all_descriptors();
    threads_ = options.whole_system ? std::vector{-1} : threads_of(processes);
    share_out(2 + options.wait_stacks + selection.entries.size() + (probes ? probes->event_count() : 0));
    const bool is_busy = !selection.entries.empty() || options.has_stacks() || options.whole_system;
    ring_size_ =
        !is_busy
            ? quiet_ring_size(processors_.size())
            : std::bit_floor(std::clamp<std::uint64_t>(
                  2 * (options.buffer_size ? options.buffer_size : usual_buffer_size) / processors_.size(),
                  512 << 10, 32 << 20));

    // The size that every perf since Linux 4.1 reads.
    common_.size = PERF_ATTR_SIZE_VER5;
    common_.sample_period = 1;
    common_.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    common_.read_format = format_lost;
    common_.disabled = 1;
    common_.inherit = !options.whole_system;
    common_.enable_on_exec = !options.whole_system && !options.attach_to;
    common_.sample_id_all = 1;
    common_.use_clockid = 1;
    common_.clockid = CLOCK_MONOTONIC_RAW;

    perf_event_attr side = common_;
    side.type = PERF_TYPE_SOFTWARE;
    side.config = PERF_COUNT_SW_DUMMY;
    side.exclude_kernel = side.exclude_hv = 1;
    side.comm = side.comm_exec = side.task = side.mmap = side.mmap2 = side.context_switch = 1;
    // Only the kernel can say for sure which file was mapped. Some kernels' records of it mislead other
    // tracers, so it is asked only where addresses will need names.
    side.build_id = options.has_stacks() || options.functions;
    int failure = open_event(side);
    if (failure == EINVAL) {
        side.read_format = common_.read_format = 0;
        failure = open_event(side);
    }
    if (failure == EINVAL && side.build_id) {
        side.build_id = 0;
        failure = open_event(side);
    }
    if (failure)
        throw Error(explain_refusal(failure, options.whole_system ? 0 : options.wait_stacks ? 1 : 2));
    if (options.wait_stacks) open_wait_stacks();
    watch_files(selection, processes);
    open_tracepoints(selection);
    if (options.sample_frequency) open_sampling(options.sample_frequency);
    known_processors_.insert(processors_.begin(), processors_.end());

    // Those that were started meanwhile have inherited only the events that their parents had by then.
    const std::set<pid_t> known(threads_.begin(), threads_.end());
    const auto late =
        std::ranges::count_if(threads_of(processes), [&](pid_t thread) { return !known.contains(thread); });
    if (late != 0 && !options.whole_system)
        missing_.push_back(counted(static_cast<std::uint64_t>(late), "thread") +
                           " started while braid was attaching, and may lack kernel events");
}

PerfEvents::~PerfEvents() {
    for (const Event& event : events_) {
        std::ranges::for_each(event.descriptors.front(), close);
    }
}

void PerfEvents::share_out(std::size_t event_count) {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    // The rest is for the recording's files, and for the copies of the rings' descriptors.
    const std::uint64_t room =
        limit.rlim_cur - std::min<std::uint64_t>(limit.rlim_cur / 2, 128 + processors_.size());
    const auto each = static_cast<std::size_t>(
        std::clamp<std::uint64_t>(room / (event_count * processors_.size()), 1, INT32_MAX));
    shares_.resize(std::max<std::size_t>((threads_.size() + each - 1) / each, 1));
    for (std::size_t index = 0; index < threads_.size(); ++index) {
        shares_[index / each].threads.push_back(threads_[index]);
    }
}

void PerfEvents::run_in(std::size_t share, const std::function<void()>& work) {
    if (share == 0) return work();
    std::unique_ptr<DescriptorTable>& table = shares_[share].table;
    if (!table) {
        std::vector<int> of_rings;
        std::ranges::transform(rings_, std::back_inserter(of_rings), &Ring::event);
        table = std::make_unique<DescriptorTable>(of_rings);
    }
    table->run(work);
}

void PerfEvents::for_each_descriptor(const Event& event, const std::function<void(int)>& visit) {
    for (std::size_t share = 0; share < event.descriptors.size(); ++share) {
        run_in(share, [&] { std::ranges::for_each(event.descriptors[share], visit); });
    }
}

/// All rings share one allowance of locked memory. If this one does not fit, they must all begin again,
/// smaller.
bool PerfEvents::add_ring(int event) {
    try {
        if (rings_.emplace_back(event, ring_size_).size() == ring_size_) return true;
    } catch (const Error&) {
        if (ring_size_ <= static_cast<std::size_t>(getpagesize())) throw;
    }
    rings_.clear();
    ring_size_ /= 2;
    return false;
}

int PerfEvents::open_share(Event& event, std::size_t share, const std::string& filter) {
    for (std::size_t index = 0; index < processors_.size(); ++index) {
        for (const pid_t thread : shares_[share].threads) {
            const auto number = static_cast<int>(syscall(SYS_perf_event_open, &event.attributes, thread,
                                                         processors_[index], -1, PERF_FLAG_FD_CLOEXEC));
            if (number < 0 && errno == ESRCH) continue;
            // A thread's events can wait for a processor to come online, but not those of the whole system.
            if (number < 0 && errno == ENODEV && events_.empty() && share == 0 && processors_.size() > 1) {
                processors_.erase(processors_.begin() + static_cast<std::ptrdiff_t>(index));
                return begin_again;
            }
            if (number < 0) return errno;
            event.descriptors[share].push_back(number);
            if (share == 0 && rings_.size() == index && !add_ring(number)) return begin_again;
            if (index >= rings_.size()) return ESRCH;
            const bool has_ring = share == 0 && rings_[index].event() == number;
            if ((!has_ring && ioctl(number, PERF_EVENT_IOC_SET_OUTPUT, rings_[index].event()) != 0) ||
                (!filter.empty() && ioctl(number, PERF_EVENT_IOC_SET_FILTER, filter.c_str()) != 0) ||
                ioctl(number, PERF_EVENT_IOC_ID, &event.identifiers.emplace_back()) != 0) {
                return errno;
            }
        }
    }
    return 0;
}

int PerfEvents::open_event(perf_event_attr attributes, const std::string& filter) {
    Event event{attributes};
    int failure = 0;
    for (std::size_t share = 0; share < shares_.size() && !failure; ++share) {
        event.descriptors.emplace_back();
        run_in(share, [&] { failure = open_share(event, share, filter); });
    }
    if (!failure && event.identifiers.empty()) failure = ESRCH;
    if (!failure) {
        std::ranges::sort(event.identifiers);
        events_.push_back(std::move(event));
        return 0;
    }
    for_each_descriptor(event, close);
    if (events_.empty()) rings_.clear();
    return failure == begin_again ? open_event(attributes) : failure;
}

int PerfEvents::open_with_stacks(perf_event_attr attributes, std::uint32_t rate, const std::string& filter) {
    attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (make_unwinder_) {
        if (auto unwinder = std::exchange(make_unwinder_, nullptr)()) stacks_.emplace(std::move(unwinder));
    }
    if (!stacks_ || open_event(stacks_->request_for(attributes, ring_size_, rate), filter) != 0)
        return open_event(attributes, filter);
    // The file describes the samples as they leave the ring, where the kernel's limit on depth is gone.
    attributes.sample_max_stack = UINT16_MAX;
    events_.back().attributes = attributes;
    stacks_->add_event(attributes, events_.back().identifiers);
    return 0;
}

int PerfEvents::open_hidden(const perf_event_attr& attributes, std::uint32_t stack_rate,
                            std::vector<std::uint64_t>& identifiers) {
    if (const int failure = stack_rate ? open_with_stacks(attributes, stack_rate) : open_event(attributes))
        return failure;
    events_.back().is_hidden = true;
    identifiers = events_.back().identifiers;
    return 0;
}

void PerfEvents::close_hidden(std::uint64_t identifier) {
    for (Event& event : events_) {
        if (!std::ranges::binary_search(event.identifiers, identifier)) continue;
        control(event, false);
        for (std::size_t share = 0; share < event.descriptors.size(); ++share) {
            const auto close_all = [files = std::exchange(event.descriptors[share], {})] {
                std::ranges::for_each(files, close);
            };
            // A new thread has the descriptors of the one that starts it.
            run_in(share, [&] {
                try {
                    closers_.emplace_back(close_all);
                } catch (const std::system_error&) {
                    close_all();
                }
            });
        }
    }
}

void PerfEvents::open_tracepoints(const Selection& selection) {
    std::vector<std::string> refused;
    int reason = 0;
    for (const Selection::Entry& entry : selection.entries) {
        perf_event_attr attributes = common_;
        attributes.type = PERF_TYPE_TRACEPOINT;
        attributes.config = entry.tracepoint.id;
        // With PERIOD, a tracepoint that counts more than one at a time still gives one sample.
        attributes.sample_type |= PERF_SAMPLE_RAW | (entry.calls ? 0 : PERF_SAMPLE_PERIOD);
        // Asking for one register tells whether the caller is a 32-bit program, whose calls have other
        // numbers.
        perf_event_attr with_abi = attributes;
        with_abi.sample_type |= PERF_SAMPLE_REGS_USER;
        with_abi.sample_regs_user = 1;
        const bool is_raw = entry.calls || entry.tracepoint.name == "raw_syscalls:sys_enter";
        const bool has_abi = is_raw && open_event(with_abi, entry.filter) == 0;
        if (const int failure = has_abi ? 0 : open_event(attributes, entry.filter)) {
            refused.push_back(entry.tracepoint.name);
            reason = failure;
            continue;
        }
        Event& event = events_.back();
        event.name = entry.tracepoint.name;
        event.calls = entry.calls;
        event.leftovers = Leftovers::of(entry.tracepoint);
        if (!event.leftovers) continue;
        for (const std::uint64_t identifier : event.identifiers) {
            call_events_.emplace_back(identifier, events_.size() - 1);
        }
    }
    std::ranges::sort(call_events_);
    if (refused.empty()) return;
    const std::string others =
        refused.size() > 1 ? " and " + std::to_string(refused.size() - 1) + " more" : "";
    print_warning("not recording " + refused.front() + others + ": " + explain_refusal(reason, -1));
}

void PerfEvents::open_wait_stacks() {
    // Unlike the scheduler's tracepoint, this needs neither tracefs nor root. It fires in the kernel, so
    // there is no asking for the user's part alone.
    perf_event_attr attributes = common_;
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
    attributes.sample_type |= PERF_SAMPLE_IP;
    // Far more can come, but this gives the usual ring copies of 32 KiB, which hold a buffer or two.
    constexpr std::uint32_t waits_a_second = 4000;
    const int failure = open_with_stacks(attributes, waits_a_second);
    if (failure == 0) return;
    // No destructor runs after a constructor throws.
    for_each_descriptor(events_.front(), close);
    throw Error(explain_refusal(failure, 1));
}

void PerfEvents::watch_files(const Selection& selection, const std::vector<pid_t>& processes) {
    has_file_notes_ = selection.has_file_notes;
    if (!selection.file_programs) return;
    try {
        files_ =
            std::make_unique<FileWatch>(selection.file_programs, common_, processors_, rings_, processes);
    } catch (const Error& error) {
        print_warning(std::string("not recording the paths of system calls: ") + error.what());
    }
}

void PerfEvents::open_sampling(std::uint32_t frequency) {
    const auto highest = std::strtoul(
        read_if_possible("/proc/sys/kernel/perf_event_max_sample_rate").value_or("0").c_str(), nullptr, 10);
    if (highest && frequency > highest) {
        print_warning("sampling at " + std::to_string(highest) +
                      " Hz, the most that kernel.perf_event_max_sample_rate allows");
        frequency = static_cast<std::uint32_t>(highest);
    }
    perf_event_attr attributes = common_;
    attributes.freq = 1;
    attributes.sample_freq = frequency;
    attributes.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD;
    attributes.exclude_guest = 1;
    int failure = 0;
    for (const bool user_only : {false, true}) {
        // Newer kernels refuse an unprivileged request for call stacks unless it leaves out their part by
        // name.
        attributes.exclude_kernel = attributes.exclude_hv = attributes.exclude_callchain_kernel = user_only;
        for (const bool hardware : {true, false}) {
            attributes.type = hardware ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
            attributes.config =
                hardware ? std::uint64_t{PERF_COUNT_HW_CPU_CYCLES} : std::uint64_t{PERF_COUNT_SW_CPU_CLOCK};
            failure = open_with_stacks(attributes, frequency);
            if (failure == 0) return;
        }
    }
    print_warning("not sampling: " + explain_refusal(failure, 2));
}

std::string PerfEvents::attribute_records() const {
    std::string records;
    for (const Event& event : events_) {
        if (event.is_hidden) continue;
        // An older perf would refuse the bit.
        perf_event_attr attributes = event.attributes;
        attributes.build_id = 0;
        records += record::attribute_records(attributes, event.identifiers);
        if (attributes.type == PERF_TYPE_SOFTWARE && attributes.config == PERF_COUNT_SW_CONTEXT_SWITCHES)
            records += event_name_record(event.identifiers.front(), kernel_abi::wait_stack_event);
    }
    if (has_file_notes_)
        records += notes::preamble(common_, files_ ? files_->identifiers() : std::vector<std::uint64_t>());
    return probes_ ? records + probes_->attribute_records() : records;
}

void PerfEvents::control(const Event& event, bool enabled) {
    for_each_descriptor(
        event, [&](int file) { ioctl(file, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0); });
}

void PerfEvents::start() {
    for (const Event& event : events_) {
        if (!common_.enable_on_exec) control(event, true);
    }
}

void PerfEvents::stop() {
    if (files_) files_->stop();
    for (const Event& event : events_) {
        control(event, false);
    }
}

void PerfEvents::check_glob(const std::string& glob) const {
    for (const Event& event : events_) {
        if (event.calls && event.calls->is_divided_by(glob)) {
            throw Error("this recording has " + event.name +
                        " and the system calls in one, so they are switched together, as by '*syscalls:*'; "
                        "nothing was changed");
        }
    }
}

void PerfEvents::set_enabled(const std::string& glob, bool enabled) {
    if (files_) files_->set_enabled(glob, enabled);
    for (Event& event : events_) {
        if (event.calls) {
            event.calls->set_enabled(glob, enabled);
            control(event, event.calls->is_any_enabled());
        } else if (!event.name.empty() && name_matches(glob, event.name)) {
            control(event, enabled);
        }
    }
}

void PerfEvents::close_in_background(std::unique_ptr<PerfEvents> events) {
    if (events && (events->events_.size() >= 4 || events->files_)) close_in_child([&] { events.reset(); });
}

void PerfEvents::take(std::string& records) {
    const std::uint64_t began = probes_ ? clock::system_time(CLOCK_MONOTONIC_RAW) : 0;
    if (stacks_) {
        stacks_->take(rings_, records);
    } else {
        std::ranges::for_each(rings_, [&](Ring& ring) { ring.take(records); });
    }
    if (probes_) probes_->rewrite(records, began);
    if (files_) files_->translate(records);
    if (call_events_.empty()) return;
    std::size_t kept = 0;
    for (std::size_t place = 0, size = 0; place + sizeof(perf_event_header) <= records.size();
         place += size) {
        perf_event_header header{};
        std::memcpy(&header, &records[place], sizeof header);
        size = std::clamp<std::size_t>(header.size, sizeof header, records.size() - place);
        if (header.type == PERF_RECORD_SAMPLE &&
            !screen({&records[place + sizeof header], size - sizeof header}))
            continue;
        if (kept != place) std::memmove(&records[kept], &records[place], size);
        kept += size;
    }
    records.resize(kept);
}

bool PerfEvents::screen(std::span<char> sample) {
    if (sample.size() < 8) return true;
    const auto identifier = load<std::uint64_t>(sample.data(), std::endian::native);
    const auto found = std::ranges::lower_bound(call_events_, std::pair(identifier, std::size_t{0}));
    if (found == call_events_.end() || found->first != identifier) return true;
    const Event& event = events_[found->second];
    // A word for each of these bits comes first.
    const std::uint64_t words = event.attributes.sample_type & (common_.sample_type | PERF_SAMPLE_PERIOD);
    const std::size_t raw_place = 8 * static_cast<std::size_t>(std::popcount(words)) + 4;
    if (sample.size() < raw_place) return true;
    const std::span<char> raw = sample.subspan(
        raw_place, std::min<std::size_t>(load<std::uint32_t>(&sample[raw_place - 4], std::endian::native),
                                         sample.size() - raw_place));
    const std::span<char> registers = sample.subspan(raw_place + raw.size());
    const bool is_32_bit =
        sizeof(long) == 8 && registers.size() >= 8 &&
        load<std::uint64_t>(registers.data(), std::endian::native) == PERF_SAMPLE_REGS_ABI_32;
    // Only the kind was wanted. On Arm the register is the first argument, or whatever was left there.
    if (registers.size() >= 16) std::memset(&registers[8], 0, 8);
    if (event.leftovers) event.leftovers->clear(raw, is_32_bit);
    if (!event.calls) return true;
    has_seen_32_bit_call_ |= is_32_bit;
    return event.calls->is_wanted({raw.data(), raw.size()}, is_32_bit);
}

pid_t PerfEvents::process_of(std::string_view sample) const {
    constexpr std::size_t identifier = sizeof(perf_event_header);
    const bool has_address = std::ranges::any_of(events_, [&](const Event& event) {
        return (event.attributes.sample_type & PERF_SAMPLE_IP) &&
               std::ranges::binary_search(event.identifiers,
                                          load<std::uint64_t>(&sample[identifier], std::endian::native));
    });
    return static_cast<pid_t>(
        load<std::uint32_t>(&sample[identifier + (has_address ? 16 : 8)], std::endian::native));
}

std::vector<std::string> PerfEvents::take_missing() {
    if (const std::uint64_t now = recording::steady_time();
        now - processors_read_at_ > 100 * recording::millisecond) {
        processors_read_at_ = now;
        const std::vector<int> online = list_processors("online");
        for (const int processor : online) {
            if (known_processors_.insert(processor).second)
                missing_.push_back(
                    "processor " + std::to_string(processor) +
                    " came online during the recording, and its kernel events are not recorded");
        }
        // The events of the whole system end for good with their processor.
        if (!common_.inherit) known_processors_ = {online.begin(), online.end()};
    }
    if (probes_) std::ranges::move(probes_->take_missing(), std::back_inserter(missing_));
    return std::exchange(missing_, {});
}

std::uint64_t PerfEvents::dropped() {
    std::uint64_t total = 0;
    for (const Event& event : events_) {
        for_each_descriptor(event, [&](int file) {
            std::uint64_t values[2] = {};
            if (read(file, values, sizeof values) > 0) total += values[1];
        });
    }
    return total;
}

}  // namespace braid::record
