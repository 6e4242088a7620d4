// Answers gdb's remote protocol for a simulated machine.
#pragma once

#include "gdb/connection.h"
#include "history/history.h"
#include "inspect/inspector.h"

namespace cutaway::gdb {

// What the server needs of the command that it serves.
class Runs {
public:
    virtual ~Runs() = default;

    // Ends the run before, if any. Without arguments, it takes those of the command line. Throws an Error.
    virtual History& start(const std::vector<std::string>& arguments) = 0;
    virtual FileReader source_reader() const = 0;

    // The guest may use the terminal only while gdb is waiting for it.
    virtual void lend_terminal(bool to_guest) = 0;
};

// Serves `first` and any later runs, until gdb goes.
void serve(Connection& connection, Runs& runs, History& first);

}  // namespace cutaway::gdb
