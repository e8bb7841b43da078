find_program(BRAID_AARCH64_COMPILER aarch64-linux-gnu-gcc)
braid_add_module(test_etm_file SOURCES capture.cpp LIBRARIES braid_simulator braid_test_support)
braid_add_test(execution SOURCES calls_test.cpp code_test.cpp corpus_test.cpp files_test.cpp folded_test.cpp
               limits_test.cpp times_test.cpp
               LIBRARIES braid_test_etm_file braid_test_perf_data)
add_dependencies(test-execution braid example-shop)

if(BRAID_AARCH64_COMPILER)
    set(assemble ${BRAID_AARCH64_COMPILER} -g -nostdlib ${CMAKE_CURRENT_SOURCE_DIR}/programs/shapes.S)
    set(user -shared -Wl,--build-id,-e,_start,-z,norelro)
    set(kernel -DKERNEL -static -Wl,--build-id,-e,_text)
    add_custom_command(OUTPUT program other vmlinux kcore device.ko plt.ko ftrace.ko
        COMMAND ${assemble} ${user} -o program
        COMMAND ${assemble} ${user} -DOTHER -o other
        COMMAND ${assemble} ${kernel},-Ttext=0xffff800008010000 -o vmlinux
        COMMAND ${assemble} ${kernel},-Ttext=0xffff800008210000 -o kcore
        COMMAND ${assemble} -DMODULE -c -o device.ko
        COMMAND ${assemble} -DMODULE -DPLACEHOLDER=.plt -c -o plt.ko
        COMMAND ${assemble} -DMODULE -DPLACEHOLDER=.text.ftrace_trampoline -c -o ftrace.ko
        DEPENDS programs/shapes.S VERBATIM)
    add_custom_target(execution-programs DEPENDS program)
    add_dependencies(braid_test_etm_file execution-programs)
endif()
