// SAYS: 'journal
#include <fstream>
#include <thread>

std::ofstream journal("/dev/null");

int main() {
    journal << "begun";
    std::thread other([] {
        journal << "one"; // RACE
    });
    journal << "two"; // RACE
    other.join();
}
