// <braid/timeline.h>, over the C++ interface. No exception leaves these functions.

#include <braid/timeline.h>
#include <braid/binding.hpp>

#include <bit>
#include <deque>

struct braid_binding {
    braid::RecordBinding inner;
};

struct braid_timeline {
    braid::Timeline inner;
    std::deque<braid_binding> bindings;
};

namespace {

using braid::RecordBinding;

static_assert(BRAID_KIND_STRUCTURE == static_cast<int>(braid::Value::Kind::structure));
static_assert(BRAID_MEMBER_VALUE == static_cast<int>(RecordBinding::Type::value));

thread_local std::string last_error;

template <typename Result, typename Work>
Result guarded(Result failure, const Work& work) {
    try {
        return work();
    } catch (const std::bad_alloc&) {
        last_error = "out of memory";
        return failure;
    } catch (const std::exception& error) {
        last_error = error.what();
        return failure;
    }
}

template <typename Result, typename Work>
int guarded_store(Result* result, const Work& work) {
    return guarded(-1, [&] {
        *result = work();
        return 0;
    });
}

const braid::Event& from_c(const braid_event* event) {
    return *reinterpret_cast<const braid::Event*>(event);
}

braid::Value from_c(const braid_value* value) {
    return std::bit_cast<braid::Value>(*value);
}

braid_value to_c(const braid::Value& value) {
    return std::bit_cast<braid_value>(value);
}

braid_text to_c(std::string_view text) {
    return {text.empty() ? "" : text.data(), text.size()};
}

}  // namespace

const char* braid_error() {
    return last_error.c_str();
}

braid_timeline* braid_timeline_open(const char* const* paths, size_t count) {
    return guarded<braid_timeline*>(nullptr, [&] {
        return new braid_timeline{braid::Timeline(std::vector<std::string>(paths, paths + count))};
    });
}

void braid_timeline_close(braid_timeline* timeline) {
    delete timeline;
}

int braid_timeline_next(braid_timeline* timeline, const braid_event** event) {
    return guarded(-1, [&] {
        *event = reinterpret_cast<const braid_event*>(timeline->inner.next());
        return *event ? 1 : 0;
    });
}

int braid_timeline_seek(braid_timeline* timeline, int64_t time) {
    return guarded(-1, [&] {
        timeline->inner.seek(time);
        return 0;
    });
}

const char* braid_timeline_warning(const braid_timeline* timeline, size_t index) {
    const std::vector<std::string>& warnings = timeline->inner.warnings();
    return index < warnings.size() ? warnings[index].c_str() : nullptr;
}

int braid_timeline_found_damage(const braid_timeline* timeline) {
    return timeline->inner.found_damage();
}

const char* braid_event_name(const braid_event* event) {
    return from_c(event).name().data();  // NOLINT(bugprone-suspicious-stringview-data-usage): a whole string
}

int64_t braid_event_time(const braid_event* event) {
    return from_c(event).time().value_or(INT64_MIN);
}

int32_t braid_event_pid(const braid_event* event) {
    return from_c(event).pid().value_or(-1);
}

int32_t braid_event_tid(const braid_event* event) {
    return from_c(event).tid().value_or(-1);
}

int32_t braid_event_cpu(const braid_event* event) {
    return from_c(event).cpu().value_or(-1);
}

braid_text braid_event_thread_name(const braid_event* event) {
    return to_c(from_c(event).thread_name());
}

braid_value braid_event_fields(const braid_event* event) {
    return to_c(from_c(event).fields());
}

const void* braid_event_record(const braid_event* event, size_t* size) {
    const braid::RawRecord record = from_c(event).record();
    *size = record.size;
    return record.data;
}

braid_kind braid_value_kind(const braid_value* value) {
    return static_cast<braid_kind>(from_c(value).kind());
}

int braid_value_unsigned(const braid_value* value, uint64_t* result) {
    return guarded_store(result, [&] { return from_c(value).as_unsigned(); });
}

int braid_value_signed(const braid_value* value, int64_t* result) {
    return guarded_store(result, [&] { return from_c(value).as_signed(); });
}

int braid_value_real(const braid_value* value, double* result) {
    return guarded_store(result, [&] { return from_c(value).as_real(); });
}

int braid_value_text(const braid_value* value, braid_text* result) {
    return guarded_store(result, [&] { return to_c(from_c(value).as_text()); });
}

braid_text braid_value_label(const braid_value* value) {
    return to_c(from_c(value).label());
}

size_t braid_value_size(const braid_value* value) {
    return from_c(value).size();
}

braid_value braid_value_at(const braid_value* value, size_t index) {
    return to_c(from_c(value)[index]);
}

braid_value braid_value_member(const braid_value* value, const char* name) {
    return to_c(from_c(value)[std::string_view(name)]);
}

braid_text braid_value_member_name(const braid_value* value, size_t index) {
    return to_c(from_c(value).member_name(index));
}

braid_binding* braid_bind(braid_timeline* timeline, const char* event_name, const braid_member* members,
                          size_t count) {
    return guarded<braid_binding*>(nullptr, [&] {
        std::vector<RecordBinding::Member> converted;
        for (const braid_member* member = members; member != members + count; ++member) {
            if (static_cast<unsigned>(member->type) > BRAID_MEMBER_VALUE)
                throw braid::Error(std::string("the member for ") + member->field + " has an unknown type");
            converted.push_back({member->field, static_cast<RecordBinding::Type>(member->type),
                                 member->offset, member->size, member->count});
        }
        timeline->bindings.push_back({RecordBinding(timeline->inner, event_name, std::move(converted))});
        return &timeline->bindings.back();
    });
}

int braid_binding_declared(const braid_binding* binding) {
    return binding->inner.declared();
}

int braid_binding_read(braid_binding* binding, const braid_event* event, void* record, uint64_t* absent) {
    return guarded(-1, [&] {
        if (!binding->inner.read(from_c(event), record)) return 0;
        if (absent) *absent = binding->inner.absent();
        return 1;
    });
}
