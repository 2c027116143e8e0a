cmake_minimum_required(VERSION 3.22)
find_package(ASC REQUIRED)
project(swiglu LANGUAGES ASC CXX)

add_executable(swiglu main.asc)
target_compile_options(swiglu PRIVATE $<$<COMPILE_LANGUAGE:ASC>:--npu-arch=dav-2201>)
