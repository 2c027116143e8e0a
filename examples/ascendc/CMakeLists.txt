cmake_minimum_required(VERSION 3.22)
project(ascendc_examples LANGUAGES CXX)

find_package(sunfleck REQUIRED)
foreach(name axpy dot matmul_relu)
  add_executable(${name} ${name}.asc)
  sunfleck_ascendc(${name})
endforeach()
