"""A study and its report. Only the first five modules fit or call a model; the rest write.

    study        `compare`, and the `Report` that it returns
    sources      a study's data sets, and a method behind a file's encoding
    running      one method on one data set, through the loop of `metrics`
    answers      one method on new rows, or on one row to explain
    importance   what each target loses when a column is shuffled
    settings     the learner, k and partners of a method
    results      what was measured
    tables       the results as tables, in no format yet
    text         those tables as they are printed, and the trace of `--explain`
    markup       the same in Markdown and LaTeX
    csv_file     the scores, or predicted labels, as CSV
    plots        the scores as a picture
    files        writing a file whole, and never over an input

Names come from users' files, so each format is careful to keep them text.
"""

from seem_report.study import compare

__all__ = ["compare"]
