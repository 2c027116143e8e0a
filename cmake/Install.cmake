# One prefix holds lib/, include/ and device/. In a wheel that prefix is the package `sunfleck`.

include(CMakePackageConfigHelpers)

install(TARGETS sunfleck EXPORT sunfleck LIBRARY DESTINATION lib)
install(DIRECTORY include device DESTINATION .)
install(EXPORT sunfleck NAMESPACE sunfleck:: FILE sunfleckConfig.cmake
  DESTINATION lib/cmake/sunfleck)
write_basic_package_version_file(sunfleckConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/sunfleckConfigVersion.cmake DESTINATION lib/cmake/sunfleck)
