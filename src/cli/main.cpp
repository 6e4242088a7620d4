#include "cli/commands.h"
#include "machine/engine.h"

int main(int argc, char** argv) {
    cutaway::prepare_host_process();
    return cutaway::cli::run_command_line({argv, argv + argc});
}
