"""From curves to columns, and to groups of them.

A `Projection` gives one variable's candidate columns: wavelets in `wavelets`, or another basis in
`bases`. `columns` applies it to every variable and describes the result in one table, from which
`grouping` derives all groups. `transformers` and `registration` are the public interface.
"""
