# Whatever CCACHE_PATH names goes in front of every compile and link. hip.cmake does the same for hipcc.
find_program(CCACHE_PATH ccache)
if(CCACHE_PATH)
  # As in Paddle, this asks the ccache on PATH, and configure stops if there is none.
  execute_process(COMMAND ccache -V OUTPUT_VARIABLE banner)
  string(REGEX MATCH "[0-9]+.[0-9]+" release ${banner})
  message(STATUS "Compiling through ${CCACHE_PATH}, with ccache ${release} on PATH")
  foreach(rule COMPILE LINK)
    set_property(GLOBAL PROPERTY RULE_LAUNCH_${rule} ${CCACHE_PATH})
  endforeach()
endif()
