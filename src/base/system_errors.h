#pragma once

#include <string>

namespace cutaway {

// As strerror(), but in the language of messages, which needs no installed locale.
std::string describe_errno(int number);

std::string describe_read_failure(const std::string& file, int number);
std::string describe_write_failure(const std::string& file, int number);

}  // namespace cutaway
