// Loads a network at run time, and queries it by name. Usage: desktop pump.xdsl
#include <iostream>

#include "surmise_host.hpp"

int main(int argc, char **argv)
try {
    surmise::host::Network pump(argc > 1 ? argv[1] : "pump.xdsl");
    pump.observe("Noise", "loud");
    pump.observe("Heat", "hot");
    std::cout << "P(severe wear) = " << pump.probability("Wear", "severe") << '\n';
} catch (const surmise::host::Error &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
