/* A store whose two slots are in RAM. */
#include <string.h>

#include "check.h"

static uint8_t slots[2][1024];

static surmise_status slot_read(void *user, uint32_t slot, size_t offset, void *bytes, size_t count)
{
    (void)user;
    memcpy(bytes, &slots[slot][offset], count);
    return SURMISE_OK;
}

static surmise_status slot_write(void *user, uint32_t slot, size_t offset, const void *bytes, size_t count)
{
    (void)user;
    memcpy(&slots[slot][offset], bytes, count);
    return SURMISE_OK;
}

static surmise_store *open_store(size_t slot_bytes)
{
    static surmise_word memory[SURMISE_STORE_MEMORY_WORDS(64)];
    surmise_medium medium = SURMISE_MEDIUM_INIT;
    surmise_store *store;
    CHECK(slot_bytes <= sizeof slots[0]);
    medium.slot_bytes = (uint32_t)slot_bytes;
    medium.read = slot_read;
    medium.write = slot_write;
    CHECK_OK(surmise_store_init(&medium, memory, sizeof memory, &store));
    return store;
}
