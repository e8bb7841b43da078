# The names of this processor's system calls, from the compiler's own headers.
execute_process(COMMAND ${CMAKE_C_COMPILER} -dM -E -include sys/syscall.h -x c /dev/null
                OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "#define SYS_[a-z0-9_]+" calls "${macros}")
list(SORT calls)
list(TRANSFORM calls REPLACE "#define SYS_(.*)" "{\"\\1\", SYS_\\1},\n")
string(JOIN "" calls ${calls})
file(CONFIGURE OUTPUT system_calls.inc CONTENT "${calls}")

# What readers need too, to see into a recording that is not finished.
braid_add_module(pool_file SOURCES files.cpp pool_file.cpp unfinished.cpp LIBRARIES braid_base braid_drain)

braid_add_module(record
    SOURCES attachment.cpp clock_option.cpp control.cpp launch.cpp output_folder.cpp processes.cpp record.cpp
            recover.cpp remote.cpp retention.cpp session.cpp signals.cpp summary.cpp target.cpp user.cpp
            write_behind.cpp
            kernel/kernel_recorder.cpp kernel/perf_events.cpp kernel/perf_file.cpp kernel/ring.cpp
            kernel/selection.cpp kernel/tracefs.cpp doctor.cpp
            etm/binaries.cpp etm/buffers.cpp etm/elf_outline.cpp etm/etm_file.cpp etm/etm_recorder.cpp etm/filters.cpp
            etm/history.cpp etm/perf_clock.cpp etm/plan.cpp etm/pmu.cpp etm/records.cpp etm/request.cpp
            etm/system.cpp etm/trace_unit.cpp
    LIBRARIES braid_pool_file Threads::Threads)
braid_add_module(board
    SOURCES board/board_file.cpp board/buffers.cpp board/bus.cpp board/capture.cpp board/command.cpp board/device.cpp
            board/dry_run.cpp board/etm3.cpp board/etm4.cpp board/links.cpp board/snapshot_folder.cpp board/waits.cpp
    LIBRARIES braid_record)
target_compile_options(braid_board PRIVATE -Os)
# These files are small, and most of the time to compile one goes on the standard headers.
set_target_properties(braid_record braid_board PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
target_include_directories(braid_record PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# These only set up and wait; the draining is in braid_drain.
target_compile_options(braid_record PRIVATE -Os)
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(braid_record PRIVATE BRAID_LIBRARY_FOLDER="${libraries}"
                           BRAID_LIBRARY_NAME="libbraid.so.${PROJECT_VERSION_MAJOR}"
                           $<$<BOOL:${BRAID_STATIC_RECORDER}>:BRAID_STATIC>)
