"""A file to arrays. The data goes one way: file, cells, typed columns, arrays.

    loading      `load`, which calls all the others
    data         the `Data` that it returns
    formats      which of the next four readers a file gets
    csv_file     a CSV file to a table of cells; `header` finds its header
    arff_file    the same for ARFF
    mat_file     the same for MATLAB
    frame        the same for rows in memory
    table        what those four have in common, and what each may do in its own way
    names        which column a name means
    options      which columns are the targets, the features and the groups
    columns      gaps, and cells to categories
    numeric      cells to numbers, if they are; `dates` and `amounts` read those that are not plain
    labels       the targets, and the rows that have them
    features     the features; `identifiers` says which columns are IDs, and of what
    folds        the folds that the user or the file gives
    related      the default folds, which keep related rows together; `subjects` finds one kind
    encoding     typed columns to the floats that a method takes
    new_rows     the same for a second file or a frame; `matching` finds its categories
    messages     how notes and refusals are worded

What is left out gets a note, and every refusal is a ValueError that names the place and the remedy.
"""

from seem_io.loading import load

__all__ = ["load"]
