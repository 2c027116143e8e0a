# One prefix holds bin/, lib/, include/, device/, kernels/ and examples/. In a wheel that
# prefix is the package `sunfleck`.

include(CMakePackageConfigHelpers)

install(TARGETS sunfleck sunfleck-ascendc EXPORT sunfleck
  LIBRARY DESTINATION lib RUNTIME DESTINATION bin)
install(TARGETS sunfleck-riscv RUNTIME DESTINATION bin)
install(DIRECTORY include device kernels examples DESTINATION . PATTERN __pycache__ EXCLUDE)
# `sunfleck c++` uses these in place of include/ when the user brings the original CATLASS.
install(DIRECTORY ${headers_without_catlass} DESTINATION include_without_catlass)
install(EXPORT sunfleck NAMESPACE sunfleck:: FILE sunfleckTargets.cmake
  DESTINATION lib/cmake/sunfleck)
install(DIRECTORY cmake/package/ DESTINATION lib/cmake/sunfleck)
write_basic_package_version_file(sunfleckConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/sunfleckConfigVersion.cmake DESTINATION lib/cmake/sunfleck)
