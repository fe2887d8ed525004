/* The least that starts a Cortex-M. Real firmware has its vendor's version of this file. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

extern char data_in_flash[], data_start[], data_end[], bss_start[], bss_end[];
extern void initialise_monitor_handles(void);
extern int main(void);

void reset(void) {
#ifdef __ARM_FP
    /* CPACR: turn the FPU on. */
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20;
    __asm__ volatile("dsb\n isb" ::: "memory");
#endif
    memcpy(data_start, data_in_flash, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    initialise_monitor_handles();
    exit(main());
}

static void fault(void) { _Exit(EXIT_FAILURE); }

/* Reset, NMI and HardFault. */
__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {reset, fault, fault};
