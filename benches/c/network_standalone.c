/* Standalone C that was compiled under the name `net`. Usage: network_standalone STATES CASES,
 * where the first file has the number of variables, and how many states each has. */
#include "cases.h"
#include "net.h"

static uint16_t given[NET_VARIABLES];
static list states;

/* Every case has the same sensors, so no other reading changes. */
static double query(list readings)
{
    static net_scratch scratch;
    static float marginals[NET_MARGINALS];
    for (int i = 0; i < readings.count; i++) given[readings.items[2 * i]] = (uint16_t)readings.items[2 * i + 1];
    if (net_infer(given, &scratch, marginals) != 0) exit(1);
    double checksum = 0;
    for (int variable = 0, at = 0; variable < states.count; at += states.items[variable++]) checksum += marginals[at];
    return checksum;
}

int main(int argc, char **argv)
{
    if (argc != 3) return 2;
    states = read_list(open_file(argv[1]), 1);
    for (int variable = 0; variable < NET_VARIABLES; variable++) given[variable] = NET_NO_READING;
    print_timing(time_cases(argv[2], query));
    return 0;
}
