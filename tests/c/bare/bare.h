/* What a test program has on a machine under QEMU, with no C library. */
#ifndef BARE_H
#define BARE_H

#include <stdint.h>

/* QEMU exits with status 0 if this gives 0. */
int main(void);

void print(const char *text);
/* With leading zeros up to `digits`. */
void print_number(uint32_t number, int digits);

/* A clock that counts up. Only the bits of TICK_MASK count. */
uint32_t ticks(void);
#define TICK_MASK 0xffffffu

#endif
