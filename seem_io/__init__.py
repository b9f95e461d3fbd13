"""A file to arrays. The data goes one way: file, cells, typed columns, arrays.

    loading      `load`, which calls all the others, and the `Data` that it returns
    csv_file     a CSV file to a table of cells; `header` finds its header
    arff_file    the same for ARFF; `java_dates` reads its dates
    mat_file     the same for MATLAB
    table        what those three have in common
    options      which columns are the targets, the features and the groups
    columns      cells to numbers or categories
    features     the targets and the features, with their limits and checks
    notes        what was read rightly, but may mislead
    folds        a file's folds
    encoding     typed columns to the floats that a method takes
    messages     how notes and refusals are worded

What is left out gets a note, and every refusal is a ValueError that names the place and the remedy.
"""

from seem_io.loading import load

__all__ = ["load"]
