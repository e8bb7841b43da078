/* Puts control characters in every text that a program chooses. The test
 * overwrites the names of the event and the function, which must be identifiers here. */

#include <braid/trace.h>
#include <sys/prctl.h>

#define CONTROLS "\33\r\a\177\233\302\233\342\200\256\342\200\254"

BRAID_EVENT_ABI(shop, thirteen_long, (str, item));

__attribute__((noinline)) static void wxyz(void) {
    BRAID_SCOPE(CONTROLS, (str, item, CONTROLS));
    BRAID_TRACE(shop, thirteen_long, CONTROLS);
    BRAID_COUNTER(CONTROLS, 1);
    BRAID_MARK(CONTROLS " %s", CONTROLS);
}

int main(void) {
    prctl(PR_SET_NAME, CONTROLS);
    wxyz();
    return 0;
}
