"""The colours of figures and pages: Okabe and Ito's palette, never used as the only cue."""

BLUE, SKY, GREEN = "#0072b2", "#56b4e9", "#009e73"
ORANGE, RED, PINK = "#e69f00", "#d55e00", "#cc79a7"
INK, GREY, PALE, PAPER, HIGHLIGHT = "#222222", "#777777", "#cccccc", "#ffffff", "#fbefc8"
PALETTE = {
    "blue": BLUE,
    "sky": SKY,
    "green": GREEN,
    "red": RED,
    "ink": INK,
    "grey": GREY,
    "pale": PALE,
    "paper": PAPER,
    "highlight": HIGHLIGHT,
}
"""The colours that a page changes in dark mode, by their names in its style sheet."""
