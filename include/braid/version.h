/* The version of these headers, which each library's main header includes. The build reads it from here. */
#ifndef BRAID_VERSION_H
#define BRAID_VERSION_H

#define BRAID_VERSION_MAJOR 0
#define BRAID_VERSION_MINOR 1
#define BRAID_VERSION_PATCH 0

#endif
