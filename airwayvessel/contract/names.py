"""The names of the bronchi."""

TRACHEA, RIGHT_MAIN, LEFT_MAIN, INTERMEDIUS = CENTRAL = "Trachea", "RMB", "LMB", "BI"
SEGMENTS = {
    "RUL": ("RB1", "RB2", "RB3"),
    "RML": ("RB4", "RB5"),
    "RLL": ("RB6", "RB7", "RB8", "RB9", "RB10"),
    "LUL": ("LB1+2", "LB3", "LB4", "LB5"),
    "LLL": ("LB6", "LB7+8", "LB9", "LB10"),
}
"""By lobe, in the order of the lobes' labels. A lobar bronchus has its lobe's name."""
LOBE_OF = {name: lobe for lobe, segments in SEGMENTS.items() for name in (lobe, *segments)}
UNNAMED = "unnamed"
"""The label of a point that takes a branch's name away."""
NAME_MARKS = (*CENTRAL, *LOBE_OF, UNNAMED)
