/* The registers are those of ST's RM0402, and of the ADXL345's data sheet. */
#include "board.h"

#include <string.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define BIT(number) (1u << (number))

#define RCC_AHB1ENR REGISTER(0x40023830)
#define RCC_APB1ENR REGISTER(0x40023840)
#define GPIOA_MODER REGISTER(0x40020000)
#define GPIOA_IDR REGISTER(0x40020010)
#define GPIOA_AFRL REGISTER(0x40020020)
#define GPIOC_MODER REGISTER(0x40020800)
#define GPIOC_OTYPER REGISTER(0x40020804)
#define GPIOC_AFRL REGISTER(0x40020820)
#define GPIOD_MODER REGISTER(0x40020C00)
#define GPIOD_BSRR REGISTER(0x40020C18)
#define TIM2_CR1 REGISTER(0x40000000)
#define TIM2_EGR REGISTER(0x40000014)
#define TIM2_CNT REGISTER(0x40000024)
#define TIM2_PSC REGISTER(0x40000028)
#define USART2_SR REGISTER(0x40004400)
#define USART2_DR REGISTER(0x40004404)
#define USART2_BRR REGISTER(0x40004408)
#define USART2_CR1 REGISTER(0x4000440C)
#define FMPI2C1_CR1 REGISTER(0x40006000)
#define FMPI2C1_CR2 REGISTER(0x40006004)
#define FMPI2C1_TIMINGR REGISTER(0x40006010)
#define FMPI2C1_ISR REGISTER(0x40006018)
#define FMPI2C1_ICR REGISTER(0x4000601C)
#define FMPI2C1_RXDR REGISTER(0x40006024)
#define FMPI2C1_TXDR REGISTER(0x40006028)
#define FLASH_KEYR REGISTER(0x40023C04)
#define FLASH_SR REGISTER(0x40023C0C)
#define FLASH_CR REGISTER(0x40023C10)
#define SYSTICK_CTRL REGISTER(0xE000E010)
#define SYSTICK_LOAD REGISTER(0xE000E014)
#define NVIC_ISER1 REGISTER(0xE000E104)
#define SCB_AIRCR REGISTER(0xE000ED0C)
#define SCB_CPACR REGISTER(0xE000ED88)

enum { CLOCK_MHZ = 16, LED_PIN = 12, USART2_INTERRUPT = 38 };

uint32_t clock_micros(void *context) {
    (void)context;
    return TIM2_CNT;
}

void sleep_until_interrupt(void) { __asm__ volatile("wfi"); }

void led_set(bool is_on) { GPIOD_BSRR = BIT(is_on ? LED_PIN : LED_PIN + 16); }

bool button_was_pressed(void) {
    static bool was_down;
    const bool is_down = GPIOA_IDR & BIT(0), was_released = was_down && !is_down;
    was_down = is_down;
    return was_released;
}

/* The serial line */

enum { USART_RE = BIT(2), USART_TE = BIT(3), USART_RXNE = BIT(5), USART_TXE = BIT(7), USART_UE = BIT(13) };

static volatile uint8_t received[1024];
static volatile size_t received_count, taken_count;

/* A byte that finds no room is dropped, and the PC repeats its frame. */
static void on_byte(void) {
    while (USART2_SR & USART_RXNE) {
        const uint8_t byte = (uint8_t)USART2_DR;
        if (received_count - taken_count < sizeof received) {
            received[received_count % sizeof received] = byte;
            received_count++;
        }
    }
}

size_t serial_read(void *context, uint8_t *to, size_t room) {
    (void)context;
    size_t length = 0;
    for (; length < room && taken_count != received_count; taken_count++) {
        to[length++] = received[taken_count % sizeof received];
    }
    return length;
}

void serial_write(void *context, const uint8_t *from, size_t length) {
    (void)context;
    for (size_t at = 0; at < length; at++) {
        while (!(USART2_SR & USART_TXE)) {
        }
        USART2_DR = from[at];
    }
}

/* Flash */

enum { FLASH_PG = BIT(0), FLASH_SER = BIT(1), FLASH_WORDS = BIT(9), FLASH_STRT = BIT(16) };
enum { FLASH_ERRORS = 0xF2, FLASH_BSY = BIT(16) };

static void flash_unlock(void) {
    FLASH_KEYR = 0x45670123;
    FLASH_KEYR = 0xCDEF89AB;
    FLASH_SR = FLASH_ERRORS;
}

static bool flash_lock(void) {
    while (FLASH_SR & FLASH_BSY) {
    }
    FLASH_CR = BIT(31);
    return !(FLASH_SR & FLASH_ERRORS);
}

/* It takes a second or two, in which samples are lost. The application raises no alarm for that. */
bool flash_erase(void *context, const uint8_t *page) {
    (void)context;
    const uint32_t sector = 6 + (uint32_t)(page - FLASH_SPARE_START) / FLASH_SECTOR_BYTES;
    flash_unlock();
    FLASH_CR = FLASH_WORDS | FLASH_SER | sector << 3;
    FLASH_CR |= FLASH_STRT;
    return flash_lock();
}

bool flash_write(void *context, const uint8_t *to, const uint8_t *from, size_t length) {
    (void)context;
    flash_unlock();
    FLASH_CR = FLASH_WORDS | FLASH_PG;
    for (size_t at = 0; at < length; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, &from[at], sizeof word);
        REGISTER((uintptr_t)&to[at]) = word;
    }
    return flash_lock();
}

