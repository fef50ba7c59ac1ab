// dlib's junction tree, on the files that network_plain.c reads. The tree is built once.
#include <dlib/bayes_utils.h>
#include <dlib/directed_graph.h>
#include <dlib/graph.h>
#include <dlib/graph_utils.h>

#include "cases.h"

using namespace dlib::bayes_node_utils;
using Set = dlib::set<unsigned long>::compare_1b_c;

static dlib::directed_graph<dlib::bayes_node>::kernel_1a network;
static dlib::graph<Set, Set>::kernel_1a tree;

static double query(list readings)
{
    for (int i = 0; i < readings.count; i++) {
        set_node_value(network, readings.items[2 * i], readings.items[2 * i + 1]);
        set_node_as_evidence(network, readings.items[2 * i]);
    }
    dlib::bayesian_network_join_tree solution(network, tree);
    double checksum = 0;
    for (unsigned long v = 0; v < network.number_of_nodes(); v++) checksum += solution.probability(v)(0);
    return checksum;
}

int main(int argc, char **argv)
{
    if (argc != 3) return 2;
    FILE *file = open_file(argv[1]);
    list states = read_list(file, 1);
    network.set_number_of_nodes(states.count);
    for (int v = 0; v < states.count; v++) set_node_num_values(network, v, states.items[v]);
    for (int v = 0; v < states.count; v++) {
        list family = read_list(file, 1);
        int rows = 1;
        for (int i = 0; i + 1 < family.count; i++) {
            network.add_edge(family.items[i], v);
            rows *= states.items[family.items[i]];
        }
        for (int row = 0; row < rows; row++) {
            dlib::assignment parents;
            for (int i = family.count - 2, rest = row; i >= 0; rest /= states.items[family.items[i--]]) {
                parents.add(family.items[i], rest % states.items[family.items[i]]);
            }
            for (int state = 0; state < states.items[v]; state++) {
                set_node_probability(network, v, state, parents, read_number(file));
            }
        }
    }
    dlib::create_moral_graph(network, tree);
    dlib::create_join_tree(tree, tree);
    print_timing(time_cases(argv[2], query));
    return 0;
}
