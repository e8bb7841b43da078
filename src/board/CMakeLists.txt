braid_add_module(board
    SOURCES board_file.cpp buffers.cpp bus.cpp capture.cpp command.cpp device.cpp dry_run.cpp etm3.cpp etm4.cpp
            links.cpp snapshot_folder.cpp waits.cpp
    LIBRARIES braid_record)
target_compile_options(braid_board PRIVATE -Os)
# These files are small, and most of the time to compile one goes on the standard headers.
set_target_properties(braid_board PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
