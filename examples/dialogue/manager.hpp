// A dialogue manager for a train timetable. It classifies each utterance, tracks its belief about
// five slots, and acts on a policy learned from logs. It uses no heap, and no input or output.
#pragma once

#include "policy.h"
#include "surmise.hpp"
#include "utterance.h"
#include "words.hpp"

class Manager {
public:
    surmise::Status init();

    // The first thing to say. A reply lasts until the next call.
    const char *greet();
    const char *respond(const char *utterance);
    bool is_finished() const { return finished_; }

private:
    surmise::Result<uint32_t> classify(const Heard &heard);
    void add_evidence(uint32_t slot, Mention mention);
    void forget_slots();
    surmise::Status track();
    uint32_t choose() const;
    const char *act();
    void say(const char *text);
    void say_time(int minutes);
    void say_request();
    void say_trains();

    surmise::Network<UTTERANCE_MEMORY_WORDS> classifier_;
    surmise::Network<REQUEST_MEMORY_WORDS> belief_;
    surmise_word likelihood_memory_[REQUEST_LIKELIHOOD_WORDS];
    surmise::Mdp<POLICY_MEMORY_WORDS> policy_;

    float likelihoods_[slot_count][most_values];
    uint32_t likeliest_[slot_count];
    bool held_[slot_count];
    bool greeted_, confirmed_, finished_;
    uint32_t last_action_;
    char reply_[256];
};
