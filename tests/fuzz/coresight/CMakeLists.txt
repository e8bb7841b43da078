braid_add_fuzz_targets(coresight SOURCES streams.cpp LIBRARIES braid_coresight_samples)
braid_add_fuzz_targets(snapshot SOURCES snapshots.cpp LIBRARIES braid_coresight_samples braid_listing)
braid_add_fuzz_targets(buffer SOURCES buffers.cpp
                       LIBRARIES braid_capture braid_coresight_samples braid_fuzz_model braid_test_itm_writer)
