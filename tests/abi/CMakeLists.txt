braid_add_test(abi SOURCES package_test.cpp rules_test.cpp sources_test.cpp LIBRARIES braid_test_trace_dat)
add_dependencies(test-abi braid braid_trace)

# The helper that users get, on the example program.
braid_add_abi_test(example-shop BASELINE ${PROJECT_SOURCE_DIR}/examples/shop/events.json)
