# find_package(ASC) and project(... LANGUAGES ASC), as projects for the vendor's toolkit write them.
# The language's compiler is Sunfleck's driver, and the files beside this one describe it to CMake.

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
get_filename_component(SUNFLECK_PREFIX ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
set(CMAKE_ASC_COMPILER ${SUNFLECK_PREFIX}/bin/sunfleck-ascendc CACHE FILEPATH "AscendC's compiler")
# For a project's plain C++, which may call the runtime too.
include_directories(SYSTEM $<$<COMPILE_LANGUAGE:CXX>:${SUNFLECK_PREFIX}/device>)
link_libraries(${SUNFLECK_PREFIX}/lib/libsunfleck.so)
# That library stands in for the toolkit's.
foreach(name ascendcl acl_rt runtime ascendc_runtime tiling_api platform register graph_base)
  if(NOT TARGET ${name})
    add_library(${name} INTERFACE IMPORTED)
  endif()
endforeach()
