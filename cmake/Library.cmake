# libsunfleck: every source under src/. Tests link `sunfleck_internals`, the same objects with
# their hidden symbols in reach.

find_package(Threads REQUIRED)

add_library(sunfleck_options INTERFACE)
target_include_directories(sunfleck_options INTERFACE src include device)
target_compile_definitions(sunfleck_options INTERFACE SUNFLECK_VERSION="${PROJECT_VERSION}")
# Contraction is off so that results do not depend on the compiler: fused operations are explicit.
target_compile_options(sunfleck_options INTERFACE
  -Wall -Wextra -Wno-psabi -Wno-missing-field-initializers -ffp-contract=off
  $<$<BOOL:${SUNFLECK_WERROR}>:-Werror>)
target_link_libraries(sunfleck_options INTERFACE sunfleck_headers Threads::Threads ${CMAKE_DL_LIBS})
# The build id is part of the kernel cache's key.
target_link_options(sunfleck_options INTERFACE -Wl,--build-id)
if(SUNFLECK_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(sunfleck_options INTERFACE ${sanitizers} -fno-omit-frame-pointer)
  target_link_options(sunfleck_options INTERFACE ${sanitizers})
endif()

file(GLOB_RECURSE plain_sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS src/*.simd.cpp)
list(FILTER plain_sources EXCLUDE REGEX "\\.(simd|main)\\.cpp$")

add_library(sunfleck_plain OBJECT ${plain_sources})
target_link_libraries(sunfleck_plain PRIVATE sunfleck_options)
set(objects $<TARGET_OBJECTS:sunfleck_plain>)

# The sources of a layer, a folder directly under src/, are compiled as one unit, which parses the
# standard library once and inlines across files. So their file-local names must differ.
set_target_properties(sunfleck_plain PROPERTIES UNITY_BUILD ${SUNFLECK_UNITY} UNITY_BUILD_MODE GROUP)
foreach(source ${plain_sources})
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR}/src ${source})
  string(REGEX MATCH "^[^/]+" layer ${path})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${layer})
endforeach()

if(NOT SUNFLECK_UNITY)
  target_precompile_headers(sunfleck_plain PRIVATE <fmt/format.h> <algorithm> <filesystem>
    <functional> <map> <memory> <mutex> <optional> <set> <span> <string> <vector>)
endif()

# A file named *.simd.cpp is compiled once for each instruction set: see src/math/isa.hpp. The
# baseline comes first so that the linker keeps its copy of any inline function that they share.
set(flags_baseline "")
set(flags_neon "")
set(flags_avx2 -mavx2 -mfma -mf16c -mbmi2)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  set(instruction_sets baseline avx2 avx512)
else()
  set(instruction_sets baseline neon)
endif()
if(simd_sources)
  foreach(isa ${instruction_sets})
    string(TOUPPER ${isa} upper)
    add_library(sunfleck_${isa} OBJECT ${simd_sources})
    target_link_libraries(sunfleck_${isa} PRIVATE sunfleck_options)
    target_compile_options(sunfleck_${isa} PRIVATE ${flags_${isa}})
    target_compile_definitions(sunfleck_${isa} PRIVATE SUNFLECK_ISA=${isa} SUNFLECK_ISA_${upper})
    list(APPEND objects $<TARGET_OBJECTS:sunfleck_${isa}>)
  endforeach()
endif()

add_library(sunfleck SHARED ${objects})
add_library(sunfleck::sunfleck ALIAS sunfleck)
target_link_libraries(sunfleck PRIVATE sunfleck_options)
target_include_directories(sunfleck INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/device> $<INSTALL_INTERFACE:device>)
target_compile_features(sunfleck INTERFACE cxx_std_20)

# What `sunfleck c++` and the CMake package run to build AscendC.
add_executable(sunfleck-ascendc src/language/driver.main.cpp)
# What ttnn runs in place of its compiler.
add_executable(sunfleck-riscv src/metal/ttnn/stand_in.main.cpp)
foreach(program sunfleck-ascendc sunfleck-riscv)
  target_link_libraries(${program} PRIVATE sunfleck sunfleck_options)
  set_target_properties(${program} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
endforeach()

add_library(sunfleck_internals STATIC EXCLUDE_FROM_ALL ${objects})
target_link_libraries(sunfleck_internals PUBLIC sunfleck_options)
