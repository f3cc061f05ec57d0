"""Which samples are unlike a reference, in which variable and when. See docs/screening.md."""
