# {fmt} and nlohmann/json, from the wheels that pyproject.toml pins. Only the build needs them, and
# no public header includes them. Set SUNFLECK_HEADER_FOLDERS to use copies from elsewhere.

if(NOT SUNFLECK_HEADER_FOLDERS)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
  execute_process(COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/cmake/header_folders.py
    OUTPUT_VARIABLE SUNFLECK_HEADER_FOLDERS OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY)
endif()

add_library(sunfleck_headers INTERFACE)
target_include_directories(sunfleck_headers SYSTEM INTERFACE ${SUNFLECK_HEADER_FOLDERS})
