/* A plain Hugin junction tree: every clique in RAM, with index maps. It uses doubles, because
 * floats underflow on pathfinder.
 * Usage: network_plain NETWORK CASES. A network has a list of state counts; for each variable,
 * its family and its table; a count of cliques; and for each, its parent clique (an earlier
 * one, or -1) and its variables. In any table the last variable changes fastest. */
#include <string.h>

#include "cases.h"

typedef struct {
    list variables;
    int size, parent, separator_size;
    double *initial, *table, *separator;
    int *own_map, *parent_map; /* From an entry to the separator's. */
} clique;

static list states;
static clique *cliques;
static int clique_count, *homes, **home_maps;
static double *scratch;

static int has(list variables, int variable)
{
    for (int i = 0; i < variables.count; i++) {
        if (variables.items[i] == variable) return 1;
    }
    return 0;
}

static int size_of(list variables)
{
    int size = 1;
    for (int i = 0; i < variables.count; i++) size *= states.items[variables.items[i]];
    return size;
}

static int *index_map(list whole, list part)
{
    int size = size_of(whole), *map = calloc(size, sizeof(int)), *digits = calloc(states.count, sizeof(int));
    for (int entry = 0; entry < size; entry++) {
        for (int i = whole.count - 1, rest = entry; i >= 0; rest /= states.items[whole.items[i--]]) {
            digits[whole.items[i]] = rest % states.items[whole.items[i]];
        }
        for (int i = 0; i < part.count; i++) {
            map[entry] = map[entry] * states.items[part.items[i]] + digits[part.items[i]];
        }
    }
    free(digits);
    return map;
}

static int smallest_clique_with(list variables)
{
    int best = -1;
    for (int c = 0; c < clique_count; c++) {
        int covers = 1;
        for (int i = 0; i < variables.count; i++) covers &= has(cliques[c].variables, variables.items[i]);
        if (covers && (best < 0 || cliques[c].size < cliques[best].size)) best = c;
    }
    return best;
}

static void read_clique(FILE *file, clique *own)
{
    own->parent = (int)read_number(file);
    own->variables = read_list(file, 1);
    own->size = size_of(own->variables);
    own->initial = malloc(own->size * sizeof(double));
    own->table = malloc(own->size * sizeof(double));
    for (int entry = 0; entry < own->size; entry++) own->initial[entry] = 1;
    if (own->parent < 0) return;
    list shared = {0, calloc(own->variables.count, sizeof(int))}, above = cliques[own->parent].variables;
    for (int i = 0; i < above.count; i++) {
        if (has(own->variables, above.items[i])) shared.items[shared.count++] = above.items[i];
    }
    own->separator_size = size_of(shared);
    own->separator = malloc(own->separator_size * sizeof(double));
    own->own_map = index_map(own->variables, shared);
    own->parent_map = index_map(above, shared);
}

static void read_network(FILE *file)
{
    states = read_list(file, 1);
    list *families = calloc(states.count, sizeof(list));
    double **tables = calloc(states.count, sizeof(double *));
    for (int v = 0; v < states.count; v++) {
        families[v] = read_list(file, 1);
        tables[v] = malloc(size_of(families[v]) * sizeof(double));
        for (int entry = 0; entry < size_of(families[v]); entry++) tables[v][entry] = read_number(file);
    }
    clique_count = (int)read_number(file);
    cliques = calloc(clique_count, sizeof(clique));
    for (int c = 0; c < clique_count; c++) read_clique(file, &cliques[c]);
    homes = calloc(states.count, sizeof(int));
    home_maps = calloc(states.count, sizeof(int *));
    for (int v = 0; v < states.count; v++) {
        clique *owner = &cliques[smallest_clique_with(families[v])];
        int *map = index_map(owner->variables, families[v]);
        for (int entry = 0; entry < owner->size; entry++) owner->initial[entry] *= tables[v][map[entry]];
        list alone = {1, &v};
        homes[v] = smallest_clique_with(alone);
        home_maps[v] = index_map(cliques[homes[v]].variables, alone);
    }
    scratch = malloc(sizeof(double) << 24);
}

/* Sums a clique into `size` entries that add up to 1. */
static void project(const clique *from, const int *map, double *to, int size)
{
    double total = 0;
    memset(to, 0, size * sizeof(double));
    for (int entry = 0; entry < from->size; entry++) to[map[entry]] += from->table[entry];
    for (int i = 0; i < size; i++) total += to[i];
    for (int i = 0; i < size; i++) to[i] /= total;
}

static void absorb(clique *to, const int *map, const double *message)
{
    for (int entry = 0; entry < to->size; entry++) to->table[entry] *= message[map[entry]];
}

static double query(list readings)
{
    double checksum = 0;
    for (int c = 0; c < clique_count; c++) memcpy(cliques[c].table, cliques[c].initial, cliques[c].size * sizeof(double));
    for (int i = 0; i < readings.count; i++) {
        int variable = readings.items[2 * i];
        for (int state = 0; state < states.items[variable]; state++) scratch[state] = state == readings.items[2 * i + 1];
        absorb(&cliques[homes[variable]], home_maps[variable], scratch);
    }
    for (clique *own = cliques + clique_count - 1; own > cliques; own--) {
        if (own->parent < 0) continue;
        project(own, own->own_map, own->separator, own->separator_size);
        absorb(&cliques[own->parent], own->parent_map, own->separator);
    }
    for (clique *own = cliques; own < cliques + clique_count; own++) {
        if (own->parent < 0) continue;
        project(&cliques[own->parent], own->parent_map, scratch, own->separator_size);
        for (int i = 0; i < own->separator_size; i++) scratch[i] = own->separator[i] > 0 ? scratch[i] / own->separator[i] : 0;
        absorb(own, own->own_map, scratch);
    }
    for (int v = 0; v < states.count; v++) {
        project(&cliques[homes[v]], home_maps[v], scratch, states.items[v]);
        checksum += scratch[0];
    }
    return checksum;
}

int main(int argc, char **argv)
{
    if (argc != 3) return 2;
    read_network(open_file(argv[1]));
    print_timing(time_cases(argv[2], query));
    return 0;
}
