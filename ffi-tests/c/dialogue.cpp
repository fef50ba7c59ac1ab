// Scripted callers talk to the example's manager.
#include <string.h>

#include "check.h"
#include "manager.hpp"

static Manager manager;
static const char *reply;

static bool says(const char *utterance, const char *expected)
{
    MEASURE("a turn", reply = manager.respond(utterance));
    digest(reply, strlen(reply));
    print("> "), print(utterance), print("\n"), print(reply), print("\n");
    return strstr(reply, expected) != nullptr;
}

// Answers each question with one bare word, in whatever order the policy asks.
static void answer_tersely()
{
    const char *const answers[][2] = {{"going?", "Baltimore"}, {"leaving", "providence"},
                                      {"Please", "to Baltimore from Providence"}, {"day", "saturday"},
                                      {"hour", "9"}, {"a.m.", "a.m."}};
    for (int turn = 0; turn < 8 && !strstr(reply, "So, "); turn++) {
        const char *answer = "Saturday at 9 a.m.";
        for (const auto &[cue, words] : answers) {
            bool is_open = strstr(reply, "destination") || strstr(reply, "city") || cue[0] != 'P';
            if (!strstr(reply, cue) || !is_open) continue;
            answer = words;
            break;
        }
        CHECK(!says(answer, "Sorry"));
    }
}

void test_main(void)
{
    CHECK_OK(manager.init().code());
    CHECK(strstr(manager.greet(), "Hello"));
    CHECK(says("I am going from Bostn to Washington on Friday at three",
               "from Boston to Washington on Friday at 3 pm?"));
    CHECK(says("No, to Philadelfia, not Washington", "from Boston to Philadelphia on Friday at 3 pm?"));
    CHECK(says("yes, but make it 08:30", "on Friday at 8 am?"));
    CHECK(says("that's not right", "start again"));
    CHECK(says("Boston to Providence, Monday 5pm", "from Boston to Providence on Monday at 5 pm?"));
    CHECK(says("Yes please", "leaves at 5:15 pm, arriving at 5:55 pm. Goodbye."));
    CHECK(manager.is_finished());

    manager.greet();
    CHECK(says("pneumonoultramicroscopicsilicovolcanoconiosis 12345678901234567890123456789", "Sorry"));
    answer_tersely();
    CHECK(strstr(reply, "from Providence to Baltimore on Saturday at 9 am?"));
    CHECK(says("ok", "leaves at 11:55 am, arriving at 5:55 pm; another at 2:55 pm"));

    manager.greet();
    CHECK(!says("from Boston to Boston on Sunday at noon", "So, "));
    CHECK(says("oh, goodbye", "Goodbye") && manager.is_finished());
    report("RAM bytes", sizeof manager);
}
