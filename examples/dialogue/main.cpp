// Type to the dialogue manager. `make dialogue` builds and starts this.
#include <iostream>
#include <string>

#include "manager.hpp"

int main()
{
    static Manager manager;
    if (surmise::Status status = manager.init(); !status) {
        std::cerr << "dialogue: " << status.name() << '\n';
        return 1;
    }
    std::cout << manager.greet() << '\n';
    for (std::string line; !manager.is_finished() && std::cout << "> " && std::getline(std::cin, line);) {
        std::cout << manager.respond(line.c_str()) << '\n';
    }
}
