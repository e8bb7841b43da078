find_program(BRAID_ARM_COMPILER arm-linux-gnueabihf-gcc)
braid_add_test(rtos SOURCES emulation.cpp encoding.cpp tasks_test.cpp zephyr_test.cpp
               LIBRARIES braid_symbols braid_coresight braid_test_etm_file nlohmann_json::nlohmann_json)
add_dependencies(test-rtos braid)
target_compile_definitions(test-rtos PRIVATE FIRMWARE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

if(BRAID_ARM_COMPILER)
    set(from ${CMAKE_CURRENT_SOURCE_DIR}/firmware)
    file(GLOB sources ${from}/*)
    set(compile ${BRAID_ARM_COMPILER} -O2 -mthumb -mfloat-abi=soft -ffreestanding -fno-pic -nostdlib -static
                -T ${from}/firmware.ld -Wl,--build-id=none,-e,reset,--no-warn-execstack ${from}/application.c)
    set(cortex_m ${compile} -mcpu=cortex-m3 -Wl,--defsym,ram=0x20000000 ${from}/cortex_m.c)
    set(cortex_r ${compile} -mcpu=cortex-r5 -Wl,--defsym,ram=0x10000 ${from}/cortex_r.c ${from}/cortex_r.S)
    add_custom_command(OUTPUT pendsv.elf twins.elf handler.elf helper.elf scheduler.elf function.elf
        COMMAND ${cortex_m} -o pendsv.elf
        COMMAND ${cortex_m} -DTWINS -o twins.elf
        COMMAND ${cortex_r} -DSWITCHES_IN_HANDLER -o handler.elf
        COMMAND ${cortex_r} -DSWITCHES_IN_HELPER -o helper.elf
        COMMAND ${cortex_r} -DIDLES_IN_SCHEDULER -o scheduler.elf
        COMMAND ${cortex_r} -DSWITCHES_IN_FUNCTION -o function.elf
        DEPENDS ${sources} VERBATIM)
    add_custom_target(rtos-firmware DEPENDS pendsv.elf)
    add_dependencies(test-rtos rtos-firmware)
endif()
