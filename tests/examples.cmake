# Runs an example, and matches all of its output.
function(add_example_test name expected)
  add_test(NAME example_${name} COMMAND ${ARGN})
  string(REPLACE "\n" "\r?\n" expected "${expected}")
  set_tests_properties(example_${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "(^|\n)${expected}\r?\n$"
    FAIL_REGULAR_EXPRESSION "Sanitizer|runtime error:"
    TIMEOUT 300)
endfunction()

add_example_test(queens_8 "92 solutions, 2057 nodes" queens 8)
add_example_test(queens_10 "724 solutions, 35539 nodes" queens 10)
add_example_test(queens_12 "14200 solutions, 856189 nodes" queens 12)
add_example_test(queens_usage "usage: queens [^\r]*" queens 8x)
add_example_test(quiz "CDEBEEDCBA\n1 solution" quiz)
