"""The colours of every figure, still or live."""

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#666666"
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY, YELLOW)
INK = "#1A1A1A"

# A role keeps its colour throughout the course.
QUERY, KEY, VALUE, WEIGHT, OUTPUT = BLUE, ORANGE, GREEN, PURPLE, RED
POSITIVE, NEGATIVE = RED, SKY  # the two ends of a signed scale
