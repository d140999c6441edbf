# What `cmake --install` and the .deb hold.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(here ${CMAKE_CURRENT_LIST_DIR})
set(made ${PROJECT_BINARY_DIR}/packaging)

# Both libraries are made of libweir's objects, with every name hidden but the public ones.
set_target_properties(libweir PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(libweir PRIVATE -fno-semantic-interposition)
add_library(weir_shared SHARED $<TARGET_OBJECTS:libweir>)
set_target_properties(weir_shared PROPERTIES OUTPUT_NAME weir EXPORT_NAME weir LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY ${made}
  LINK_DEPENDS ${here}/exports.map)
target_include_directories(weir_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(weir_shared PRIVATE $<TARGET_PROPERTY:libweir,LINK_LIBRARIES>)
target_link_options(weir_shared PRIVATE LINKER:--version-script=${here}/exports.map)

# The wheel holds that library alone, under a name without links.
if(SKBUILD)
  set_property(TARGET weir_shared PROPERTY VERSION)
  set_property(TARGET weir_shared PROPERTY SOVERSION)
  install(TARGETS weir_shared LIBRARY DESTINATION weir)
  return()
endif()

add_custom_command(OUTPUT ${made}/libweir.a DEPENDS libweir VERBATIM
  COMMAND ${CMAKE_LINKER} -r --force-group-allocation --whole-archive $<TARGET_FILE:libweir>
    -o ${made}/weir.o
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=weir_* ${made}/weir.o
  COMMAND ${CMAKE_AR} rcs ${made}/libweir.a ${made}/weir.o)
add_custom_command(OUTPUT ${made}/weir.1 ${made}/weir.bash ${made}/_weir VERBATIM
  DEPENDS weir ${here}/describe ${here}/man.awk ${here}/bash.awk ${here}/zsh.awk
  COMMAND ${here}/describe $<TARGET_FILE:weir> ${made})
add_custom_target(weir_packaging ALL DEPENDS weir_shared ${made}/libweir.a ${made}/weir.1)

set(static_libraries ${libraries_LIBRARIES} simdjson stdc++ m pthread ${CMAKE_DL_LIBS})
list(TRANSFORM static_libraries PREPEND -l OUTPUT_VARIABLE static_flags)
list(JOIN static_flags " " static_flags)
file(RELATIVE_PATH prefix_from_pkgconfig
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(${here}/weir.pc.in ${made}/weir.pc @ONLY)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weir)
configure_package_config_file(${here}/weirConfig.cmake.in ${made}/weirConfig.cmake
  INSTALL_DESTINATION ${cmake_folder} PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(${made}/weirConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS weir)
install(TARGETS weir_shared EXPORT weirTargets)
install(EXPORT weirTargets NAMESPACE weir:: DESTINATION ${cmake_folder})
install(FILES ${made}/weirConfig.cmake ${made}/weirConfigVersion.cmake DESTINATION ${cmake_folder})
install(FILES ${made}/libweir.a TYPE LIB)
install(FILES ${made}/weir.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY include/weir TYPE INCLUDE)

set(data ${CMAKE_INSTALL_DATADIR})
install(FILES ${made}/weir.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${made}/weir.bash DESTINATION ${data}/bash-completion/completions RENAME weir)
# Debian's zsh looks in the first folder under /usr, and every zsh in the second elsewhere.
install(FILES ${made}/_weir DESTINATION ${data}/zsh/vendor-completions)
install(FILES ${made}/_weir DESTINATION ${data}/zsh/site-functions)
install(FILES README.md LICENSE TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS)
# `./dev adapters` builds these.
install(FILES build/weir-flink-agent.jar build/weir-hooks.jar build/weir-queries.jar build/weir-steps.jar
  DESTINATION ${data}/weir OPTIONAL)
install(PROGRAMS adapters/steps/weir-measure TYPE BIN)
install(FILES adapters/timely/Cargo.toml DESTINATION ${data}/weir/timely)
install(DIRECTORY adapters/timely/src DESTINATION ${data}/weir/timely)

# The unit names the program's place, which `--prefix` may still change.
install(CODE "set(weir_program \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/weir\")
  configure_file(\"${here}/weir-autoscale@.service.in\" \"${made}/weir-autoscale@.service\" @ONLY)")
install(FILES ${made}/weir-autoscale@.service DESTINATION lib/systemd/system)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The weir project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Explains, predicts and sizes parallel dataflow jobs")
set(CPACK_PACKAGE_DESCRIPTION
  "It reads the logs and endpoints of Spark, Flink, Timely, TensorFlow, Kettle and Hop.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libarchive13, libcurl4, libmicrohttpd12, libsqlite3-0")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libopenblas0, default-jre-headless")
include(CPack)
