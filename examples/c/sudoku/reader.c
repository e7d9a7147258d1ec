#include "reader.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LINE 1000
#define DIGITS "0123456789"
#define CELL_MARKS DIGITS "."
#define SEPARATORS " \t,;:|!+-=*/\"'[](){}"

struct row {
    long line;
    char cells[CELLS];
    int count; /* of cells, which may be more than are kept */
    int stray; /* the first character that is neither a cell nor a separator, or zero */
};

/* Rows wait until a blank line or a title shows where their grid ends. So a grid that lacks a row
   does not take one from the next. */
struct reader {
    puzzle_handler *on_puzzle;
    fault_handler *on_fault;
    struct row *rows;
    size_t count;
    size_t paragraph; /* where the rows since the last blank line start */
};

static bool check_row(const struct reader *reader, const struct row *row, int wanted) {
    char fault[100];
    if (row->stray)
        snprintf(fault, sizeof fault, "'%c' is no cell: write 1 to 9, or . or 0 for a blank",
                 isprint(row->stray) ? row->stray : '?');
    else if (row->count != wanted)
        snprintf(fault, sizeof fault, "there are %d cells, not %d: write . or 0 for each blank",
                 row->count, wanted);
    else
        return true;
    reader->on_fault(row->line, fault);
    return false;
}

static void finish_grid(const struct reader *reader, const struct row *rows) {
    char cells[CELLS];
    for (size_t i = 0; i < 9; i++) {
        if (!check_row(reader, &rows[i], 9))
            return;
        memcpy(cells + 9 * i, rows[i].cells, 9);
    }
    reader->on_puzzle(rows->line, cells);
}

static void finish_rows(struct reader *reader, size_t count) {
    if (!count)
        return;
    char fault[100];
    snprintf(fault, sizeof fault, "the grid down to line %ld has %d rows, not 9",
             reader->rows[count - 1].line, (int)count);
    if (count % 9 && check_row(reader, reader->rows, 9))
        reader->on_fault(reader->rows->line, fault);
    for (size_t i = 0; count % 9 == 0 && i < count; i += 9)
        finish_grid(reader, reader->rows + i);
    reader->count -= count;
    memmove(reader->rows, reader->rows + count, reader->count * sizeof *reader->rows);
}

/* A blank line ends a grid only if it is whole, or if the rows after it would make it too long. */
static void end_paragraph(struct reader *reader) {
    if (reader->count % 9 && reader->count > 9)
        finish_rows(reader, reader->paragraph);
    if (reader->count % 9 == 0)
        finish_rows(reader, reader->count);
    reader->paragraph = reader->count;
}

static void end_grids(struct reader *reader) {
    end_paragraph(reader);
    finish_rows(reader, reader->count);
    reader->paragraph = 0;
}

static struct row parse_row(long line, const char *text, size_t length) {
    struct row row = {.line = line};
    for (const unsigned char *at = (const unsigned char *)text; length; at++, length--) {
        if (strchr(CELL_MARKS, *at) && row.count++ < CELLS)
            row.cells[row.count - 1] = (char)(*at == '.' ? '0' : *at);
        else if (!row.stray && *at < 0x80 && !strchr(CELL_MARKS SEPARATORS, *at))
            row.stray = *at; /* beyond ASCII are box drawings, special spaces and the BOM */
    }
    return row;
}

/* The first run of exactly 81 cells, as in a list with names, ratings or solutions beside it. */
static const char *find_whole_puzzle(const char *text) {
    for (; *(text += strcspn(text, CELL_MARKS)); text += strspn(text, CELL_MARKS))
        if (strspn(text, CELL_MARKS) == CELLS)
            return text;
    return NULL;
}

/* A word, letters with no cells, or a lone small number. A run of one letter is no word: it is more
   likely another mark for blanks. */
static bool is_title(const char *text, const struct row *row) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (isalpha(at[0]) && isalpha(at[1]) && at[0] != at[1])
            return row->count < CELLS / 2;
    const char *start = text + strspn(text, " \t\"\xef\xbb\xbf"),
               *end = start + strspn(start, DIGITS);
    return (row->stray && !row->count) ||
           (end > start && row->count <= 4 && strlen(end) <= 2 && !strpbrk(end, DIGITS));
}

static bool add_row(struct reader *reader, const struct row *row) {
    if (!(reader->count & (reader->count - 1))) {
        struct row *rows = realloc(reader->rows, (2 * reader->count + 1) * sizeof *rows);
        if (!rows)
            return false;
        reader->rows = rows;
    }
    reader->rows[reader->count++] = *row;
    return true;
}

static void take_whole_puzzle(const struct reader *reader, long line, const char *puzzle) {
    const char *other = find_whole_puzzle(puzzle + CELLS);
    if (other && strcspn(other, ".0") < CELLS)
        reader->on_fault(line, "there are two puzzles: put each on a line of its own");
    else
        reader->on_puzzle(line, parse_row(line, puzzle, CELLS).cells);
}

static bool take_line(struct reader *reader, long line, char *text) {
    bool is_comment = text[strspn(text, " \t")] == '#';
    if (is_comment || !find_whole_puzzle(text))
        text[strcspn(text, "#")] = '\0';
    const char *puzzle = find_whole_puzzle(text);
    struct row row = parse_row(line, text, strlen(text));
    bool is_rule =
        !strpbrk(text, DIGITS) && (strstr(text, "---") || strstr(text, "===")) && row.count < 9;
    if (puzzle) {
        end_grids(reader);
        take_whole_puzzle(reader, line, puzzle);
    } else if (is_title(text, &row)) {
        end_grids(reader);
    } else if (!row.count || is_rule) {
        end_paragraph(reader);
    } else if (row.count > 20) {
        end_grids(reader);
        if (check_row(reader, &row, CELLS))
            reader->on_puzzle(line, row.cells);
    } else {
        return add_row(reader, &row);
    }
    return true;
}

/* Lines end with LF, CRLF or CR. Returns the length, which may be more than was kept, or -1 at the
   end of the file. */
static long read_line(FILE *file, char text[MAX_LINE + 1]) {
    long length = 0;
    int c;
    while ((c = getc(file)) != EOF && c != '\n' && c != '\r')
        if (length++ < MAX_LINE)
            text[length - 1] = (char)c;
    text[length < MAX_LINE ? length : MAX_LINE] = '\0';
    if (c == '\r' && (c = getc(file)) != '\n')
        ungetc(c, file);
    return c == EOF && !length ? -1 : length;
}

bool read_puzzles(FILE *file, puzzle_handler *on_puzzle, fault_handler *on_fault) {
    struct reader reader = {.on_puzzle = on_puzzle, .on_fault = on_fault};
    char text[MAX_LINE + 1];
    bool ok = true;
    for (long line = 1, length; ok && (length = read_line(file, text)) >= 0; line++) {
        if (length == (long)strlen(text)) {
            ok = take_line(&reader, line, text);
            continue;
        }
        end_grids(&reader);
        if (strlen(text) < MAX_LINE) {
            on_fault(line, "there is a zero byte: save the file as plain text, in UTF-8");
            break;
        }
        on_fault(line, "the line is too long for a puzzle");
    }
    if (ok)
        end_grids(&reader);
    free(reader.rows);
    return ok && !ferror(file);
}