/* The accelerometer */

enum { I2C_PE = BIT(0), I2C_READ = BIT(10), I2C_START = BIT(13), I2C_AUTOEND = BIT(25) };
enum { I2C_TXIS = BIT(1), I2C_RXNE = BIT(2), I2C_STOPF = BIT(5), I2C_TC = BIT(6) };
enum { I2C_TIMEOUT_US = 2000, ADXL_ADDRESS = 0x53 };
enum { BW_RATE = 0x2C, POWER_CTL = 0x2D, INT_SOURCE = 0x30, DATA_FORMAT = 0x31, DATAX0 = 0x32 };
enum { FIFO_CTL = 0x38, FIFO_STATUS = 0x39 };

/* After a timeout the controller starts afresh. */
static bool i2c_wait(uint32_t flag) {
    const uint32_t start = TIM2_CNT;
    while (!(FMPI2C1_ISR & flag)) {
        if (TIM2_CNT - start > I2C_TIMEOUT_US) {
            FMPI2C1_CR1 = 0;
            (void)FMPI2C1_CR1;
            FMPI2C1_CR1 = I2C_PE;
            return false;
        }
    }
    return true;
}

static void i2c_start(uint32_t flags, size_t length) {
    FMPI2C1_ICR = I2C_STOPF;
    FMPI2C1_CR2 = ADXL_ADDRESS << 1 | (uint32_t)length << 16 | I2C_START | flags;
}

static bool i2c_send(uint8_t byte) {
    if (!i2c_wait(I2C_TXIS)) {
        return false;
    }
    FMPI2C1_TXDR = byte;
    return true;
}

static bool adxl_write(uint8_t address, uint8_t value) {
    i2c_start(I2C_AUTOEND, 2);
    return i2c_send(address) && i2c_send(value) && i2c_wait(I2C_STOPF);
}

static bool adxl_read(uint8_t address, uint8_t *bytes, size_t length) {
    i2c_start(0, 1);
    if (!i2c_send(address) || !i2c_wait(I2C_TC)) {
        return false;
    }
    i2c_start(I2C_READ | I2C_AUTOEND, length);
    for (size_t at = 0; at < length; at++) {
        if (!i2c_wait(I2C_RXNE)) {
            return false;
        }
        bytes[at] = (uint8_t)FMPI2C1_RXDR;
    }
    return i2c_wait(I2C_STOPF);
}

bool accelerometer_overran(void) {
    uint8_t source;
    return adxl_read(INT_SOURCE, &source, 1) && (source & BIT(0));
}

size_t accelerometer_waiting(void) {
    uint8_t status;
    return adxl_read(FIFO_STATUS, &status, 1) ? status & 0x3Fu : 0;
}

/* The chip's counts are little-endian, as the processor's are. */
bool accelerometer_read(int16_t sample[3]) {
    return adxl_read(DATAX0, (uint8_t *)sample, 3 * sizeof *sample);
}

/* Starting */

void board_start(void) {
    RCC_AHB1ENR |= BIT(0) | BIT(2) | BIT(3);   /* Ports A, C and D. */
    RCC_APB1ENR |= BIT(0) | BIT(17) | BIT(24); /* TIM2, USART2 and FMPI2C1. */
    (void)RCC_APB1ENR;                         /* The clocks take two cycles to start. */
    GPIOA_AFRL |= 0x77u << 8;
    GPIOA_MODER |= 0xAu << 4;
    GPIOC_OTYPER |= BIT(6) | BIT(7);
    GPIOC_AFRL |= 0x44u << 24;
    GPIOC_MODER |= 0xAu << 12;
    GPIOD_MODER |= BIT(2 * LED_PIN);

    TIM2_PSC = CLOCK_MHZ - 1;
    TIM2_EGR = 1;
    TIM2_CR1 = 1;
    SYSTICK_LOAD = CLOCK_MHZ * 10000 - 1;
    SYSTICK_CTRL = 7; /* On, with its interrupt, from the processor's clock. */

    USART2_BRR = (CLOCK_MHZ * 1000000 + 115200 / 2) / 115200;
    USART2_CR1 = USART_UE | USART_TE | USART_RE | USART_RXNE;
    NVIC_ISER1 = BIT(USART2_INTERRUPT - 32);

    FMPI2C1_TIMINGR = 0x30420F13; /* 100 kHz. */
    FMPI2C1_CR1 = I2C_PE;
    adxl_write(BW_RATE, 0x0B);     /* 200 Hz. */
    adxl_write(DATA_FORMAT, 0x09); /* 4 g, at full resolution. */
    adxl_write(FIFO_CTL, 0x80);    /* It keeps the latest 32 samples. */
    adxl_write(POWER_CTL, 0x08);   /* Measure. */
}

extern char stack_top[], data_in_flash[], data_start[], data_end[], bss_start[], bss_end[];
int main(void);
void on_reset(void);

void on_reset(void) {
    SCB_CPACR |= 0xFu << 20; /* The FPU. */
    __asm__ volatile("dsb\n isb" ::: "memory");
    memcpy(data_start, data_in_flash, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    main();
}

/* Resets the chip. */
static void on_fault(void) {
    SCB_AIRCR = 0x05FA0004;
    for (;;) {
    }
}

static void on_tick(void) {}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*handlers[16 + USART2_INTERRUPT])(void);
} vectors = {stack_top, {on_reset, on_fault, on_fault, [14] = on_tick, [15 + USART2_INTERRUPT] = on_byte}};
