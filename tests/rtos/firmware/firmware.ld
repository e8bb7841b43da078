SECTIONS {
    .text 0 : { *(.vectors) *(.text*) *(.rodata*) }
    .bss ram : { *(.bss*) *(COMMON) }
    /DISCARD/ : { *(.note*) *(.ARM.exidx*) }
}
