/* Starts a program on QEMU's micro:bit. On real hardware, your vendor's start-up code does this. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* From microbit.ld. */
extern char data_load[], data_start[], data_end[], end[], stack_top[];

/* From newlib: connects `printf` to the emulator's terminal. */
void initialise_monitor_handles(void);
int main(void);

void on_reset(void)
{
    memcpy(data_start, data_load, (size_t)(data_end - data_start));
    memset(data_end, 0, (size_t)(end - data_end));
    initialise_monitor_handles();
    exit(main());
}

static void on_fault(void)
{
    static const char message[] = "processor fault\n";
    write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_FAILURE);
}

/* The core reads this table at address 0. */
__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*reset)(void), (*non_maskable_interrupt)(void), (*hard_fault)(void);
} vectors = {stack_top, on_reset, on_fault, on_fault};
