/* The cases, by the polytree algorithm. */
#define NET_TYPE surmise_polytree
#define NET(call) surmise_polytree_##call
#include "bn_cases.h"
