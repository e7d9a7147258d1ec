/* Reads Sudoku puzzles: 81 cells on a line, or 9 rows of 9, with . or 0 for a blank. Titles, blank
   lines, # comments, rules and separators may stand among them. */
#ifndef SUDOKU_READER_H
#define SUDOKU_READER_H

#include <stdbool.h>
#include <stdio.h>

#define CELLS 81

/* cells is CELLS digits, with '0' for a blank. */
typedef void puzzle_handler(long line, const char *cells);
typedef void fault_handler(long line, const char *fault);

/* Calls one handler for each puzzle, in order. False, with errno set, if the file cannot be read.
 */
bool read_puzzles(FILE *file, puzzle_handler *on_puzzle, fault_handler *on_fault);

#endif
