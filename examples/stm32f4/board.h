/* An STM32F412 at 16 MHz, with the PC on PA2 and PA3, an ADXL345 on PC6 and PC7, an LED on PD12
 * and a button on PA0. Real firmware has its vendor's drivers in place of board.c. */
#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ACCELEROMETER_RATE_HZ 200.0f
#define ACCELEROMETER_RANGE_G 4.0f
#define ACCELEROMETER_G_PER_COUNT (1.0f / 256)

/* Sectors 6 to 11, which memory.ld leaves out. */
#define FLASH_SPARE_START ((const uint8_t *)0x08040000)
#define FLASH_SECTOR_BYTES (128 * 1024)

void board_start(void);
/* For 10 ms at most. */
void sleep_until_interrupt(void);
void led_set(bool is_on);
bool button_was_pressed(void);

bool accelerometer_overran(void);
size_t accelerometer_waiting(void);
bool accelerometer_read(int16_t sample[3]);

/* The callbacks of misfit_app_config. */
size_t serial_read(void *context, uint8_t *to, size_t room);
void serial_write(void *context, const uint8_t *from, size_t length);
uint32_t clock_micros(void *context);
bool flash_erase(void *context, const uint8_t *page);
bool flash_write(void *context, const uint8_t *to, const uint8_t *from, size_t length);

#endif
