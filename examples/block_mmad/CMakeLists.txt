cmake_minimum_required(VERSION 3.22)
project(block_mmad LANGUAGES CXX)

find_package(sunfleck REQUIRED)
add_executable(block_mmad main.cpp)
target_link_libraries(block_mmad PRIVATE sunfleck::sunfleck)
