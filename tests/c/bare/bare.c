/* Start-up, printing and a clock, for Cortex-M and RISC-V. QEMU's RAM starts as zeros. */
#include "bare.h"

#include <stddef.h>

enum { SEMIHOSTING_PRINT = 4, SEMIHOSTING_EXIT = 0x18 };
enum { EXIT_FAILED = 0x20023, EXIT_FINISHED = 0x20026 };

void start(void);

#ifdef __riscv

static void semihost(uintptr_t operation, uintptr_t argument) {
    register uintptr_t a0 __asm__("a0") = operation, a1 __asm__("a1") = argument;
    /* The debugger knows the call by these three instructions, uncompressed and in one page. */
    __asm__ volatile(".balign 16\n .option push\n .option norvc\n"
                     "slli zero, zero, 31\n ebreak\n srai zero, zero, 7\n .option pop"
                     : "+r"(a0) : "r"(a1) : "memory");
}

uint32_t ticks(void) {
    uint32_t instructions = 0;
    __asm__ volatile(".option push\n .option arch, +zicsr\n rdinstret %0\n .option pop"
                     : "=r"(instructions));
    return instructions;
}

static void set_up(void) {}

__asm__(".pushsection .first, \"ax\"\n la sp, stack_top\n j start\n .popsection");

#else

#define SYSTICK ((volatile uint32_t *)0xE000E010)
enum { CONTROL, RELOAD, CURRENT };

static void semihost(uintptr_t operation, uintptr_t argument) {
    register uintptr_t r0 __asm__("r0") = operation, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

uint32_t ticks(void) { return ~SYSTICK[CURRENT]; }

static void set_up(void) {
    SYSTICK[RELOAD] = TICK_MASK;
    SYSTICK[CONTROL] = 5; /* On, from the CPU's clock. */
#ifdef __ARM_FP
    /* CPACR. Otherwise the FPU stays off, so that a soft-float library faults if it uses it. */
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20;
    __asm__ volatile("dsb\n isb" ::: "memory");
#endif
}

static void fault(void) { semihost(SEMIHOSTING_EXIT, EXIT_FAILED); }

extern char stack_top[];
__attribute__((section(".first"), used)) static const struct {
    char *stack;
    void (*reset_nmi_and_hard_fault[3])(void);
} vectors = {stack_top, {start, fault, fault}};

#endif

void start(void) {
    set_up();
    semihost(SEMIHOSTING_EXIT, main() == 0 ? EXIT_FINISHED : EXIT_FAILED);
}

void print(const char *text) { semihost(SEMIHOSTING_PRINT, (uintptr_t)text); }

void print_number(uint32_t number, int digits) {
    char text[11];
    size_t at = sizeof text - 1;
    text[at] = 0;
    for (; number > 0 || digits > 0; number /= 10, digits--) {
        text[--at] = (char)('0' + number % 10);
    }
    print(&text[at]);
}
