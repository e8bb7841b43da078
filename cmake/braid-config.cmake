include(${CMAKE_CURRENT_LIST_DIR}/braid-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/braid-abi.cmake)
