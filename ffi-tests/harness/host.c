#include <stdio.h>
#include <stdlib.h>

#include "check.h"
#include "platform.h"

void print(const char *text)
{
    fputs(text, stdout);
}

void platform_exit(int status)
{
    exit(status);
}

int main(void)
{
    harness_main();
}
