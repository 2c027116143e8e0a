# find_package(sunfleck) gives the target sunfleck::sunfleck, and sunfleck_ascendc().

include(${CMAKE_CURRENT_LIST_DIR}/sunfleckTargets.cmake)

# Builds a target's sources as `sunfleck c++` would: .asc files, launches, and a CATLASS checkout
# among its include folders. Call it after the sources have been added.
function(sunfleck_ascendc target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.asc$")
  set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE CXX)
  get_target_property(driver sunfleck::sunfleck-ascendc LOCATION)
  set_target_properties(${target} PROPERTIES
    CXX_COMPILER_LAUNCHER "${driver};--launcher" LINKER_LANGUAGE CXX CXX_SCAN_FOR_MODULES OFF)
  # The driver chooses the headers and the standard.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES $<TARGET_FILE:sunfleck::sunfleck>)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<TARGET_FILE:sunfleck::sunfleck>)
  # For plain C++ that links the target, and calls the runtime too.
  get_filename_component(device ${driver}/../../device ABSOLUTE)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${device}>)
endfunction()
