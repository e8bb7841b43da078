// A Cortex-M program in the shape that vendors' start-up files give it.
        .syntax unified
        .thumb

        .macro function name, offset
        .org \offset
        .type \name, %function
\name:  nop
        nop
        nop
        bx lr
        .size \name, . - \name
        .endm

        .text
        .word 0x20001000, main
        .rept 13
        .word Default_Handler
        .endr
        .word SysTick_Handler
        .word WWDG_IRQHandler, uart_interrupt, RTC_IRQHandler

        .global main
        function main, 0x100
        function SysTick_Handler, 0x110
        function uart_interrupt, 0x120
        function Default_Handler, 0x130
        .weak WWDG_IRQHandler, RTC_IRQHandler
        .thumb_set WWDG_IRQHandler, Default_Handler
        .thumb_set RTC_IRQHandler, Default_Handler
