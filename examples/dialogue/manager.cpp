#include "manager.hpp"

#include <string.h>

#include "timetable.hpp"

namespace {

// A slot is held once its likeliest value is this probable.
constexpr float sure_enough = 0.6f;
// The chance that a caller who names a slot again has changed their mind.
constexpr float change_of_mind = 0.2f;

constexpr uint32_t asks[slot_count] = {POLICY_ACTION_ASKAC, POLICY_ACTION_ASKAP, POLICY_ACTION_ASKDC,
                                       POLICY_ACTION_ASKDD, POLICY_ACTION_ASKDH};
constexpr const char *questions[slot_count] = {
    "Where are you going?", "Is that a.m. or p.m.?", "Where are you leaving from?", "On which day?",
    "At what hour?"};
constexpr const char *nouns[slot_count] = {"destination", "a.m. or p.m.", "starting city", "day", "hour"};

} // namespace

surmise::Status Manager::init()
{
    surmise::Status status = classifier_.init(utterance_image);
    if (status) status = belief_.init(request_image);
    if (status) status = belief_.enable_likelihoods(likelihood_memory_);
    if (status) status = policy_.init(policy_image);
    return status;
}

const char *Manager::greet()
{
    forget_slots();
    greeted_ = finished_ = false;
    reply_[0] = '\0';
    return act();
}

const char *Manager::respond(const char *utterance)
{
    bool wants_destination = last_action_ == POLICY_ACTION_ASKAC ||
                             (last_action_ != POLICY_ACTION_ASKDC && held_[REQUEST_FROM]);
    Heard heard = hear(utterance, wants_destination ? REQUEST_TO : REQUEST_FROM);
    bool was_confirming = last_action_ == POLICY_ACTION_CONFIRMALL, is_news = false;
    uint32_t intent = classify(heard).value_or(UTTERANCE_INTENT_OTHER);
    reply_[0] = '\0';
    if (intent == UTTERANCE_INTENT_GOODBYE) {
        finished_ = true;
        return "Goodbye.";
    }
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        if (heard.slots[slot].odds == 0.0f) continue;
        is_news |= !held_[slot] || heard.slots[slot].value != likeliest_[slot];
        add_evidence(slot, heard.slots[slot]);
    }
    confirmed_ = was_confirming && intent == UTTERANCE_INTENT_AFFIRM && !is_news;
    if (was_confirming && intent == UTTERANCE_INTENT_DENY && !is_news) {
        say("Then let us start again. ");
        forget_slots();
    } else if (intent == UTTERANCE_INTENT_OTHER) {
        say("Sorry, I did not follow that. ");
    }
    if (!track()) forget_slots();
    return act();
}

surmise::Result<uint32_t> Manager::classify(const Heard &heard)
{
    bool names_a_slot = false;
    for (const Mention &mention : heard.slots) names_a_slot |= mention.odds > 0.0f;
    const uint32_t readings[][2] = {{UTTERANCE_CONFIRMING, last_action_ == POLICY_ACTION_CONFIRMALL},
                                    {UTTERANCE_YESWORD, heard.yes},
                                    {UTTERANCE_NOWORD, heard.no},
                                    {UTTERANCE_BYEWORD, heard.bye},
                                    {UTTERANCE_SLOTWORD, names_a_slot}};
    surmise::Status status;
    float chances[UTTERANCE_INTENT_COUNT] = {};
    for (const auto &[variable, state] : readings) {
        if (status) status = classifier_.observe(variable, state);
    }
    if (status) status = classifier_.run();
    if (status) status = classifier_.marginal(UTTERANCE_INTENT, chances);
    uint32_t best = 0;
    for (uint32_t intent = 1; intent < UTTERANCE_INTENT_COUNT; intent++) {
        if (chances[intent] > chances[best]) best = intent;
    }
    return {status, best};
}

// Earlier evidence is first blurred, so that a correction outweighs what it corrects.
void Manager::add_evidence(uint32_t slot, Mention mention)
{
    float *likelihood = likelihoods_[slot], largest = 0.0f;
    for (uint32_t value = 0; value < value_counts[slot]; value++) {
        likelihood[value] = (1.0f - change_of_mind) * likelihood[value] + change_of_mind;
        if (value == mention.value) likelihood[value] *= mention.odds;
        if (likelihood[value] > largest) largest = likelihood[value];
    }
    for (uint32_t value = 0; value < value_counts[slot]; value++) likelihood[value] /= largest;
}

