# cmake -B build -Dsunfleck_DIR="$(sunfleck c++ --cmake-dir)" && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(map LANGUAGES CXX)

find_package(sunfleck REQUIRED)
add_executable(map map.cpp)
target_link_libraries(map PRIVATE sunfleck::sunfleck)
