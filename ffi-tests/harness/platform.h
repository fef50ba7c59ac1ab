/* What the harness needs from each target, besides `print`. */
#ifndef PLATFORM_H
#define PLATFORM_H

#include <stdint.h>

void platform_exit(int status);
void counter_start(void);
/* The instructions since counter_start. */
uint32_t counter_stop(void);

/* Runs the test. The start-up code calls this. */
void harness_main(void);

#endif
