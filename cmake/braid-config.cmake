# Each library is packaged apart, so any of these may be missing.
include("${CMAKE_CURRENT_LIST_DIR}/braid-tracer.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/braid-coresight.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/braid-timeline.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/braid-abi.cmake")

foreach(braid_component IN LISTS braid_FIND_COMPONENTS)
    set(braid_${braid_component}_FOUND FALSE)
    if(TARGET braid::${braid_component})
        set(braid_${braid_component}_FOUND TRUE)
    elseif(braid_FIND_REQUIRED_${braid_component})
        set(braid_FOUND FALSE)
        string(CONCAT braid_NOT_FOUND_MESSAGE "braid::${braid_component} is not installed. braid::trace is in the package "
               "libbraid-dev, braid::coresight in libbraid-coresight-dev and braid::timeline in libbraid-timeline-dev.")
    endif()
endforeach()
unset(braid_component)