void Manager::forget_slots()
{
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        for (float &likelihood : likelihoods_[slot]) likelihood = 1.0f;
        held_[slot] = false;
    }
    confirmed_ = false;
}

// The network ties slots together: an hour hints at a.m. or p.m., and two cities cannot be one.
surmise::Status Manager::track()
{
    surmise::Status status;
    for (uint32_t slot = 0; slot < slot_count && status; slot++) {
        status = belief_.observe_likelihood(slot, likelihoods_[slot], value_counts[slot]);
    }
    if (status) status = belief_.run();
    for (uint32_t slot = 0; slot < slot_count && status; slot++) {
        float chances[most_values] = {};
        uint32_t &best = likeliest_[slot] = 0;
        status = belief_.marginal(slot, chances, value_counts[slot]);
        for (uint32_t value = 1; value < value_counts[slot]; value++) {
            if (chances[value] > chances[best]) best = value;
        }
        held_[slot] = chances[best] >= sure_enough;
    }
    return status;
}

// The learned action, if the logs had one and it is safe. Otherwise a plain rule has the last word.
uint32_t Manager::choose() const
{
    char state[] = "0,0,0,0,0,0,0";
    uint32_t rule = confirmed_ ? POLICY_ACTION_CLOSE : POLICY_ACTION_CONFIRMALL, safe = 0;
    state[0] += greeted_;
    state[2 * slot_count + 2] += confirmed_;
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        state[2 * slot + 2] += held_[slot];
        if (held_[slot]) continue;
        rule = asks[slot];
        safe |= 1u << asks[slot] | 1u << POLICY_ACTION_ASKALL;
    }
    if (!greeted_) return POLICY_ACTION_SAYGREETING;
    auto index = surmise::Image(policy_image).find(SURMISE_NAMES_STATES, state);
    uint32_t learned = index ? policy_.action(*index).value_or(rule) : rule;
    return safe >> learned & 1u ? learned : rule;
}

const char *Manager::act()
{
    last_action_ = choose();
    greeted_ = true;
    if (last_action_ == POLICY_ACTION_SAYGREETING) {
        say("Hello. I know the trains between Boston, Providence, Philadelphia, Baltimore and "
            "Washington. How can I help?");
    } else if (last_action_ == POLICY_ACTION_CONFIRMALL) {
        say_request();
    } else if (last_action_ == POLICY_ACTION_CLOSE) {
        say_trains();
        finished_ = true;
    }
    const char *joint = "Please tell me: ";
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        if (last_action_ == asks[slot]) say(questions[slot]);
        if (last_action_ == POLICY_ACTION_ASKALL && !held_[slot]) say(joint), say(nouns[slot]), joint = ", ";
    }
    return reply_;
}

void Manager::say(const char *text)
{
    strncat(reply_, text, sizeof reply_ - 1 - strlen(reply_));
}

void Manager::say_time(int minutes)
{
    int hour = minutes / 60 % 24;
    const char rest[] = {':', char('0' + minutes % 60 / 10), char('0' + minutes % 10), '\0'};
    say(value_name(REQUEST_HOUR, hour % 12));
    say(rest);
    say(hour < 12 ? " am" : " pm");
}

void Manager::say_request()
{
    const struct {
        const char *lead;
        uint32_t slot;
    } parts[] = {{"So, from ", REQUEST_FROM}, {" to ", REQUEST_TO}, {" on ", REQUEST_DAY},
                 {" at ", REQUEST_HOUR}, {" ", REQUEST_HALF}};
    for (const auto &part : parts) {
        say(part.lead);
        say(value_name(part.slot, likeliest_[part.slot]));
    }
    say("?");
}

void Manager::say_trains()
{
    int earliest = 60 * int(likeliest_[REQUEST_HOUR] + 12 * (likeliest_[REQUEST_HALF] == REQUEST_HALF_PM));
    int found = 0;
    for (; found < 3; found++) {
        Train train = next_train(likeliest_[REQUEST_FROM], likeliest_[REQUEST_TO], likeliest_[REQUEST_DAY], earliest);
        if (train.leaves < 0) break;
        say(found == 0 ? "In this invented timetable, a train leaves at " : "; another at ");
        say_time(train.leaves);
        say(", arriving at ");
        say_time(train.arrives);
        earliest = train.leaves + 1;
    }
    say(found == 0 ? "There is no train so late that day. Goodbye." : ". Goodbye.");
}
