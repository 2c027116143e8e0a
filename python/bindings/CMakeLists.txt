find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

add_custom_target(python-package DEPENDS sunfleck sunfleck-ascendc sunfleck-riscv)

# One extension for each machine, so that a program loads only what it uses:
# the folder NAME here becomes the private module _sunfleck_native._NAME. That package lies
# beside the prefix, which is the package `sunfleck`.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */module.cpp)
foreach(module ${modules})
  cmake_path(GET module PARENT_PATH name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  # With nanobind's own code in the package nanobind-backend, the stable ABI reaches back to Python
  # 3.10. Linked in, it would need 3.12.
  nanobind_add_module(_${name} BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS ${sources})
  target_link_libraries(_${name} PRIVATE sunfleck sunfleck_options)
  # A RUNPATH would hide the interpreter's RPATH. In conda's Python the system's older libstdc++
  # would then be loaded first, and a later `import torch` would fail.
  target_link_options(_${name} PRIVATE -Wl,--disable-new-dtags)
  # As one unit, since nanobind's headers cost more than the bindings.
  set_target_properties(_${name} PROPERTIES
    INSTALL_RPATH "$ORIGIN/../sunfleck/lib" UNITY_BUILD ${SUNFLECK_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  install(TARGETS _${name} LIBRARY DESTINATION ../_sunfleck_native)
  add_dependencies(python-package _${name})
endforeach()

# These two ask that their licences go with the binaries: see NOTICE.
foreach(package nanobind nlohmann-json)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "from importlib.metadata import files
print(*(file.locate() for file in files('${package}') if file.name == 'LICENSE'), sep=';', end='')"
    OUTPUT_VARIABLE licences)
  install(FILES ${licences} DESTINATION licenses/${package})
endforeach()
