// Does something that another tracer sees, between two events of braid's that name the same page.

#include <braid/trace.h>
#include <lttng/tracef.h>
#include <sys/mman.h>
#include <unistd.h>

BRAID_EVENT(page, before, (u64, address));
BRAID_EVENT(page, after, (u64, address));

enum { page_count = 1000 };

static void touch_page(volatile char* page) {
    const unsigned long address = (unsigned long)page;
    BRAID_TRACE(page, before, address);
    *page = 1;
    lttng_ust_tracef("%lu", address);
    close(-2);
    BRAID_TRACE(page, after, address);
}

int main(void) {
    const size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    char* pages =
        mmap(NULL, page_count * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return 1;
    madvise(pages, page_count * page_size, MADV_NOHUGEPAGE);
    for (size_t index = 0; index < page_count; ++index) {
        touch_page(pages + index * page_size);
        // The run spans several clock samples.
        if (index % 100 == 99) usleep(30000);
    }
    BRAID_COUNTER("pages", page_count);
    return 0;
}
