// What the tests of surmise.hpp share.
#ifndef COMMON_HPP
#define COMMON_HPP

#include <string.h>

#include "check.h"
#include "surmise.hpp"

#define OK(call) CHECK_OK((call).code())
#define REFUSED(call, status) CHECK_STATUS((call).code(), status)

using namespace surmise;

// Saves an object, lets `forget` start it afresh, and loads it again.
template <class Object, class Forget> void power_cycle(Object &object, Forget forget)
{
    uint8_t slots[2][512] = {};
    auto read = [&slots](uint32_t slot, size_t offset, void *bytes, size_t count) {
        memcpy(bytes, &slots[slot][offset], count);
    };
    auto write = [&slots](uint32_t slot, size_t offset, const void *bytes, size_t count) {
        memcpy(&slots[slot][offset], bytes, count);
    };
    Store<SURMISE_STORE_MEMORY_WORDS(64)> store;
    OK(store.init(sizeof slots[0], read, write));
    while (object.save(store).pending()) {}
    OK(forget());
    OK(object.load(store));
}

#endif
