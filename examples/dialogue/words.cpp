#include "words.hpp"

#include <string.h>

#include "surmise.hpp"

namespace {

constexpr size_t longest_word = 23;
// The odds for a word that is spelled right, or with one slip, or two.
constexpr float odds_by_slips[] = {400.0f, 80.0f, 25.0f};

char lower(char c) { return c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return lower(c) >= 'a' && lower(c) <= 'z'; }
size_t least(size_t a, size_t b) { return a < b ? a : b; }

// Copies the next run of letters, or of digits and colons, in lower case. Full stops and
// apostrophes inside a word are dropped, so that "p.m." is "pm".
bool next_word(const char *&text, char (&word)[longest_word + 1])
{
    while (*text && !is_letter(*text) && !is_digit(*text)) text++;
    size_t length = 0;
    for (bool is_number = is_digit(*text); *text; text++) {
        bool is_inside = is_number ? (*text == ':' || *text == '.') && is_digit(text[1])
                                   : *text == '\'' || (*text == '.' && length == 1);
        if (!is_inside && !(is_number ? is_digit(*text) : is_letter(*text))) break;
        if (length < longest_word && (is_number || !is_inside)) word[length++] = lower(*text);
    }
    word[length] = '\0';
    return length > 0;
}

// Whether a word is in a list such as " yes yeah ".
bool is_in(const char *word, const char *list)
{
    size_t length = strlen(word);
    for (const char *at = list; length > 0 && (at = strstr(at, word)); at++) {
        if (at[-1] == ' ' && at[length] == ' ') return true;
    }
    return false;
}

// Levenshtein's distance.
size_t slips(const char *word, const char *name)
{
    size_t row[longest_word + 1], length = strlen(word);
    for (size_t i = 0; i <= length; i++) row[i] = i;
    for (; *name; name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replace = diagonal + (word[i - 1] != lower(*name));
            diagonal = row[i];
            row[i] = least(replace, 1 + least(row[i], row[i - 1]));
        }
    }
    return row[length];
}

Mention nearest_name(const char *word, uint32_t slot)
{
    Mention best;
    for (uint32_t value = 0; value < value_counts[slot]; value++) {
        size_t count = slips(word, value_name(slot, value));
        if (count <= least(2, strlen(word) / 4) && odds_by_slips[count] > best.odds) {
            best = {value, odds_by_slips[count]};
        }
    }
    return best;
}

// An hour from 0 to 23, or -1.
int hour_of(const char *word)
{
    static const char *const names[] = {"midnight", "one", "two", "three", "four", "five", "six",
                                        "seven", "eight", "nine", "ten", "eleven", "twelve"};
    for (int hour = 0; hour <= 12; hour++) {
        if (strcmp(word, names[hour]) == 0) return hour;
    }
    if (is_in(word, " noon midday ")) return 12;
    if (!is_digit(word[0]) || (is_digit(word[1]) && is_digit(word[2]))) return -1;
    int hour = is_digit(word[1]) ? 10 * (word[0] - '0') + word[1] - '0' : word[0] - '0';
    return hour < 24 ? hour : -1;
}

} // namespace

const char *value_name(uint32_t slot, uint32_t value)
{
    return surmise::Image(request_image).name(SURMISE_NAMES_STATES_OF(slot), value).value_or("");
}

Heard hear(const char *utterance, uint32_t open_city)
{
    const Mention am = {REQUEST_HALF_AM, odds_by_slips[0]}, pm = {REQUEST_HALF_PM, odds_by_slips[0]};
    Heard heard;
    char word[longest_word + 1], before[longest_word + 1] = "";
    Mention unplaced;
    for (; next_word(utterance, word); strcpy(before, word)) {
        heard.yes |= is_in(word, " yes yeah yep right correct ok okay sure ");
        heard.no |= is_in(word, " no nope not wrong incorrect isnt ");
        heard.bye |= is_in(word, " bye goodbye quit exit ");
        if (is_in(before, " not ")) continue;

        Mention city = nearest_name(word, REQUEST_TO), day = nearest_name(word, REQUEST_DAY);
        if (city.odds > 0.0f) {
            if (is_in(before, " from leaving ")) heard.slots[REQUEST_FROM] = city;
            else if (is_in(before, " to for at ")) heard.slots[REQUEST_TO] = city;
            else if (unplaced.odds > 0.0f) heard.slots[REQUEST_TO] = city;
            else unplaced = city;
        }
        if (day.odds > 0.0f) heard.slots[REQUEST_DAY] = day;
        if (is_in(word, " am morning midnight ") && !is_in(before, " i ")) heard.slots[REQUEST_HALF] = am;
        if (is_in(word, " pm afternoon evening night noon midday ")) heard.slots[REQUEST_HALF] = pm;
        if (int hour = hour_of(word); hour >= 0) {
            heard.slots[REQUEST_HOUR] = {uint32_t(hour % 12), odds_by_slips[0]};
            if (hour > 12) heard.slots[REQUEST_HALF] = pm;
            if (word[0] == '0') heard.slots[REQUEST_HALF] = am;
        }
    }
    if (unplaced.odds > 0.0f) {
        uint32_t other = open_city == REQUEST_TO ? REQUEST_FROM : REQUEST_TO;
        heard.slots[heard.slots[open_city].odds > 0.0f ? other : open_city] = unplaced;
    }
    return heard;
}
