/* A store in RAM, whose writes fail once `power` bytes have been written. */
#ifndef SLOTS_H
#define SLOTS_H

#include <string.h>

#include "check.h"

static uint8_t slots[2][2560];
static size_t power = SIZE_MAX;

static surmise_status read_slot(void *user, uint32_t slot, size_t offset, void *bytes, size_t count)
{
    (void)user;
    memcpy(bytes, &slots[slot][offset], count);
    return SURMISE_OK;
}

static surmise_status write_slot(void *user, uint32_t slot, size_t offset, const void *bytes,
                                 size_t count)
{
    size_t written = count < power ? count : power;
    (void)user;
    memcpy(&slots[slot][offset], bytes, written);
    power -= written;
    return written == count ? SURMISE_OK : SURMISE_NOT_READY;
}

static surmise_word store_memory[SURMISE_STORE_MEMORY_WORDS(64)];

static inline surmise_store *open_store(uint32_t slot_bytes)
{
    surmise_medium medium = SURMISE_MEDIUM_INIT;
    surmise_store *store;
    CHECK(slot_bytes <= sizeof slots[0]);
    medium.slot_bytes = slot_bytes;
    medium.read = read_slot;
    medium.write = write_slot;
    power = SIZE_MAX;
    CHECK_STATUS(surmise_store_init(&medium, store_memory, sizeof store_memory - 8, &store),
                 SURMISE_TOO_LITTLE_MEMORY);
    CHECK_OK(surmise_store_init(&medium, store_memory, sizeof store_memory, &store));
    return store;
}

/* Erased flash with the snapshot in its first slot. */
static inline surmise_store *flashed(uint32_t tag, const uint32_t *snapshot, size_t bytes)
{
    surmise_medium medium = SURMISE_MEDIUM_INIT;
    surmise_store *store;
    CHECK(bytes <= sizeof slots[0]);
    memset(slots, 0xff, sizeof slots);
    memcpy(slots[0], snapshot, bytes);
    medium.tag = tag;
    medium.slot_bytes = sizeof slots[0];
    medium.read = read_slot;
    medium.write = write_slot;
    CHECK_OK(surmise_store_init(&medium, store_memory, sizeof store_memory, &store));
    return store;
}

#endif
