# One prefix holds lib/, include/, device/ and examples/. In a wheel that prefix is the package `sunfleck`.

include(CMakePackageConfigHelpers)

install(TARGETS sunfleck EXPORT sunfleck LIBRARY DESTINATION lib)
install(DIRECTORY include device examples DESTINATION . PATTERN __pycache__ EXCLUDE)
install(EXPORT sunfleck NAMESPACE sunfleck:: FILE sunfleckConfig.cmake
  DESTINATION lib/cmake/sunfleck)
write_basic_package_version_file(sunfleckConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/sunfleckConfigVersion.cmake DESTINATION lib/cmake/sunfleck)
