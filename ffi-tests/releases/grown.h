/* An old release's header, but for the size macros that have grown since. A program gets the new
 * sizes when it is compiled again; every other size must still be enough. */
#include "surmise.h"

#undef SURMISE_MODEL_MEMORY_WORDS
#define SURMISE_MODEL_MEMORY_WORDS(states, actions, successors) 128u
