find_program(PATCHELF_EXECUTABLE patchelf REQUIRED)
configure_file(setup.py.in setup.py @ONLY)

# Neither command writes its output, so under Ninja neither is ever up to date.
add_custom_command(
  OUTPUT .timestamp
  COMMAND cp -r ${PADDLE_SOURCE_DIR}/python/paddle ${CMAKE_CURRENT_BINARY_DIR}
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:paddle> paddle/base/libpaddle.so
  DEPENDS paddle)
add_custom_target(paddle_python ALL DEPENDS .timestamp)

if(BUILD_WHL_PACKAGE AND NOT WITH_SETUP_INSTALL)
  add_custom_command(
    OUTPUT .timestamp_wheel
    COMMAND ${PYTHON_EXECUTABLE} setup.py bdist_wheel > setup.py.log
    COMMENT "Packing the wheel")
  add_custom_target(paddle_copy ALL DEPENDS .timestamp_wheel)
  add_dependencies(paddle_copy paddle_python)
endif()
