/* The cases, by a junction tree. */
#define NET_TYPE surmise_bn
#define NET(call) surmise_bn_##call
#include "bn_cases.h"
