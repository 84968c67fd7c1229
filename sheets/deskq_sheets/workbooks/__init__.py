"""Reads workbooks a row at a time. No library gives at once what a sheet shows: its cells'
formats, its merged cells, its hidden rows and which formulas were never worked out."""
