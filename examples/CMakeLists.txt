foreach(example queens quiz)
  add_executable(${example} c/${example}.c)
  target_link_libraries(${example} PRIVATE ncont::ncont)
endforeach()
