/* Included first in a special build of the tracer, so that a program hears of each step of the protocol. */
#ifdef __cplusplus
extern "C"
#endif
    void
    reached_step(const char* name);

#define BRAID_STEP_(name) reached_step(#name)
