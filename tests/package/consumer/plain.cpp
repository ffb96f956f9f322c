// Built without CMake. An exception has to cross the library's border with its type.
#include <clinch/clinch.hpp>

#include <iostream>

int main() {
    try {
        clinch::check(CL_INVALID_WORK_GROUP_SIZE, "a trial");
    } catch (const clinch::Error& error) {
        std::cout << "caught " << clinch::error_name(error.code()) << '\n';
    }
}
