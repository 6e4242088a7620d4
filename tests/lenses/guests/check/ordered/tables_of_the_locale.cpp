// The library fills these tables when they are first used, and takes no lock for it.
#include <iostream>
#include <locale>
#include <thread>

static void convert() {
    const auto& characters = std::use_facet<std::ctype<char>>(std::locale());
    if (characters.narrow(characters.widen('a'), '?') != 'a') std::cout << "changed" << std::endl;
}

int main() {
    std::thread one(convert), two(convert);
    one.join();
    two.join();
}
