/* The version of LTTng-UST whose interface these headers offer. */
#ifndef BRAID_LTTNG_UST_VERSION_H
#define BRAID_LTTNG_UST_VERSION_H

#define LTTNG_UST_MAJOR_VERSION 2
#define LTTNG_UST_MINOR_VERSION 13
#define LTTNG_UST_PATCHLEVEL_VERSION 0

#endif
