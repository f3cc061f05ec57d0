"""From what the user gave to the rows, outcome and design that are analysed."""
